#pragma once

// Takes a system apart. A closure is a system that has only an `update`.

#include <weft/detail/schedule/step_closures.hpp>

#include <optional>

namespace weft::detail {

struct SystemParts {
    OwnedClosure update;
    OwnedClosure filter;
    OwnedClosure pre_update;
    OwnedClosure post_update;
    OwnedClosure on_add;
    OwnedClosure on_remove;
    ExclusiveFn init;
    ExclusiveFn on_attach;
    ExclusiveFn on_detach;
    OwnedState object = {}; ///< Of a system object that the schedule owns, if a part may change it.
    bool init_changes_object = false;
    /// What `init` takes, unless that is the World.
    std::optional<std::span<const Parameter>> init_parameters = {};
    bool is_summary = false; ///< Whether it makes one result of all its entities, as `fold` does.
};

/// A member function and its object, as a closure. `Find{}()` gives the function's address, which
/// g++ does not always take as a template argument.
template <class Object, class Find,
          class Parameters = typename Signature<decltype(Find{}())>::Parameters>
struct Method;

template <class Object, class Find, class... Ps>
struct Method<Object, Find, TypeList<Ps...>> {
    static constexpr bool is_mutable = Signature<decltype(Find{}())>::is_mutable;

    auto operator()(Ps... arguments) const {
        constexpr auto member = Find{}();
        if constexpr (std::is_member_function_pointer_v<decltype(member)>) {
            return (object.get()->*member)(arguments...);
        } else {
            return member(arguments...);
        }
    }

    std::shared_ptr<Object> object;
};

/// A class that derives from this and from an object finds a name ambiguous if the object has it,
/// in any form. So a member that Weft cannot call is an error, and not passed over in silence.
struct PartNames {
    int update, filter, pre_update, post_update, on_add, on_remove, init, on_attach, on_detach;
};
template <class Object>
struct NameProbe : Object, PartNames {};

template <class Object>
using Probe = std::conditional_t<std::is_class_v<Object> && !std::is_final_v<Object>,
                                 NameProbe<std::remove_const_t<Object>>, PartNames>;

template <class T>
concept SystemObject = (requires { &T::update; }) || (!requires { &Probe<T>::update; });

template <class Probed>
inline constexpr bool has_no_parts = requires {
    std::array{&Probed::filter,    &Probed::pre_update, &Probed::post_update, &Probed::on_add,
               &Probed::on_remove, &Probed::init,       &Probed::on_attach,   &Probed::on_detach};
};

template <class Fn>
OwnedClosure own_on_remove(Fn fn) {
    static_assert(std::is_same_v<typename Signature<Fn>::Own, TypeList<>>,
                  "weft: a system's on_remove cannot take components, since the entity may be "
                  "dead; take the Entity, and a View if you need one");
    return own_serial_closure<Form::row, void>(std::move(fn));
}

// Only a macro can look a member up by its name.
#define WEFT_TAKE_PART(name, ...)                                                                  \
    if constexpr (requires { requires Signature<decltype(&Object::name)>::known; }) {              \
        const auto find = [] { return &Object::name; };                                            \
        using Part = Method<Object, std::remove_const_t<decltype(find)>>;                          \
        parts.name = __VA_ARGS__(Part{object});                                                    \
    } else {                                                                                       \
        static_assert(                                                                             \
            requires { &Probe<Object>::name; },                                                    \
            "weft: a system's '" #name "' must be one public function, and no template");          \
    }

template <class Object>
SystemParts parts_of_object(const std::shared_ptr<Object>& object) {
    SystemParts parts;
    WEFT_TAKE_PART(update, own_row_closure<Part, Part::is_mutable>)
    WEFT_TAKE_PART(filter, own_filter<Part, Part::is_mutable>)
    WEFT_TAKE_PART(pre_update, own_serial_closure<Form::anywhere, void>)
    WEFT_TAKE_PART(post_update, own_serial_closure<Form::anywhere, void>)
    WEFT_TAKE_PART(on_add, own_serial_closure<Form::row, void>)
    WEFT_TAKE_PART(on_remove, own_on_remove)
    WEFT_TAKE_PART(init, make_exclusive)
    WEFT_TAKE_PART(on_attach, make_exclusive)
    WEFT_TAKE_PART(on_detach, make_exclusive)
    if constexpr (requires { requires Signature<decltype(&Object::init)>::known; }) {
        using Init = decltype(&Object::init);
        parts.init_changes_object = Signature<Init>::is_mutable && !std::is_empty_v<Object>;
        if constexpr (!TakesWorld<Init>) {
            parts.init_parameters = Arguments<Init>::parameters;
        }
    }
    return parts;
}

#undef WEFT_TAKE_PART

#define WEFT_IS_MUTABLE(name)                                                                      \
    (requires { requires Signature<decltype(&Object::name)>::is_mutable; })

/// Whether a frame can change the object.
template <class Object>
inline constexpr bool has_mutable_part =
    WEFT_IS_MUTABLE(update) || WEFT_IS_MUTABLE(filter) || WEFT_IS_MUTABLE(pre_update) ||
    WEFT_IS_MUTABLE(post_update) || WEFT_IS_MUTABLE(on_add) || WEFT_IS_MUTABLE(on_remove);

template <class Object>
inline constexpr bool has_mutable_init = WEFT_IS_MUTABLE(init);

#undef WEFT_IS_MUTABLE

template <class T>
SystemParts parts_of(T system) {
    if constexpr (SystemObject<T>) {
        const auto object = std::make_shared<T>(std::move(system));
        SystemParts parts = parts_of_object(object);
        for (OwnedClosure* part : {&parts.update, &parts.filter, &parts.pre_update,
                                   &parts.post_update, &parts.on_add, &parts.on_remove}) {
            part->holds_address = may_hold_address<T>();
        }
        // A const function can change `mutable` members, so what is cheap to copy is always copied.
        constexpr bool is_cheap = std::is_trivially_copy_constructible_v<T>;
        // But an old file must not bring back the settings of an object that never changes.
        if constexpr (!std::is_empty_v<T> &&
                      (has_mutable_part<T> || (is_cheap && has_mutable_init<T>))) {
            parts.object = OwnedState::for_files(*object);
        } else if constexpr (!std::is_empty_v<T> && is_cheap) {
            parts.object = OwnedState::of(*object);
        }
        return parts;
    } else {
        static_assert(Signature<T>::known,
                      "weft: a system is a closure that names its parameters' types (not 'auto'), "
                      "an object with 'update', or std::ref of such an object");
        static_assert(has_no_parts<Probe<T>>,
                      "weft: an object with parts such as 'pre_update' needs an 'update' too");
        SystemParts parts;
        parts.update = own_row_closure(std::move(system));
        return parts;
    }
}

template <SystemObject Object>
SystemParts parts_of(std::reference_wrapper<Object> borrowed) {
    return parts_of_object(std::shared_ptr<Object>(std::shared_ptr<void>(), &borrowed.get()));
}

} // namespace weft::detail

#pragma once

#include <weft/detail/directory.hpp>
#include <weft/detail/pass.hpp>
#include <weft/entity.hpp>

namespace weft {

namespace detail {

/// One entity's component, as somebody asks for it.
struct Request {
    const ComponentType* type;
    bool writes;
    bool required; ///< If so, it is an Error for the entity to be dead or to lack it.
};

template <class T, bool Required>
inline constexpr Request request_for{&component_type<std::remove_const_t<T>>, !std::is_const_v<T>,
                                     Required};

/// What a View or a Sender is made from.
struct ViewBinding {
    Core* core;
    const Directory* directory;
    const ComponentId* ids; ///< Of its components, in order; or of its resource.
};

template <class T, class... Ts>
constexpr std::size_t place_of() {
    std::size_t place = 0;
    static_cast<void>((... || (std::is_same_v<const T, const Ts> || (++place, false))));
    return place;
}

// For a thread that holds the right claim.
std::byte* find_claimed(Core& core, Entity entity, const Request& request);
void run_claimed(Core& core, Closure closure);

} // namespace detail

/// A closure's way to the components `Ts` of any entity: `const T` to read, `T` to write. The pass
/// claims them on the whole world. It exists only as a parameter, and is good until the closure
/// returns.
template <class... Ts>
class View {
    using Granted = detail::TypeList<Ts...>;

    template <class T>
    using Reached = std::conditional_t<detail::TypeList<T>::template within<Granted>, T, const T>;

public:
    /// Throws Error if the entity is dead or lacks a `T`.
    template <class T>
    [[nodiscard]] Reached<T>& get(Entity entity) const {
        return *find<Reached<T>, true>(entity);
    }

    /// Null if the entity is dead or lacks a `T`.
    template <class T>
    [[nodiscard]] Reached<T>* try_get(Entity entity) const {
        return find<Reached<T>, false>(entity);
    }

    /// Calls `fn`, on this thread and in storage order, for each entity that has the components it
    /// requires. It may take the Entity, and whatever this view grants.
    template <class Fn>
    void each(Fn&& fn) const {
        using Closure = std::decay_t<Fn>;
        using detail::Threading;
        if constexpr (detail::check_closure<Closure, Threading::serial>()) {
            using S = detail::Signature<Closure>;
            static_assert(S::Own::template within<Granted> && !S::has(detail::Form::anywhere),
                          "weft: View::each can reach only what the View names; add the component "
                          "to the View, without const if the closure writes it");
            static_assert(detail::check_returns_nothing<Closure>());
            auto&& object = detail::as_object(fn);
            detail::run_claimed(
                *binding_->core,
                {&detail::kernel_of<Closure, Threading::serial, false>, detail::bytes_of(object)});
        }
    }

private:
    friend detail::ParameterTraits<View>;

    explicit View(const detail::ViewBinding* binding) : binding_(binding) {}

    template <class T, bool Required>
    [[nodiscard]] T* find(Entity entity) const {
        static_assert(Granted::template has<T>,
                      "weft: a View reaches only the components that it names; add this one to it");
        if constexpr (std::is_const_v<T>) {
            std::byte* const value =
                binding_->directory->find(entity, binding_->ids[detail::place_of<T, Ts...>()],
                                          detail::is_tag<T> ? 0 : sizeof(T));
            if (value != nullptr || !Required) {
                return detail::typed<T>(value);
            }
        }
        // The core records a write, and words an error.
        return detail::typed<T>(
            detail::find_claimed(*binding_->core, entity, detail::request_for<T, Required>));
    }

    const detail::ViewBinding* binding_;
};

template <class... Ts>
struct detail::ParameterTraits<View<Ts...>> : ParameterOf<Form::anywhere, const ViewBinding> {
    using Viewed = TypeList<Ts...>;
    static constexpr std::array<Parameter, sizeof...(Ts)> members{parameter_for<Ts>(Role::view)...};
    static constexpr Parameter description{
        .role = Role::view, .members = members.data(), .member_count = members.size()};

    static View<Ts...> at(const ViewBinding* binding, std::size_t /*row*/) {
        return View<Ts...>(binding);
    }
};

} // namespace weft

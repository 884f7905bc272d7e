#pragma once

#include <weft/detail/pass.hpp>
#include <weft/entity.hpp>

namespace weft {

namespace detail {

/// One entity's component, as somebody asks for it.
struct Lookup {
    const ComponentType* type;
    bool writes;
    bool required; ///< If so, it is an Error for the entity to be dead or to lack it.
};

template <class T>
constexpr Lookup lookup_of(bool required) {
    return {&component_type<std::remove_const_t<T>>, !std::is_const_v<T>, required};
}

// For a thread that holds the right claim.
std::byte* find_claimed(Core& core, Entity entity, Lookup lookup);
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
        return *find<Reached<T>>(entity, true);
    }

    /// Null if the entity is dead or lacks a `T`.
    template <class T>
    [[nodiscard]] Reached<T>* try_get(Entity entity) const {
        return find<Reached<T>>(entity, false);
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
            detail::run_claimed(*core_, {&detail::kernel_of<Closure, Threading::serial, false>,
                                         detail::bytes_of(object)});
        }
    }

private:
    friend detail::ParameterTraits<View>;

    explicit View(detail::Core* core) : core_(core) {}

    template <class T>
    [[nodiscard]] T* find(Entity entity, bool required) const {
        static_assert(Granted::template has<T>,
                      "weft: a View reaches only the components that it names; add this one to it");
        return detail::typed<T>(
            detail::find_claimed(*core_, entity, detail::lookup_of<T>(required)));
    }

    detail::Core* core_;
};

template <class... Ts>
struct detail::ParameterTraits<View<Ts...>> : ParameterOf<Form::anywhere, Core* const> {
    using Viewed = TypeList<Ts...>;
    static constexpr std::array<Parameter, sizeof...(Ts)> members{parameter_for<Ts>(Role::view)...};
    static constexpr Parameter description{
        .role = Role::view, .members = members.data(), .member_count = members.size()};

    static View<Ts...> at(Core* const* core, std::size_t /*row*/) { return View<Ts...>(*core); }
};

} // namespace weft

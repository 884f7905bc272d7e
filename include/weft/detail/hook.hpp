#pragma once

#include <weft/detail/row_loop.hpp>

#include <memory>

namespace weft::detail {

/// A closure to run on an entity that gains or loses a component.
struct Hook {
    const ComponentType* component;
    const Kernel* kernel;
    std::shared_ptr<void> closure;
};

template <class T, class Fn>
Hook make_hook(Fn fn) {
    if constexpr (check_closure<Fn, Threading::serial>()) {
        static_assert(
            !Signature<Fn>::is_mutable,
            "weft: all of a Builder's worlds share a hook, so it cannot be 'mutable'; keep "
            "its state in a resource");
        if constexpr (check_returns_nothing<Fn>()) {
            return {&component_type<T>, &kernel_of<Fn, Threading::serial, false>,
                    std::make_shared<Fn>(std::move(fn))};
        }
    }
    return {};
}

} // namespace weft::detail

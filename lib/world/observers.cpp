#include "world/observers.hpp"

namespace weft::detail {

Observers::BoundHook::BoundHook(const Scope& scope, const Hook& hook)
    : component(scope.components.id_of(*hook.component)), closure(hook.closure),
      kernel(scope, {hook.kernel, static_cast<std::byte*>(closure.get())}) {
    Access access;
    declare(hook.kernel->parameters, scope, access);
    requires_all = access.with;
    requires_all.add(component);
}

void Observers::bind_hooks(const Scope& scope, const Blueprint& blueprint) {
    for (const Hook& hook : blueprint.on_add) {
        gains_watched.add(on_add.emplace_back(scope, hook).component);
    }
    for (const Hook& hook : blueprint.on_remove) {
        losses_watched.add(on_remove.emplace_back(scope, hook).component);
    }
}

} // namespace weft::detail

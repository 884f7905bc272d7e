#include "observe/observers.hpp"

#include "pass/pass.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

Access hook_access(Core& core, const Hook& hook) {
    Access access;
    access.with.add(core.registry->id_of(*hook.component));
    declare(hook.kernel->parameters, core.scope(), access);
    return access;
}

HookKind hook_kind(const Core& core, const Hook& hook, const Access& access) {
    if (core.component(*hook.component).is_local()) {
        return HookKind::outside; // No snapshot has what made it run.
    }
    bool is_simulation = false;
    bool is_outside = false;
    const auto note = [&](const Registry& types, const ComponentMask& written) {
        written.for_each(
            [&](ComponentId id) { (types[id].is_stored() ? is_simulation : is_outside) = true; });
    };
    note(*core.registry, access.rows.writes | access.wide.value_or(WideAccess{}).components.writes);
    for (const Parameter& parameter : hook.kernel->parameters) {
        is_simulation |= parameter.role == Role::stage || parameter.role == Role::sender;
        if (parameter.role == Role::resource && parameter.writes) {
            note(*core.resources.types(), ComponentMask::of(core.resources.id_of(*parameter.type)));
        }
    }
    return !is_simulation ? HookKind::outside : is_outside ? HookKind::both : HookKind::simulation;
}

} // namespace

struct Observers::BoundHook {
    BoundHook(Core& core, const Hook& hook, const Access& access)
        : closure(hook.closure), pass(core, {hook.kernel, static_cast<std::byte*>(closure.get())},
                                      Threading::serial, nullptr, &access),
          kind(hook_kind(core, hook, pass.access())) {}

    std::shared_ptr<void> closure;
    Pass pass;
    HookKind kind;
};

Observers::Observers() = default;
Observers::~Observers() = default;

void Observers::check(Core& core, const WorldDescription& description) {
    for (const auto* hooks :
         {&description.on_add, &description.on_remove, &description.on_replace}) {
        for (const Hook& hook : *hooks) {
            static_cast<void>(hook_access(core, hook));
        }
    }
}

void Observers::bind_hooks(Core& core, const WorldDescription& description) {
    core_ = &core;
    storage_ = &core.storage();
    by_component_.resize(core.registry->size());
    const auto bind = [&](std::span<const Hook> hooks, Hooks OfComponent::*list, const char* call) {
        for (const Hook& hook : hooks) {
            const Component& component = core.component(*hook.component);
            const BoundHook& bound = *(by_component_[index(component.id)].*list)
                                          .emplace_back(std::make_unique<BoundHook>(
                                              core, hook, hook_access(core, hook)));
            const HookKind kind = bound.kind;
            if (kind == HookKind::outside && !component.is_local()) {
                followed_outside_.add(component.id);
                (bound.pass.access().with | bound.pass.access().rows.touched())
                    .for_each([&](ComponentId id) {
                        if ((*core.registry)[id].codec.mode == StorageMode::transient) {
                            followed_afresh_.add(component.id);
                        }
                    });
            } else if (kind == HookKind::both && mixed_hook_.empty()) {
                mixed_hook_ =
                    call + ('<' + type_name(component) + "> ") + signature_of(*hook.kernel);
            }
        }
    };
    bind(description.on_add, &OfComponent::on_add, "on_add");
    bind(description.on_remove, &OfComponent::on_remove, "on_remove");
    bind(description.on_replace, &OfComponent::on_replace, "on_replace");
    has_on_add_ = !description.on_add.empty();
    has_on_remove_ = !description.on_remove.empty();
    update_observed();
}

void Observers::update_observed() noexcept {
    with_on_add_ = losses_watched_ = replacements_watched_ = {};
    for (const Component& component : core_->registry->all()) {
        const OfComponent& watchers = by_component_[index(component.id)];
        if (!watchers.on_add.empty()) {
            with_on_add_.add(component.id);
        }
        if (!watchers.on_remove.empty() || !watchers.removal_logs.empty()) {
            losses_watched_.add(component.id);
        }
        if (!watchers.on_replace.empty()) {
            replacements_watched_.add(component.id);
        }
    }
    gains_watched_ = with_on_add_;
    std::erase_if(entry_logs_, [](const auto& held) { return held.expired(); });
    for (const std::weak_ptr<const EntryLog>& held : entry_logs_) {
        if (const std::shared_ptr<const EntryLog> log = held.lock()) {
            gains_watched_ = gains_watched_ | log->gains;
            losses_watched_ = losses_watched_ | log->losses;
        }
    }
    publish_observed();
}

void Observers::publish_observed() noexcept {
    observed_ = gains_watched_ | losses_watched_ | replacements_watched_;
    watches_any_ = !observed_.empty();
    is_observed_ = {};
    observed_.for_each([&](ComponentId id) { is_observed_[index(id)] = true; });
}

void Observers::require_replayable(const char* call) const {
    if (!mixed_hook_.empty()) {
        throw Error(
            std::string("weft: ") + call + " can neither run nor skip the hook " + mixed_hook_ +
            ", which changes both the simulation and local or transient state; split it in two");
    }
}

void Observers::add_entry_log(const std::shared_ptr<const EntryLog>& log) {
    drop_expired_if_full(entry_logs_, [](const auto& held) { return held.expired(); });
    entry_logs_.push_back(log);
    watch(log->gains, log->losses);
}

void Observers::watch(const ComponentMask& gains, const ComponentMask& losses) noexcept {
    gains_watched_ = gains_watched_ | gains;
    losses_watched_ = losses_watched_ | losses;
    publish_observed();
}

void Observers::run(const Hooks& hooks, Entity entity, std::byte* replaced, FirstError& error,
                    bool replays) noexcept {
    for (const std::unique_ptr<BoundHook>& hook : hooks) {
        const Location at = *core_->storage().entities.find(entity);
        const Table& table = core_->storage().tables[at.table];
        const bool is_outside = hook->kind == HookKind::outside;
        if (table.is_read_only() || (replays && !is_outside) ||
            !table.mask_at(at.row).matches(hook->pass.access().with, {})) {
            continue;
        }
        if (hook->pass.draws()) {
            hook->pass.set_draws(
                core_->draws.next(is_outside ? Draws::Counter::local : Draws::Counter::hooks));
        }
        error.attempt([&] { hook->pass.run_as_hook(at, replaced); });
    }
}

void Observers::run_confined(const Hooks& hooks, Entity entity, std::byte* replaced,
                             FirstError& error) noexcept {
    PassCommands dropped;
    const StagingScope staging(core_->threads.current(), {&dropped});
    const ScopedValue messages(drops_messages_, true);
    run(hooks, entity, replaced, error, true);
}

std::size_t Observers::bytes() const {
    std::size_t total = capacity_bytes(by_component_);
    for (const OfComponent& watchers : by_component_) {
        total += (watchers.on_add.size() + watchers.on_remove.size() + watchers.on_replace.size()) *
                     (sizeof(BoundHook) + sizeof(PassPlan)) +
                 capacity_bytes(watchers.removal_logs);
    }
    return total;
}

void Observers::add_removal_log(const std::shared_ptr<RemovalLog>& log) {
    const ComponentId id = log->component;
    auto& logs = by_component_[index(id)].removal_logs;
    drop_expired_if_full(logs, [](const auto& held) { return held.expired(); });
    logs.push_back(log);
    watch({}, ComponentMask::of(id));
}

} // namespace weft::detail

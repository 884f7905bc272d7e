#include "observe/observers.hpp"

#include "pass/pass.hpp"
#include "platform/atomic_ref.hpp"

#include <weft/changes.hpp>

#include <algorithm>
#include <functional>

namespace weft::detail {

namespace {

/// Before an element is added: drops those that have expired, seldom enough to cost a constant.
template <class List, class IsExpired>
void drop_expired_if_full(List& list, IsExpired is_expired) {
    if (list.size() == list.capacity()) {
        std::erase_if(list, is_expired);
        list.reserve(2 * list.size());
    }
}

/// Asks for the index entry of the entity that a loop over `items` will soon come to.
template <class Item, class EntityOf = std::identity>
void prefetch_ahead(const EntityIndex& entities, const PoolVector<Item>& items, const Item& current,
                    EntityOf entity_of = {}) {
    const auto ahead =
        static_cast<std::size_t>(&current - items.data()) + EntityIndex::prefetch_distance;
    if (ahead < items.size()) {
        entities.prefetch(std::invoke(entity_of, items[ahead]));
    }
}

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

std::shared_ptr<Cursor> CursorRegistry::add(const Cursor& start) {
    std::shared_ptr<Cursor> cursor = make_();
    *cursor = start;
    const std::lock_guard lock(mutex_);
    drop_expired_if_full(all_, [](const auto& entry) { return entry.second.expired(); });
    all_.emplace_back(Number{added_++}, cursor);
    return cursor;
}

std::vector<std::pair<CursorRegistry::Number, std::shared_ptr<Cursor>>> CursorRegistry::living() {
    std::vector<std::pair<Number, std::shared_ptr<Cursor>>> found;
    const std::lock_guard lock(mutex_);
    std::erase_if(all_, [](const auto& entry) { return entry.second.expired(); });
    for (const auto& [number, held] : all_) {
        if (std::shared_ptr<Cursor> cursor = held.lock()) {
            found.emplace_back(number, std::move(cursor));
        }
    }
    return found;
}

bool CursorRegistry::has_local() {
    return std::ranges::any_of(living(), [](const auto& entry) { return entry.second->is_local; });
}

std::size_t CursorRegistry::bytes() {
    std::size_t total = 0;
    for (const auto& [number, cursor] : living()) {
        total += sizeof(Cursor) + sizeof(all_[0]) + as_atomic(cursor->listed_bytes).load();
    }
    return total;
}

struct Observers::BoundHook {
    BoundHook(Core& core, const Hook& hook)
        : closure(hook.closure), pass(core, {hook.kernel, static_cast<std::byte*>(closure.get())},
                                      Threading::serial, hook_access(core, hook)),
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
    by_component_.resize(core.registry->size());
    const auto bind = [&](std::span<const Hook> hooks, Hooks OfComponent::*list, const char* call) {
        for (const Hook& hook : hooks) {
            const Component& component = core.component(*hook.component);
            const BoundHook& bound = *(by_component_[index(component.id)].*list)
                                          .emplace_back(std::make_unique<BoundHook>(core, hook));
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
    observed_ = gains_watched_ | losses_watched_ | replacements_watched_;
    watches_any_ = !observed_.empty();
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
    observed_ = observed_ | gains | losses;
    watches_any_ = !observed_.empty();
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
                     sizeof(BoundHook) +
                 capacity_bytes(watchers.removal_logs);
    }
    return total;
}

void Observers::add_removal_log(ComponentId id, const std::shared_ptr<Cursor>& log) {
    auto& logs = by_component_[index(id)].removal_logs;
    drop_expired_if_full(logs, [](const std::weak_ptr<Cursor>& held) { return held.expired(); });
    logs.push_back(log);
    watch({}, ComponentMask::of(id));
}

void HookQueue::create(const HandleRange& handles, std::size_t first, std::size_t count) {
    lists_->created.resize(lists_->created.size() + count);
    handles.copy(first, std::span(lists_->created).last(count));
}

void HookQueue::list(PoolVector<Event>& events, Entity entity, const ComponentMask& components) {
    components.for_each([&](ComponentId id) { events.push_back({entity, id}); });
}

void HookQueue::list_losses(Entity entity, const ComponentMask& components) {
    if (!observers_->core_->registry->has_hidden(components)) {
        list(lists_->losses, entity, components & observers_->losses_watched_);
    }
}

void HookQueue::gain(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (wants_gains(components)) {
        observers_->core_->storage().for_each_entity(
            blocks, [&](Entity entity) { gain(entity, components); });
    }
}

void HookQueue::lose(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (wants_losses(components)) {
        observers_->core_->storage().for_each_entity(
            blocks, [&](Entity entity) { lose(entity, components); });
    }
}

void HookQueue::lose_all(const Table& table, std::span<const RowBlock> blocks) {
    if (table.toggled().empty() || !wants_losses(observers_->core_->registry->toggled())) {
        return lose(blocks, table.mask());
    }
    for (const RowBlock& block : blocks) {
        block.for_each([&](Row row) { lose(table.entity(row), table.mask_at(row)); });
    }
}

void HookQueue::list_replacements(Entity entity, const ComponentMask& components) {
    (components & observers_->replacements_watched_).for_each([&](ComponentId id) {
        const Component& component = (*observers_->core_->registry)[id];
        void* const place = lists_->old_values.allocate(component.size, component.alignment);
        lists_->replacements.push_back({entity, &component, static_cast<std::byte*>(place)});
    });
}

void HookQueue::move_replaced_values() noexcept {
    for (; lists_->saved_values < lists_->replacements.size(); ++lists_->saved_values) {
        const auto [entity, component, place] = lists_->replacements[lists_->saved_values];
        component->move_one(place, observers_->core_->storage().find(entity, *component));
    }
}

void HookQueue::reserve_logs() {
    std::pmr::map<ComponentId, std::size_t> counts(lists_->logs.get_allocator().pool());
    for (const Event& loss : lists_->losses) {
        if (!observers_->by_component_[index(loss.component)].removal_logs.empty()) {
            ++counts[loss.component];
        }
    }
    for (const auto& [id, count] : counts) {
        Observers::OfComponent& watchers = observers_->by_component_[index(id)];
        std::erase_if(watchers.removal_logs, [](const auto& held) { return held.expired(); });
        if (watchers.removal_logs.empty()) {
            observers_->update_observed();
        }
        for (const std::weak_ptr<Cursor>& held : watchers.removal_logs) {
            if (const std::shared_ptr<Cursor> log = held.lock()) {
                reserve_more(log->entities, count);
                log->count_bytes();
                lists_->logs.emplace_back(id, log);
            }
        }
    }
}

void HookQueue::run_on_remove() noexcept {
    for (const Event& loss : lists_->logs.empty() ? std::span<Event>() : lists_->losses) {
        for (const auto& [id, log] : std::ranges::equal_range(
                 lists_->logs, loss.component, {}, [](const auto& entry) { return entry.first; })) {
            log->entities.push_back(loss.entity);
        }
    }
    for (const Event& loss : lists_->losses) {
        prefetch_ahead(observers_->core_->storage().entities, lists_->losses, loss, &Event::entity);
        const Observers::Hooks& hooks = observers_->by_component_[index(loss.component)].on_remove;
        if (confines_local_hooks_ && observers_->core_->registry->local().has(loss.component)) {
            observers_->run_confined(hooks, loss.entity, nullptr, lists_->error);
        } else {
            run(hooks, loss.entity);
        }
    }
}

void HookQueue::log_entries() noexcept {
    const EntityIndex& entities = observers_->core_->storage().entities;
    bool any_expired = false;
    for (const std::weak_ptr<const EntryLog>& held : observers_->entry_logs_) {
        const std::shared_ptr<const EntryLog> log = held.lock();
        if (log == nullptr) {
            any_expired = true;
            continue;
        }
        std::vector<Entity>& entered = log->cursor->entered;
        const auto add = [&](const PoolVector<Event>& events, const ComponentMask& components) {
            for (const Event& event : events) {
                if (components.has(event.component)) {
                    entered.push_back(event.entity);
                }
            }
        };
        try {
            add(lists_->gains, log->gains);
            add(lists_->losses, log->losses);
        } catch (const std::bad_alloc&) {
            log->cursor->last_look = {}; // So that it misses nothing.
        }
        if (entered.size() > 2 * entities.size() + 64) { // Its system is not running.
            std::erase_if(entered, [&](Entity entity) { return entities.find(entity) == nullptr; });
            std::ranges::sort(entered);
            entered.erase(std::ranges::unique(entered).begin(), entered.end());
        }
        log->cursor->count_bytes();
    }
    if (any_expired) {
        observers_->update_observed();
    }
}

void HookQueue::run_gains() {
    if (!lists_->gains.empty() || !lists_->losses.empty()) {
        log_entries();
    }
    const Storage& storage = observers_->core_->storage();
    for (const Entity& entity : lists_->created) {
        prefetch_ahead(storage.entities, lists_->created, entity);
        if (const Location* const at = storage.entities.find(entity)) {
            (storage.tables[at->table].mask_at(at->row) & observers_->with_on_add_)
                .for_each([&](ComponentId id) {
                    run(observers_->by_component_[index(id)].on_add, entity);
                });
        }
    }
    for (const Event& gain : lists_->gains) {
        prefetch_ahead(storage.entities, lists_->gains, gain, &Event::entity);
        run(observers_->by_component_[index(gain.component)].on_add, gain.entity);
    }
    for (const auto [entity, component, old_value] : lists_->replacements) {
        run(observers_->by_component_[index(component->id)].on_replace, entity, old_value);
    }
    lists_->error.rethrow();
}

// The insides of `Changes` and `Removals`.

namespace {

void note_use(const Core& core, Cursor& cursor) {
    if (core.threads.current().frame_world == &core && !core.frame->is_local()) {
        cursor.is_used_by_frames = true;
    }
}

} // namespace

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type);
        !core.registry->tracked().has(component.id)) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

std::shared_ptr<Cursor> follow_changes(Core& core, const ComponentType& type, bool is_local) {
    require_tracked(core, type);
    Cursor start;
    start.is_local = is_local;
    start.changes_of = core.registry->id_of(type);
    return core.cursors.add(start);
}

std::shared_ptr<Cursor> copy_cursor(const WorldLink& world, const Cursor* cursor) {
    Core& core = world.core("Changes");
    const StructureReadLock read_lock(core, "a copy of Changes");
    return core.cursors.add(*cursor);
}

IdSet take_changes(Core& core, const ComponentType& type, Cursor& cursor) {
    ThreadState& thread = require_outside(core, "Changes::take");
    const ComponentId id = core.registry->id_of(type);
    Access access;
    access.rows.reads.add(id);
    access.with.add(id);
    access.widen().moves_cursor = true;
    complete_access(*core.registry, Hidden::left_out, access);
    const WorldClaim claim(core, thread, {&access});
    IdSet changed =
        SetState::make(core, core.storage().changed_rows(id, cursor.last_look, access.without));
    // The claim keeps writers out until the clock has moved on, so their ticks will be later.
    cursor.last_look = core.storage().advance_clock();
    note_use(core, cursor);
    return changed;
}

std::shared_ptr<Cursor> follow_removals(Core& core, const ComponentType& type, bool is_local) {
    const StructuralCall call(core, "Removals");
    const ComponentId id = core.registry->id_of(type);
    std::shared_ptr<Cursor> cursor = core.cursors.add();
    cursor->is_local = is_local;
    cursor->removals_of = id;
    core.observers.add_removal_log(id, cursor);
    return cursor;
}

std::vector<Entity> take_removals(const Core& core, Cursor& cursor) {
    const StructureReadLock read_lock(core, "Removals::take");
    const auto lock = core.cursors.lock();
    std::vector<Entity> taken = std::exchange(cursor.entities, {});
    note_use(core, cursor);
    cursor.count_bytes();
    return taken;
}

} // namespace weft::detail

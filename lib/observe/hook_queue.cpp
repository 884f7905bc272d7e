#include "observe/hook_queue.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace weft::detail {

namespace {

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

} // namespace

void HookQueue::create(const HandleRange& handles, std::size_t first, std::size_t count) {
    lists_->created.resize(lists_->created.size() + count);
    handles.copy(first, std::span(lists_->created).last(count));
}

void HookQueue::list(PoolVector<Event>& events, Entity entity, const ComponentMask& components) {
    components.for_each([&](ComponentId id) { events.push_back({entity, id}); });
}

void HookQueue::list_losses(Entity entity, const ComponentMask& components) {
    if (!storage().tables.registry().has_hidden(components)) {
        list(lists_->losses, entity, components & observers_->losses_watched_);
    }
}

void HookQueue::gain(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (wants_gains(components)) {
        storage().for_each_entity(blocks, [&](Entity entity) { gain(entity, components); });
    }
}

void HookQueue::lose(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (wants_losses(components)) {
        storage().for_each_entity(blocks, [&](Entity entity) { lose(entity, components); });
    }
}

void HookQueue::lose_all(const Table& table, std::span<const RowBlock> blocks) {
    if (table.toggled().empty() || !wants_losses(storage().tables.registry().toggled())) {
        return lose(blocks, table.mask());
    }
    for (const RowBlock& block : blocks) {
        block.for_each([&](Row row) { lose(table.entity(row), table.mask_at(row)); });
    }
}

void HookQueue::list_replacements(Entity entity, const ComponentMask& components) {
    (components & observers_->replacements_watched_).for_each([&](ComponentId id) {
        const Component& component = storage().tables.registry()[id];
        void* const place = lists_->old_values.allocate(component.size, component.alignment);
        lists_->replacements.push_back({entity, &component, static_cast<std::byte*>(place)});
    });
}

void HookQueue::move_replaced_values() noexcept {
    for (; lists_->saved_values < lists_->replacements.size(); ++lists_->saved_values) {
        const auto [entity, component, place] = lists_->replacements[lists_->saved_values];
        component->move_one(place, storage().find(entity, *component));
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
        for (const std::weak_ptr<RemovalLog>& held : watchers.removal_logs) {
            if (const std::shared_ptr<RemovalLog> log = held.lock()) {
                reserve_more(log->entities, count);
                log->count_bytes();
                lists_->logs.emplace_back(id, log);
            }
        }
    }
}

void HookQueue::run_on_remove() noexcept {
    for (const Event& loss : lists_->losses) {
        for (const auto& [id, log] : std::ranges::equal_range(
                 lists_->logs, loss.component, {}, [](const auto& entry) { return entry.first; })) {
            log->entities.push_back(loss.entity);
        }
    }
    for (const Event& loss : lists_->losses) {
        prefetch_ahead(storage().entities, lists_->losses, loss, &Event::entity);
        const Observers::Hooks& hooks = observers_->by_component_[index(loss.component)].on_remove;
        if (confines_local_hooks_ && storage().tables.registry().local().has(loss.component)) {
            observers_->run_confined(hooks, loss.entity, nullptr, lists_->error);
        } else {
            run(hooks, loss.entity);
        }
    }
}

void HookQueue::log_entries() noexcept {
    const EntityIndex& entities = storage().entities;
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
    const Storage& storage = *observers_->storage_;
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

} // namespace weft::detail

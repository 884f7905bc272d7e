#include "commit/references.hpp"

#include "staging/stand_in.hpp"
#include "types/handles.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

namespace {

void require_owner(const ReferenceField& field, const Registry& components,
                   const WorldDescription& description) {
    const auto is_owner = [&](const ResourceSource& source) {
        return same_type(*source.type, *field.owner) ||
               (source.channel != nullptr && same_type(*source.channel->payload, *field.owner));
    };
    if (components.find(*field.owner) == nullptr &&
        components.relations().find(*field.owner) == nullptr &&
        std::ranges::none_of(description.resources, is_owner)) {
        const std::string name = type_name(*field.owner);
        throw Error("weft: " + name + " is not registered in this world; add .with<" + name +
                    ">() or .resource<" + name + ">() to its Builder, or if a component inherits " +
                    "the member given to refs, write refs<Component>");
    }
}

void rename_all(std::span<const ReferenceField> fields, std::byte* values, std::size_t count,
                HandleMap map) noexcept {
    for (const ReferenceField& field : fields) {
        field.rename(values, count, map);
    }
}

void rename_all(const LinkTable& links, HandleMap map) noexcept {
    links.for_each_object(
        [&](std::byte* value) { rename_all(links.type().references, value, 1, map); });
}

/// Calls `rename_each(HandleMap)` so that each handle is renamed once, whatever covers it.
template <class RenameEach>
void rename_once(std::size_t declarations, HandleMap map, RenameEach rename_each) noexcept {
    if (declarations < 2) {
        return rename_each(map);
    }
    // Declarations may overlap, so each step must be harmless to repeat. Provisional handles lead
    // nowhere here, which frees their bit to mark the handles that have been renamed.
    const auto drop = [](Entity /*provisional*/) { return Entity{}; };
    const auto rename_and_mark = [&](Entity handle) {
        const Entity renamed = is_provisional(handle) ? handle : map(handle);
        return renamed ? Entity::from_bits(renamed.bits() | provisional_bit) : renamed;
    };
    const auto unmark = [](Entity marked) {
        return Entity::from_bits(marked.bits() & ~provisional_bit);
    };
    rename_each(HandleMap(drop, provisional_bit));
    rename_each(HandleMap(rename_and_mark));
    rename_each(HandleMap(unmark, provisional_bit));
}

/// Calls `rename_each(HandleMap)` with a map that changes nothing. Renaming cannot throw, so an
/// exception from `visit` waits.
template <class RenameEach>
void visit_each(FunctionRef<void(Entity)> visit, RenameEach rename_each) {
    FirstError error;
    const auto look = [&](Entity handle) {
        error.attempt([&] { visit(handle); });
        return handle;
    };
    rename_each(HandleMap(look));
    error.rethrow();
}

} // namespace

/// Settles the provisional handles of one block or resource, and remembers what became of them.
class References::Settling {
public:
    explicit Settling(const References& references)
        : writes_(&references.world_.storage.writes),
          provisional_map_(&references.world_.provisional_map), references_(&references) {}

    Entity operator()(Entity provisional) const {
        const Entity real = provisional_map_->find(provisional);
        if (!real && references_->pending_->contains(serial_of(provisional))) {
            references_->any_left_ = any_left = true;
            return provisional;
        }
        if (is_stand_in(provisional) || (!real && provisional_map_->has_expired(provisional) &&
                                         !provisional_map_->is_foreign(provisional))) {
            references_->any_expired_ = true;
        }
        any_changed = true;
        return real;
    }

    [[nodiscard]] HandleMap map() const { return HandleMap(*this, provisional_bit); }

    /// After some rows of a block, from `first` on: records a write if readers of changes must see
    /// a replacement, or if the next commit must come back for a handle that is left. `ended` is
    /// the tick that the commit has just ended.
    void record(const Table& table, const Component& component, Row first, Tick ended,
                bool& is_any_left_in_block) const {
        is_any_left_in_block |= any_left;
        if (any_left) {
            writes_->note_record(component.id);
        }
        if (any_left || (any_changed && component.is_tracked)) {
            writes_->record_at(is_any_left_in_block ? writes_->now() : ended, table, component,
                               first, 1);
        }
    }

    mutable bool any_changed = false;
    mutable bool any_left = false;

private:
    const WriteLog* writes_;
    const ProvisionalMap* provisional_map_;
    const References* references_;
};

References::References(Parts world, const WorldDescription& description) : world_(world) {
    const Registry& components = world.registry;
    const Registry& resources = *world.resources.types();
    for (const ReferenceField& field : description.references) {
        require_owner(field, components, description);
    }
    for (const Component& component : components.all()) {
        if (!component.references.empty()) {
            components_.push_back(component.id);
        }
    }
    for (const Component& type : components.relations().all()) {
        if (!type.references.empty()) {
            relations_.push_back(type.id);
        }
    }
    for (const ResourceSource& source : description.resources) {
        const Component& type = resources[resources.id_of(*source.type)];
        Resource resource{type.id, type.references};
        if (const ChannelType* const channel = source.channel) {
            if (type.layout->has_handles) { // The channel knows which messages are new.
                resource.fields.erase(resource.fields.begin());
            }
            resource.payload_fields = reference_fields(
                *channel->payload, make_layout(channel->outline_payload), description.references);
            if (channel->has_handles || !resource.payload_fields.empty()) {
                resource.channel = channel;
                has_channels_ = true;
            }
        }
        if (!resource.fields.empty() || resource.channel != nullptr) {
            resources_.push_back(std::move(resource));
        }
    }
}

bool References::is_any_out() const {
    return world_.provisional_map.is_recent() ||
           last_settling.next_serial != world_.queue.next_serial();
}

bool References::may_change() const {
    return has_channels_ || (!empty() && is_any_out());
}

bool References::may_be_unsettled(const Component& component) const {
    const WriteLog& writes = world_.storage.writes;
    return !component.references.empty() &&
           (writes.is_all_written(component.id) ||
            writes.latest_write(component.id) > last_settling.tick);
}

void References::Resource::rename(const Resources& resources, HandleMap map) const noexcept {
    rename_all(fields, resources.value(id), 1, map);
    if (channel != nullptr) {
        channel->rename(resources.value(id), payload_fields, map);
    }
}

void rename_handles(const Component& type, std::byte* values, std::size_t count,
                    HandleMap map) noexcept {
    rename_once(type.references.size(), map,
                [&](HandleMap step) { rename_all(type.references, values, count, step); });
}

void rename_handles(const LinkTable& links, HandleMap map) noexcept {
    if (const std::size_t declarations = links.type().references.size(); declarations > 0) {
        rename_once(declarations, map, [&](HandleMap step) { rename_all(links, step); });
    }
}

void visit_handles(const Component& type, std::byte* value, FunctionRef<void(Entity)> visit) {
    visit_each(visit, [&](HandleMap map) { rename_all(type.references, value, 1, map); });
}

void References::visit_resources(FunctionRef<void(Entity)> visit) const {
    for (const Resource& resource : resources_) {
        visit_each(visit, [&](HandleMap map) {
            rename_all(resource.fields, world_.resources.value(resource.id), 1, map);
        });
    }
}

bool References::settle_all_written() noexcept {
    const bool looks = is_any_out();
    const Serial next_serial = world_.queue.next_serial();
    const PendingSerials pending(world_.queue);
    const ScopedValue scope(pending_, &pending);
    if (looks && !components_.empty()) {
        settle_blocks();
    }
    for (const ComponentId id : relations_) {
        if (const LinkTable& links = world_.storage.links[id]; looks && links.is_unsettled) {
            const Settling settling(*this);
            rename_all(links, settling.map());
            links.is_unsettled = settling.any_left;
        }
    }
    for (const Resource& resource : resources_) {
        const ResourceWrites& writes = world_.resources.writes(resource.id);
        if (resource.channel != nullptr || (looks && (writes.recent || writes.unseen))) {
            settle_resource(resource);
        }
    }
    if ((any_left_ && any_left_.exchange(false)) || world_.queue.has_held_serials()) {
        last_settling.next_serial.reset();
    } else if (looks) {
        last_settling.next_serial = next_serial;
    }
    return !any_expired_ || !any_expired_.exchange(false);
}

void References::settle_resource(const Resource& resource) const noexcept {
    const Settling settling(*this);
    resource.rename(world_.resources, settling.map());
    if (ResourceWrites& writes = world_.resources.writes(resource.id);
        writes.recent != settling.any_left) {
        writes.recent = settling.any_left;
    }
    if (resource.channel != nullptr) {
        resource.channel->finish(world_.resources.value(resource.id), settling.any_changed,
                                 !settling.any_left);
    }
}

void References::settle_blocks() noexcept {
    const WriteLog& writes = world_.storage.writes;
    const Tick ended = writes.advance_clock();
    const Tick since = std::exchange(last_settling.tick, ended);
    for (const ComponentId id : components_) {
        const bool is_all_written = writes.is_all_written(id);
        if (is_all_written || writes.latest_write(id) > since) {
            writes.watch(id);
            world_.storage.tables.for_each_table_with(id, [&](const Table& table) {
                settle_table(table, world_.registry[id],
                             is_all_written ? std::nullopt : std::optional(since), ended);
            });
        }
    }
}

/// Looks through the blocks that have been written since that tick, or with no tick through all.
void References::settle_table(const Table& table, const Component& component,
                              std::optional<Tick> since, Tick ended) const noexcept {
    const auto is_written = [&](std::size_t block) {
        return !since || table.is_written(component.id, Row{} + block * block_rows, *since);
    };
    const auto settle = [&](std::size_t block) {
        if (!is_written(block)) {
            return;
        }
        bool is_any_left = false;
        table.holders_in_block(component.id, Row{} + block * block_rows)
            .for_each_run([&](Row first, std::size_t count) {
                const std::size_t step = component.is_tracked ? 1 : count;
                for (Row row = first; row < first + count; row = row + step) {
                    const Settling settling(*this);
                    rename_all(component.references, table.place(component, row), step,
                               settling.map());
                    settling.record(table, component, row, ended, is_any_left);
                }
            });
    };

    const std::size_t blocks = divide_up(table.size(), block_rows);
    std::size_t written = since ? 0 : blocks;
    if (since) {
        table.for_each_written_block(component.id, *since, [&](Row /*first*/) { ++written; });
    }
    const std::size_t bytes = written * block_rows * component.size;
    if (!since ||
        (written > 1 && (bytes > tuning::bytes_worth_workers / 2 || world_.workers.shakes()))) {
        run_jobs(written > 1 && component.is_trivial() ? &world_.workers : nullptr, blocks, bytes,
                 settle);
    } else if (written > 0) {
        table.for_each_written_block(component.id, *since,
                                     [&](Row first) { settle(index(first) / block_rows); });
    }
}

Serial References::adopt(const ProvisionalMap& theirs) const noexcept {
    Serial first{};
    bool any_changed = false;
    const auto note = [&](Entity provisional) {
        if (const Entity real = theirs.find(provisional)) {
            any_changed = true;
            return real;
        }
        if (serial_of(provisional) < highest_serial) {
            first = std::max(first, serial_of(provisional) + 1);
        }
        return provisional;
    };
    const HandleMap map(note, provisional_bit);
    for (const ComponentId id : components_) {
        const Component& component = world_.registry[id];
        world_.storage.tables.for_each_table_with(id, [&](const Table& table) {
            table.for_each_run(id, [&](Row row, std::size_t count) {
                rename_all(component.references, table.place(component, row), count, map);
            });
        });
    }
    for (const ComponentId id : relations_) {
        rename_all(world_.storage.links[id], map);
    }
    for (const Resource& resource : resources_) {
        resource.rename(world_.resources, map);
        if (any_changed && resource.channel != nullptr) {
            resource.channel->finish(world_.resources.value(resource.id), true, false);
        }
    }
    return first;
}

} // namespace weft::detail

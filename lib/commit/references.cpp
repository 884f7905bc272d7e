#include "commit/references.hpp"

#include "types/handles.hpp"
#include "world/core.hpp"

#include <algorithm>
#include <atomic>

namespace weft::detail {

namespace {

bool is_any_out(const Core& core) {
    return core.provisional_map.is_recent() ||
           core.last_settling.next_serial != core.queue->next_serial();
}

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
    explicit Settling(Core& core)
        : storage_(&core.storage()), provisional_map_(&core.provisional_map),
          queue_(core.queue.get()), references_(&core.references) {}

    Entity operator()(Entity provisional) const {
        const Entity real = provisional_map_->find(provisional);
        if (!real && queue_->is_pending(serial_of(provisional))) {
            references_->any_left_ = any_left = true;
            return provisional;
        }
        if (!real && provisional_map_->has_expired(provisional) &&
            !provisional_map_->is_foreign(provisional)) {
            references_->any_expired_ = true;
        }
        any_changed = true;
        return real;
    }

    [[nodiscard]] HandleMap map() const { return HandleMap(*this, provisional_bit); }

    /// For some rows of a block, from `first` on. Readers of changes must see a replacement, and
    /// the next commit what is left, here or earlier in the block.
    void mark(const Table& table, const Component& component, Row first, Tick ended,
              bool& is_any_left_in_block) const {
        is_any_left_in_block |= any_left;
        if (any_left) {
            storage_->note_mark(component.id);
        }
        if (any_left || (any_changed && component.is_tracked)) {
            storage_->mark_written(table, component, first, 1,
                                   is_any_left_in_block ? storage_->now() : ended);
        }
    }

    mutable bool any_changed = false;
    mutable bool any_left = false;

private:
    const Storage* storage_;
    const ProvisionalMap* provisional_map_;
    const CommandQueue* queue_;
    const References* references_;
};

References::References(const Registry& components, const Registry& resources,
                       const WorldDescription& description) {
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

bool References::may_change(const Core& core) const {
    return has_channels_ || (!empty() && is_any_out(core));
}

bool References::may_be_unsettled(const Core& core, const Component& component) {
    const Storage& storage = core.storage();
    return !component.references.empty() && !core.provisional_map.empty() &&
           (storage.is_all_written(component.id) ||
            storage.latest_write(component.id) > core.last_settling.tick);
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

void References::visit_resources(const Core& core, FunctionRef<void(Entity)> visit) const {
    for (const Resource& resource : resources_) {
        visit_each(visit, [&](HandleMap map) {
            rename_all(resource.fields, core.resources.value(resource.id), 1, map);
        });
    }
}

bool References::settle_written(Core& core) const noexcept {
    if (empty()) {
        return true;
    }
    const bool looks = is_any_out(core);
    const Serial next_serial = core.queue->next_serial();
    if (looks && !components_.empty()) {
        settle_blocks(core);
    }
    for (const ComponentId id : relations_) {
        if (const LinkTable& links = core.storage().relations[index(id)];
            looks && links.is_unsettled) {
            const Settling settling(core);
            rename_all(links, settling.map());
            links.is_unsettled = settling.any_left;
        }
    }
    for (const Resource& resource : resources_) {
        const ResourceWrites& writes = core.resources.writes(resource.id);
        if (resource.channel != nullptr || (looks && (writes.recent || writes.unseen))) {
            settle_resource(core, resource);
        }
    }
    if ((any_left_ && any_left_.exchange(false)) || core.queue->has_held_serials()) {
        core.last_settling.next_serial.reset();
    } else if (looks) {
        core.last_settling.next_serial = next_serial;
    }
    return !any_expired_ || !any_expired_.exchange(false);
}

void References::settle_resource(Core& core, const Resource& resource) const noexcept {
    const Settling settling(core);
    resource.rename(core.resources, settling.map());
    if (ResourceWrites& writes = core.resources.writes(resource.id);
        writes.recent != settling.any_left) {
        writes.recent = settling.any_left;
    }
    if (resource.channel != nullptr) {
        resource.channel->finish(core.resources.value(resource.id), settling.any_changed,
                                 !settling.any_left);
    }
}

void References::settle_blocks(Core& core) const noexcept {
    const Storage& storage = core.storage();
    const Tick ended = storage.advance_clock();
    const Tick since = std::exchange(core.last_settling.tick, ended);
    for (const ComponentId id : components_) {
        const bool is_all_written = storage.is_all_written(id);
        if (!is_all_written && storage.latest_write(id) <= since) {
            continue;
        }
        storage.watch(id);
        const Component& component = (*core.registry)[id];
        const auto settle_rows = [&](const Table& table, Row first, std::size_t count,
                                     bool& is_any_left) {
            const std::size_t step = component.is_tracked ? 1 : count;
            for (Row row = first; row < first + count; row = row + step) {
                const Settling settling(core);
                rename_all(component.references, table.place(component, row), step, settling.map());
                settling.mark(table, component, row, ended, is_any_left);
            }
        };
        storage.tables.for_each_page(id, [&](const Table& table, const Page& page) {
            if (is_all_written || page.change_tick() > since) {
                bool is_any_left = false;
                page.members().for_each_run([&](Row first, std::size_t count) {
                    settle_rows(table, first, count, is_any_left);
                });
            }
        });
        for (const Table* table : storage.tables.having(id)) {
            const auto is_written = [&](std::size_t block) {
                return is_all_written ||
                       table->change_ticks().latest(id, Row{} + block * block_rows) > since;
            };
            const auto settle = [&](std::size_t block) {
                if (!is_written(block)) {
                    return;
                }
                const Row first = Row{} + block * block_rows;
                bool is_any_left = false;
                settle_rows(*table, first, table->rows_in_block(first), is_any_left);
            };

            const std::size_t blocks = divide_up(table->size(), block_rows);
            std::size_t written = 0;
            for (std::size_t block = 0; block < blocks; ++block) {
                written += is_written(block) ? 1U : 0U;
            }
            if (written > 1 && component.is_trivial()) {
                core.workers.parallel_for_nothrow(blocks, written * block_rows * component.size,
                                                  settle);
            } else {
                for (std::size_t block = 0; written > 0 && block < blocks; ++block) {
                    settle(block);
                }
            }
        }
    }
}

Serial References::adopt(const Core& core, const ProvisionalMap& theirs) const noexcept {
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
        const std::span<const ReferenceField> fields = (*core.registry)[id].references;
        for (const Table* table : core.storage().tables.having(id)) {
            rename_all(fields, table->data(id), table->size(), map);
        }
        core.storage().tables.for_each_page(id, [&](const Table& /*table*/, const Page& page) {
            page.for_each_run([&](std::byte* values, std::size_t count) {
                rename_all(fields, values, count, map);
            });
        });
    }
    for (const ComponentId id : relations_) {
        rename_all(core.storage().relations[index(id)], map);
    }
    for (const Resource& resource : resources_) {
        resource.rename(core.resources, map);
        if (any_changed && resource.channel != nullptr) {
            resource.channel->finish(core.resources.value(resource.id), true, false);
        }
    }
    return first;
}

} // namespace weft::detail

#include "io/hook_replay.hpp"

#include "io/values.hpp"

namespace weft::detail {
namespace {

bool copy_has(const StorageCopy& copy, Location at, ComponentId id) {
    const StorageCopy::TableCopy& table = copy.tables[index(at.table)];
    const auto column = std::ranges::find(table.toggled, id, &StorageCopy::ToggledCopy::id);
    if (column == table.toggled.end()) {
        return table.mask.has(id);
    }
    const Location start = RowBlock::start_for(at);
    const auto block = std::ranges::lower_bound(column->members, start, {}, &RowBlock::first);
    return block != column->members.end() && block->first == start &&
           has_bit(block->words.data(), index(at.row) % block_rows);
}

bool are_equal(const Component& type, std::byte* a, std::byte* b) {
    if (type.is_trivial() && std::memcmp(a, b, type.size) == 0) {
        return true;
    }
    // As files hold them, which leaves out padding.
    const auto encoded = [&](std::byte* value) {
        WriteContext context{HashedOrder::sorted};
        return encode_values(type, {value, 1}, context);
    };
    return type.codec.mode != StorageMode::unstated && encoded(a) == encoded(b);
}

} // namespace

HookReplay::HookReplay(Core& core, const Survivors& survivors, const StorageCopy* copy)
    : core_(&core) {
    const Observers& observers = core.observers;
    observers.followed_outside().for_each([&](ComponentId id) {
        OfComponent own{&(*core.registry)[id], {}, {}, {}, {}};
        const bool can_stay = !observers.followed_afresh_.has(id);
        core.storage().for_each_holder(id, [&](Entity entity) {
            const Location* const at = can_stay ? survivors.find(entity) : nullptr;
            const bool stays = at != nullptr && copy_has(*copy, *at, id);
            (stays ? own.kept : own.lost).push_back(entity);
            if (stays) {
                own.is_kept.resize(survivors.entries_then.size());
                own.is_kept[index(slot_of(entity))] = true;
            }
        });
        if (!own.kept.empty() && !observers.by_component_[index(id)].on_replace.empty()) {
            own.old_values.emplace(*own.component, own.kept.size());
        }
        if (!own.kept.empty() || !own.lost.empty()) {
            components_.push_back(std::move(own));
        }
    });
}

void HookReplay::run_on_remove() noexcept {
    Observers& observers = core_->observers;
    for (const OfComponent& own : components_) {
        for (const Entity entity : own.lost) {
            observers.run_confined(observers.by_component_[index(own.component->id)].on_remove,
                                   entity, nullptr, error_);
        }
    }
    for (OfComponent& own : components_) {
        if (own.old_values) {
            own.old_values->build([&](std::byte* place, std::size_t i) {
                own.component->move_one(place, core_->storage().find(own.kept[i], *own.component));
            });
        }
    }
}

void HookReplay::run_on_add() {
    Observers& observers = core_->observers;
    auto next = components_.begin();
    observers.followed_outside().for_each([&](ComponentId id) {
        const bool had_holders = next != components_.end() && next->component->id == id;
        const OfComponent* const own = had_holders ? &*next++ : nullptr;
        core_->storage().for_each_holder(id, [&](Entity entity) {
            if (const std::size_t slot = index(slot_of(entity));
                own == nullptr || slot >= own->is_kept.size() || !own->is_kept[slot]) {
                observers.run_confined(observers.by_component_[index(id)].on_add, entity, nullptr,
                                       error_);
            }
        });
    });
    for (const OfComponent& own : components_) {
        for (std::size_t i = 0; own.old_values && i < own.kept.size(); ++i) {
            std::byte* const old = own.old_values->at(i);
            bool is_same = false;
            error_.attempt([&] {
                is_same = are_equal(*own.component, old,
                                    core_->storage().find(own.kept[i], *own.component));
            });
            if (!is_same) {
                observers.run_confined(observers.by_component_[index(own.component->id)].on_replace,
                                       own.kept[i], old, error_);
            }
        }
    }
    error_.rethrow();
}

} // namespace weft::detail

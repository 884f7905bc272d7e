#include "change/local_values.hpp"

namespace weft::detail {

LocalValues::LocalValues(const Storage& storage, std::span<Table* const> tables,
                         const Survivors& survivors, TogglePlan& toggles, HookQueue& hooks)
    : storage_(&storage) {
    const Registry& registry = storage.tables.registry();
    registry.local().for_each([&](ComponentId id) {
        OfComponent& own = components_.emplace_back(OfComponent{&registry[id], {}, {}});
        storage.tables.for_each_table_with(id, [&](const Table& table) {
            table.for_each_run(id, [&](Row first, std::size_t count) {
                for (const Entity entity : std::span(&table.entity(first), count)) {
                    if (const Location* const to = survivors.find(entity)) {
                        own.kept.push_back({entity, *to, nullptr});
                    } else {
                        hooks.lose(entity, ComponentMask::of(id));
                    }
                }
            });
        });
    });

    // This adds pages, so it must come after the walk over them.
    for (auto& [component, kept, memory] : components_) {
        if (!kept.empty() && !component->is_tag()) {
            memory = Allocation(*std::pmr::new_delete_resource(), kept.size() * component->size,
                                component->alignment);
        }
        for (std::size_t i = 0; i < kept.size(); ++i) {
            kept[i].value = memory.data() + i * component->size;
            toggles.attach(*tables[index(kept[i].to.table)], *component, kept[i].to.row,
                           &kept[i].value);
        }
    }
}

void LocalValues::set_aside() noexcept {
    for (const auto& [component, kept, memory] : components_) {
        if (component->is_tag()) {
            continue;
        }
        for (const Kept& own : kept) {
            component->move_one(own.value, storage_->find(own.entity, *component));
        }
    }
}

} // namespace weft::detail

#include "change/local_values.hpp"

namespace weft::detail {

LocalValues::LocalValues(const Storage& storage, std::span<Table* const> tables,
                         const Survivors& survivors, TogglePlan& toggles, HookQueue& hooks)
    : storage_(&storage) {
    const Registry& registry = storage.tables.registry();
    registry.local().for_each([&](ComponentId id) {
        OfComponent& own = components_.emplace_back(OfComponent{&registry[id], {}, {}});
        storage.tables.for_each_page(id, [&](const Table& table, const Page& page) {
            page.members().for_each([&](Row row) {
                const Entity entity = table.entity(row);
                if (const Location* const to = survivors.find(entity)) {
                    own.kept.push_back({entity, *to, nullptr});
                } else {
                    hooks.lose(entity, ComponentMask::of(id));
                }
            });
        });
    });

    // Only now, since this adds pages.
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
        for (const Kept& own : std::span(kept).first(component->is_tag() ? 0 : kept.size())) {
            component->move_one(own.value, storage_->find(own.entity, *component));
        }
    }
}

} // namespace weft::detail

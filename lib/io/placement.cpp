#include "io/placement.hpp"

#include <map>

namespace weft::detail {

namespace {

void add_once(ComponentMask& mask, const Component& component) {
    if (mask.has(component.id)) {
        throw Error("it would give an entity two of " + component.name);
    }
    mask.add(component.id);
}

/// The components of each row of a table. Rows with the same ones share a mask.
struct RowMasks {
    RowMasks(const ComponentMask& common, std::size_t rows) : masks{common}, numbers(rows) {}

    void add(const Component& component, const Members& members) {
        std::map<std::uint32_t, std::uint32_t> successors;
        for (const std::uint32_t row : members) {
            const auto [successor, is_new] =
                successors.try_emplace(numbers[row], static_cast<std::uint32_t>(masks.size()));
            if (is_new) {
                ComponentMask mask = masks[numbers[row]];
                add_once(mask, component);
                masks.push_back(mask);
            }
            numbers[row] = successor->second;
        }
    }

    std::vector<ComponentMask> masks;
    std::vector<std::uint32_t> numbers; ///< By row.
};

} // namespace

Placement::Placement(Tables::Additions& tables, std::vector<std::size_t>& sizes,
                     const StoredTable& stored, std::span<const Members> toggled,
                     std::span<const TypeMapping> mappings)
    : rows_(stored.rows()) {
    const auto append = [&](Table& table, std::size_t count) {
        sizes.resize(std::max(sizes.size(), index(table.id()) + 1));
        std::size_t& size = sizes[index(table.id())];
        size += count;
        return Place{&table, static_cast<Row>(size - count)};
    };
    ComponentMask common;
    for (const StoredColumn& column : stored.columns) {
        for (const Component* target : mappings[column.type].targets()) {
            add_once(common, *target);
        }
    }

    // Two columns can be converted to one type, which is wrong only if they share a row.
    bool goes_row_by_row = false;
    ComponentMask seen = common;
    for (const StoredToggledColumn& column : stored.toggled) {
        for (const Component* target : mappings[column.type].targets()) {
            goes_row_by_row |= !target->is_toggled || seen.has(target->id);
            seen.add(target->id);
        }
    }
    if (!goes_row_by_row || rows_ == 0) {
        first_ = append(tables.table_for(common), rows_);
        return;
    }

    RowMasks rows(common, rows_);
    for (std::size_t i = 0; i < toggled.size(); ++i) {
        for (const Component* target : mappings[stored.toggled[i].type].targets()) {
            rows.add(*target, toggled[i]);
        }
    }
    std::vector<Table*> table_of(rows.masks.size());
    scattered_.reserve(rows_);
    for (const std::uint32_t number : rows.numbers) {
        if (table_of[number] == nullptr) {
            table_of[number] = &tables.table_for(rows.masks[number]);
        }
        scattered_.push_back(append(*table_of[number], 1));
    }
}

/// Calls `visit(Table&, Row)`, in the order of the stored rows.
template <class Visit>
void Placement::for_each_place(const Members* members, Visit visit) const {
    for (std::size_t i = 0; i < (members != nullptr ? members->size() : rows_); ++i) {
        const std::size_t row = members != nullptr ? (*members)[i] : i;
        const Place place =
            is_scattered() ? scattered_[row] : Place{first_.table, first_.row + row};
        visit(*place.table, place.row);
    }
}

void Placement::copy_handles(std::span<const Entity> handles) const {
    auto next = handles.begin();
    for_each_place(nullptr, [&](Table& table, Row row) { table.entities()[index(row)] = *next++; });
}

std::byte* Placement::find_array(const Component& component, const Members* members) const {
    return members == nullptr && !is_scattered() && !component.is_toggled
               ? first_.table->column(component).at(first_.row)
               : nullptr;
}

void Placement::reserve_pages(const Component& component, const Members* members) const {
    if (component.is_toggled) {
        for_each_place(
            members, [&](Table& table, Row row) { table.toggled_column(component).reserve(row); });
    }
}

void Placement::move_in(const Component& component, const Members* members,
                        Values* values) const noexcept {
    if (std::byte* const array = find_array(component, members)) {
        if (values != nullptr) {
            values->move_to(array);
        }
        return;
    }
    for_each_place(members, [&](Table& table, Row row) {
        if (component.is_toggled) {
            table.toggled().page(component.id, row)->insert(row);
        }
        if (values != nullptr) {
            values->move_next_to(table.place(component, row), 1);
        }
    });
}

} // namespace weft::detail

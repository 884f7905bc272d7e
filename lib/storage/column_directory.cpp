#include "storage/column_directory.hpp"

#include "storage/table.hpp"

namespace weft::detail {

namespace {

/// The matrix with longer rows.
template <class T>
std::vector<T> widened(const std::vector<T>& matrix, std::size_t old_length, std::size_t length) {
    std::vector<T> wider(matrix.size() / old_length * length);
    for (std::size_t row = 0; row < matrix.size() / old_length; ++row) {
        std::copy_n(&matrix[row * old_length], old_length, &wider[row * length]);
    }
    return wider;
}

} // namespace

ColumnDirectory::ColumnDirectory(const Registry& registry, Directory& directory)
    : registry_(&registry), values_(registry.size()),
      toggled_(
          static_cast<std::size_t>(std::ranges::count_if(registry.all(), &Component::is_toggled))),
      by_id_(registry.size()),
      by_type_(registry.type_index().entries,
               registry.type_index().entries + registry.type_index().mask + 1) {
    directory.columns = by_id_.data();
    publish();
}

void ColumnDirectory::publish() noexcept {
    std::size_t toggled = 0;
    for (const Component& component : registry_->all()) {
        by_id_[index(component.id)] = {
            values_.data() + index(component.id) * row_length_ + 1,
            component.is_toggled ? toggled_.data() + toggled++ * row_length_ + 1 : nullptr};
    }
    for (TypeIndex::Entry& entry : by_type_) {
        if (entry.type != nullptr) {
            entry.columns = by_id_[index(entry.id)];
        }
    }
}

void ColumnDirectory::reserve(std::size_t tables) {
    if (tables >= row_length_) {
        const std::size_t length = std::max(tables + 1, row_length_ + row_length_ / 16);
        std::vector<std::byte*> values = widened(values_, row_length_, length);
        toggled_ = widened(toggled_, row_length_, length);
        values_ = std::move(values);
        row_length_ = length;
        publish();
    }
}

void ColumnDirectory::add(const Table& table) noexcept {
    for (const Component& component : registry_->all()) {
        values_[index(component.id) * row_length_ + 1 + index(table.id())] =
            table.mask().has(component.id) ? component.tag : nullptr;
    }
    update(table);
}

void ColumnDirectory::update(const Table& table) noexcept {
    const std::size_t place = 1 + index(table.id());
    for (const auto& [component, data] : table.columns()) {
        values_[index(component->id) * row_length_ + place] = data;
    }
    registry_->toggled().for_each([&, row = std::size_t{0}](ComponentId id) mutable {
        toggled_[row++ * row_length_ + place] = table.toggled().entry(id);
    });
}

void ColumnDirectory::swap(ColumnDirectory& other) noexcept {
    std::swap(row_length_, other.row_length_);
    values_.swap(other.values_);
    toggled_.swap(other.toggled_);
    publish();
    other.publish();
}

} // namespace weft::detail

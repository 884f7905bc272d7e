#include "storage/tables.hpp"

#include "support/buffer.hpp"

namespace weft::detail {

Tables::Tables(const Registry& registry, std::pmr::memory_resource& memory, Directory& directory)
    : registry_(&registry), memory_(&memory), directory_(&directory),
      by_component_(registry.size()) {}

std::span<Table* const> Tables::candidates(const ComponentMask& with) const {
    const std::vector<Table*>* shortest = &all_;
    with.for_each(
        [&](ComponentId id) {
            if (by_component_[index(id)].size() < shortest->size()) {
                shortest = &by_component_[index(id)];
            }
        },
        type_count());
    return *shortest;
}

Table& Tables::find_or_add(const ComponentMask& mask) {
    if (const auto found = by_mask_.find(mask); found != by_mask_.end()) {
        return *found->second;
    }
    reserve_more(all_, 1);
    reserve_more(data_, 1);
    directory_->columns = data_.data();
    mask.for_each([&](ComponentId id) { reserve_more(by_component_[index(id)], 1); });
    auto owner = std::make_unique<Table>(static_cast<TableId>(size()), mask, *registry_, *memory_);
    Table* const table = by_mask_.emplace(mask, std::move(owner)).first->second.get();

    all_.push_back(table);
    data_.push_back(table->all_data());
    mask.for_each([&](ComponentId id) { by_component_[index(id)].push_back(table); });
    return *table;
}

void Tables::drop_last() noexcept {
    const ComponentMask mask = all_.back()->mask();
    all_.pop_back();
    data_.pop_back();
    mask.for_each([&](ComponentId id) { by_component_[index(id)].pop_back(); });
    by_mask_.erase(mask);
}

void Tables::drop_empty() noexcept {
    const auto drop_from = [](std::vector<Table*>& list) {
        std::erase_if(list, [](const Table* table) { return table->size() == 0; });
        try_shrink(list);
    };
    drop_from(all_);
    std::for_each(by_component_.begin(), by_component_.end(), drop_from);
    std::erase_if(by_mask_, [](const auto& entry) { return entry.second->size() == 0; });
    try {
        by_mask_.rehash(0);
    } catch (const std::bad_alloc&) { // The larger bucket array serves as well.
    }
    for (std::size_t i = 0; i < size(); ++i) {
        all_[i]->set_id(static_cast<TableId>(i));
        data_[i] = all_[i]->all_data();
    }
    data_.resize(size());
    try_shrink(data_);
    directory_->columns = data_.data();
}

void Tables::empty_and_keep(std::span<Table* const> kept) noexcept {
    for (Table* table : all_) {
        table->clear();
    }
    if (std::ranges::equal(kept, all_)) {
        return;
    }
    for (Table* table : all_) {
        table->set_id(TableId::none);
    }
    all_.assign(kept.begin(), kept.end());
    data_.resize(size());
    for (std::vector<Table*>& list : by_component_) {
        list.clear();
    }
    for (std::size_t i = 0; i < size(); ++i) {
        all_[i]->set_id(static_cast<TableId>(i));
        data_[i] = all_[i]->all_data();
        all_[i]->mask().for_each(
            [&](ComponentId id) { by_component_[index(id)].push_back(all_[i]); });
    }
    std::erase_if(by_mask_, [](const auto& entry) { return entry.second->id() == TableId::none; });
}

void Tables::swap(Tables& other) noexcept {
    all_.swap(other.all_);
    data_.swap(other.data_);
    by_component_.swap(other.by_component_);
    by_mask_.swap(other.by_mask_);
    std::swap(directory_->columns, other.directory_->columns);
}

void Tables::clear() noexcept {
    for (const Table* table : all_) {
        by_mask_.erase(by_mask_.find(table->mask()));
    }
    all_.clear();
    data_.clear();
    for (std::vector<Table*>& list : by_component_) {
        list.clear();
    }
}

std::size_t Tables::bytes() const {
    std::size_t total = 0;
    for (const Table* table : all_) {
        total += table->bytes();
    }
    return total;
}

} // namespace weft::detail

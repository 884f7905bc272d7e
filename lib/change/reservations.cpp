#include "change/reservations.hpp"

#include "change/write_key.hpp"

namespace weft::detail {

Reservations::Reservations(Core& core)
    : core_(&core), spares_to_release_(core.pool.get()),
      arena_(first_bytes_.data(), first_bytes_.size(), core.pool.get()),
      new_tables_(writable_storage(core).tables) {
    if (core.registry->has_toggled()) {
        toggles.emplace(writable_storage(core), core.workers, *core.pool);
    }
}

Reservations::~Reservations() {
    const bool has_pages = toggles.has_value();
    toggles.reset(); // It frees the pages that were made in vain, so that the tables can shrink.
    for (const auto& [table, capacity] : old_capacities_) {
        table->give_back(capacity);
    }
    if (has_pages && spares_to_release_ != nullptr) {
        core_->storage().tables.memory().pages.release_spares();
    }
}

Table& Reservations::table_for(const ComponentMask& mask) {
    if (latest_table_ == nullptr || latest_table_->mask() != mask) {
        latest_table_ = &new_tables_.table_for(mask);
    }
    return *latest_table_;
}

void Reservations::reserve_rows(Table& table, std::size_t rows) {
    if (rows > table.capacity()) {
        old_capacities_.emplace_back(&table, table.capacity());
        table.reserve_more(rows - table.size(), core_->parallel_copy());
    }
}

void Reservations::keep() noexcept {
    old_capacities_.clear();
    if (!new_tables_.any()) {
        static_cast<void>(spares_to_release_.release());
    }
    new_tables_.keep();
}

} // namespace weft::detail

#pragma once

#include "storage/entity_index.hpp"
#include "storage/table.hpp"
#include "world/observers.hpp"

#include <weft/id_set.hpp>

namespace weft::detail {

/// Creates entities of one table at once, for a structural call. The constructor makes room, the
/// caller builds the values there, and `finish` brings them to life. Until then nothing shows.
class Spawning {
public:
    Spawning(Core& core, const ComponentMask& mask, std::size_t count);
    Spawning(const Spawning&) = delete;
    Spawning& operator=(const Spawning&) = delete;
    ~Spawning() {
        if (table_->size() <= old_capacity_) {
            table_->give_back(old_capacity_);
        }
    }

    /// The new rows start at its `end()`.
    [[nodiscard]] const Table& table() const { return *table_; }

    /// The entities that `finish` is going to create.
    [[nodiscard]] Entity first_entity() const;
    [[nodiscard]] IdSet entities() const;

    /// Throws only what a hook throws.
    void finish();

private:
    Core* core_;
    std::size_t count_;
    Tables::Transaction new_tables_;
    Table* table_;
    std::size_t old_capacity_;
    EntityIndex::Reservation provisional_map_;
    HookQueue hooks_;
};

} // namespace weft::detail

#pragma once

#include "storage/storage.hpp"

#include <vector>

namespace weft::detail {

/// A copy of a world's rows and entity index, as bytes.
struct StorageCopy {
    struct ToggledCopy {
        ComponentId id{};
        std::vector<RowBlock> members;
        std::vector<Tick> change_ticks; ///< For each of those.
        Buffer<std::byte> values;       ///< Of the members alone, if their bytes were copied.
    };
    struct TableCopy {
        ComponentMask mask;
        Buffer<Entity> handles;
        std::vector<Buffer<std::byte>> columns; ///< Each is empty unless its bytes were copied.
        std::vector<Tick> change_ticks;
        std::vector<ToggledCopy> toggled;
    };

    std::vector<TableCopy> tables;
    EntityIndex::Slots slots;
    ComponentMask records_writes; ///< The components that the change ticks are for.
    Tick clock{};
    EntityTicks entity_ticks;
};

} // namespace weft::detail

#pragma once

#include "storage/table.hpp"

#include <array>

namespace weft::detail {

/// A cache of where rows go: the table that a table leads to when the components of a shape are
/// added or taken away. Its size is fixed, so a table costs nothing for it, and a miss costs the
/// hash of a mask.
class TableEdges {
public:
    enum class Change : bool { lose, gain };

    /// Finds the table, or adds it. A null `from` has no components. Throws Error if a type is not
    /// registered.
    Table& follow(Tables::Additions& tables, const Table* from, Change change, const Shape& shape) {
        const Key key{from, &shape, shape.fingerprint + index(change), tables.version()};
        const std::size_t hash = hash_address(from) + (key.fingerprint ^ key.fingerprint >> 32);
        Edge& edge = edges_[hash % edges_.size()];
        return edge.key == key ? *edge.to : fill(edge, key, tables, change);
    }

private:
    struct Key {
        const Table* from;
        const Shape* shape; ///< It may have been unloaded, so is only compared.
        std::uint64_t fingerprint;
        std::uint64_t tables_version;

        friend bool operator==(const Key&, const Key&) = default;
    };
    struct Edge {
        Key key;
        Table* to;
    };

    [[gnu::noinline]] static Table& fill(Edge& edge, Key key, Tables::Additions& tables,
                                         Change change) {
        const ComponentMask had = key.from != nullptr ? key.from->mask() : ComponentMask{};
        const ComponentMask changed = tables.registry().mask_of(key.shape->types);
        Table& to = tables.table_for(change == Change::gain ? had | changed : had - changed);
        key.tables_version = tables.version();
        edge = {key, &to};
        return to;
    }

    std::array<Edge, 128> edges_{};
};

} // namespace weft::detail

#pragma once

#include <weft/detail/compiler.hpp>

#include "storage/table.hpp"

#include <array>

namespace weft::detail {

/// A cache of where rows go: the table that a table leads to when the components of a shape are
/// added or taken away. Its size is fixed, so a table costs nothing for it, and a miss costs the
/// hash of a mask.
class TableEdges {
public:
    enum class Change : bool { lose, gain };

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
        std::array<ComponentId, 12> ids; ///< Of the shape's first types.
        bool has_toggled;                ///< Whether the shape has.
    };

    /// Finds the table, or adds it. A null `from` has no components. Throws Error if a type is not
    /// registered.
    Table& follow(Tables::Additions& tables, const Table* from, Change change, const Shape& shape) {
        const Key key{from, &shape, shape.fingerprint + index(change), tables.version()};
        Edge& edge = edges_[place_of(key)];
        return edge.key == key ? *edge.to : fill(edge, key, tables, change);
    }

    /// For a new entity. Null unless it is in the cache, with the ids of all its types, and none is
    /// toggled.
    [[nodiscard]] const Edge* find_for_new(const Tables& tables, const Shape& shape) const {
        const Key key{nullptr, &shape, shape.fingerprint + index(Change::gain), tables.version()};
        const Edge& edge = edges_[place_of(key)];
        return edge.key == key && shape.types.size() <= edge.ids.size() && !edge.has_toggled
                   ? &edge
                   : nullptr;
    }

private:
    [[nodiscard]] std::size_t place_of(const Key& key) const {
        return (hash_address(key.from) + (key.fingerprint ^ key.fingerprint >> 32)) % edges_.size();
    }

    WEFT_NOINLINE static Table& fill(Edge& edge, Key key, Tables::Additions& tables,
                                     Change change) {
        const ComponentTypes types = key.shape->types;
        const ComponentMask had = key.from != nullptr ? key.from->mask() : ComponentMask{};
        const ComponentMask changed = tables.registry().mask_of(types);
        Table& to = tables.table_for(change == Change::gain ? had | changed : had - changed);
        key.tables_version = tables.version();
        edge = {key, &to, {}, changed.intersects(tables.registry().toggled())};
        for (std::size_t i = 0; i < std::min(types.size(), edge.ids.size()); ++i) {
            edge.ids[i] = tables.registry().id_of(*types[i]);
        }
        return to;
    }

    std::array<Edge, 128> edges_{};
};

} // namespace weft::detail

#pragma once

#include "world/core.hpp"

namespace test {

// Outside a transaction, the compiler refuses to change a world's structure.
template <class Core>
concept reaches_storage = requires(Core& core) { core.storage_; } ||
                          requires(Core& core) { core.storage().tables.clear(); };
template <class Table>
concept sets_size = requires(Table& table) { table.set_size(0); };
template <class Index>
concept places = requires(Index& index) { index.place({}, {}); };
static_assert(!reaches_storage<weft::detail::Core> && !sets_size<weft::detail::Table> &&
              !places<weft::detail::EntityIndex>);

/// For tests that lower a world's limits or corrupt it. Others can only read it.
inline weft::detail::EntityIndex& index_of(weft::World& world) {
    return const_cast<weft::detail::EntityIndex&>(weft::detail::Core::of(world).storage().entities);
}

} // namespace test

#pragma once

#include "world/core.hpp"

namespace test {

// Outside a transaction, the compiler refuses to change a world's structure.
template <class Core>
concept reaches_storage = requires(Core& core) { core.storage_; } ||
                          requires(Core& core) { core.storage().tables.clear(); };
template <class Core>
concept sets_size = requires(Core& core) { core.storage().tables[{}].set_size(0); } ||
                    requires(Core& core) { core.storage().tables.all()[0]->set_size(0); };
template <class Core>
concept places = requires(Core& core) { core.storage().entities.place({}, {}); };
template <class Key>
concept can_be_made = requires { Key{}; };
static_assert(!reaches_storage<weft::detail::Core> && !sets_size<weft::detail::Core> &&
              !places<weft::detail::Core> && !can_be_made<weft::detail::WriteKey>);

/// For tests that lower a world's limits or corrupt it. Others can only read it.
inline weft::detail::EntityIndex& index_of(weft::World& world) {
    return const_cast<weft::detail::EntityIndex&>(weft::detail::Core::of(world).storage().entities);
}

} // namespace test

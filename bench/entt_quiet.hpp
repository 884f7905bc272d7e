#pragma once

#include <entt/entity/registry.hpp>

#include <cstdint>

namespace bench {

/// Its storage has no signals, which cost time even when nobody listens. Groups need them.
enum class QuietEntity : std::uint32_t {};

} // namespace bench

template <class Type>
struct entt::storage_type<Type, bench::QuietEntity> {
    using type = entt::basic_storage<Type, bench::QuietEntity>;
};

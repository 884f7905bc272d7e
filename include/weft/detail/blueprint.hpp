#pragma once

#include <weft/detail/component_type.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

struct Registration {
    const ComponentType* type;
    std::optional<std::string> name;
};

/// What a Builder has been told.
struct Blueprint {
    std::vector<Registration> components;
    std::vector<const ComponentType*> manual_cleanup;
    std::optional<int> threads;
    std::optional<std::uint64_t> shake_seed;
};

} // namespace weft::detail

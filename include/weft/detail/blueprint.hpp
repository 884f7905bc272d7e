#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/detail/hook.hpp>
#include <weft/detail/reference_field.hpp>
#include <weft/detail/resource_source.hpp>

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

struct Registration {
    const ComponentType* type;
    std::optional<std::string> name;
    Codec codec;
};

/// What a Builder has been told.
struct Blueprint {
    std::vector<Registration> components;
    std::vector<const ComponentType*> manual_cleanup;
    std::vector<const ComponentType*> tracked;
    std::vector<ReferenceField> references;
    std::vector<ResourceSource> resources;
    std::vector<Hook> on_add;
    std::vector<Hook> on_remove;
    std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
    std::optional<int> threads;
    std::optional<std::uint64_t> shake_seed;
};

} // namespace weft::detail

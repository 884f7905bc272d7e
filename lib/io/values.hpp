#pragma once

// The values of a type that is not just bytes, on their way out of a world or into one.

#include "storage/table.hpp"

#include <span>

namespace weft::detail {

/// Whether a snapshot copies its bytes, whatever a file would do.
inline bool is_copied(const Component& type) {
    return type.codec.is_trivial && type.codec.mode != StorageMode::transient;
}

inline bool is_serialized_in_snapshots(const Component& type) {
    return !is_copied(type) && type.codec.mode == StorageMode::serialized;
}

/// Throws Error unless the type says how it is stored.
void require_stated(const Registry& registry, const Component& type, const char* call);

/// In the form of a serialized section: the length of each value, and then the values.
void serialize_values(const Codec& codec, std::span<std::byte* const> values, Bytes& out);
void serialize_values(const Codec& codec, std::byte* first, std::size_t count, Bytes& out);

/// Copies one plain value, with zeros for its padding.
inline void copy_value(std::byte* to, const std::byte* from, std::size_t size,
                       const ValueMask& mask) {
    if (mask.empty()) {
        copy_small(to, from, size);
    } else {
        copy_masked(to, from, mask);
    }
}

/// Consecutive values, as the section of a type that is kept in that way.
Bytes encode_values(const Component& type, StorageMode mode, std::byte* first, std::size_t count);

/// Scattered values, as the section of their type.
Bytes encode_values(const Component& type, std::span<std::byte* const> values);

/// A serialized section, taken apart. Throws Error if its lengths do not add up.
struct SerializedSection {
    SerializedSection(std::span<const std::byte> section, std::size_t count);

    std::vector<std::uint64_t> lengths;
    std::span<const std::byte> values;
};

/// The values of a section. Those of a transient type are default-built.
Values decode_values(const ComponentType& type, const Codec& codec, std::size_t count,
                     std::span<const std::byte> section);

/// A resource's own description cannot move or destroy it.
inline const ComponentType& movable_type(const Component& resource) {
    return resource.codec.type != nullptr ? *resource.codec.type : resource;
}

} // namespace weft::detail

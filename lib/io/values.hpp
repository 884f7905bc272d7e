#pragma once

// The values of one type, on their way into a section or out of one.

#include "io/value_reader.hpp"
#include "storage/table.hpp"

#include <span>

namespace weft::detail {

/// Whether a snapshot copies its bytes, whatever a file would do.
inline bool is_copied(const Component& type) {
    return type.codec.is_trivial && type.codec.mode != StorageMode::transient;
}

/// Whether a snapshot holds it as a file would.
inline bool is_encoded_in_snapshots(const Component& type) {
    return !is_copied(type) && type.has_stored_values();
}

/// Throws Error, which says what to do, unless Weft knows how to store the type.
void require_storable(const Registry& registry, const Component& type, const char* call);

/// Values that lie one after another, or anywhere.
class ValueList {
public:
    ValueList(std::byte* first, std::size_t count) : first_(first), count_(count) {}
    ValueList(const std::vector<std::byte*>& scattered)
        : scattered_(scattered.data()), count_(scattered.size()) {}

    [[nodiscard]] std::size_t size() const { return count_; }
    [[nodiscard]] std::byte* at(std::size_t i, std::size_t value_size) const {
        return scattered_ != nullptr ? scattered_[i] : first_ + i * value_size;
    }

private:
    std::byte* first_ = nullptr;
    std::byte* const* scattered_ = nullptr;
    std::size_t count_;
};

/// Makes `section` that of these values, in the memory that it has.
void encode_values(const Component& type, ValueList values, WriteContext& context, Bytes& section);

inline Bytes encode_values(const Component& type, ValueList values, WriteContext& context) {
    Bytes section;
    encode_values(type, values, context, section);
    return section;
}

/// In a copy of plain values: puts the real handles in the place of committed provisional ones.
void use_real_handles(const Component& type, std::byte* copies, std::size_t count,
                      const WriteContext& context);

/// A serialized section, taken apart. Throws Error if its lengths do not add up.
struct SerializedSection {
    SerializedSection(std::span<const std::byte> section, std::size_t count);

    std::vector<std::uint64_t> lengths;
    std::span<const std::byte> values;
};

/// Makes the values of a C++ type from sections that were stored in one way.
struct Decoder {
    /// For what `encode_values` makes of that type.
    explicit Decoder(const Component& target) : Decoder(target, target.codec.mode) {}
    /// `plain` copies the bytes. `tag` and `transient` give default-built values.
    Decoder(const Component& target, StorageMode way);

    /// Throws Error, with no prefix, if the bytes do not fit.
    [[nodiscard]] Values decode(std::span<const std::byte> section, std::size_t count,
                                ReadContext& context) const;

    const Component* type;
    StorageMode mode;
    std::shared_ptr<const ValueReader> reader; ///< Null unless the mode is `memberwise`.
};

} // namespace weft::detail

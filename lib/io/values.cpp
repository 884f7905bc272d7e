#include "io/values.hpp"

#include "storage/type_name.hpp"

#include <weft/error.hpp>

#include <utility>

namespace weft::detail {

void require_stated(const Component& type, bool is_resource, const char* call) {
    if (type.codec.keeping == Keeping::unstated) {
        throw Error(std::string("weft: ") + call + " does not know how to store " + type.name +
                    "; register it as " + (is_resource ? "resource<" : "with<") + type_name(type) +
                    ">(\"a name\", how), where how is " +
                    (type.codec.is_trivial ? "weft::plain, " : "") +
                    "weft::serialized or weft::transient");
    }
}

void serialize_values(const Codec& codec, std::span<std::byte* const> values, Bytes& out) {
    std::vector<std::uint64_t> lengths(values.size());
    out.resize(values.size() * sizeof(std::uint64_t));
    codec.write(values, lengths.data(), out);
    std::ranges::copy(std::as_bytes(std::span(lengths)), out.begin());
}

void serialize_values(const Codec& codec, std::byte* first, std::size_t count, Bytes& out) {
    std::vector<std::byte*> values(count);
    for (std::size_t i = 0; i < count; ++i) {
        values[i] = first + i * codec.type->size;
    }
    serialize_values(codec, values, out);
}

SerializedSection::SerializedSection(std::span<const std::byte> section, std::size_t count) {
    bool fits = count <= section.size() / sizeof(std::uint64_t);
    if (fits) {
        lengths.resize(count);
        const std::span<std::byte> raw = std::as_writable_bytes(std::span(lengths));
        std::ranges::copy(section.first(raw.size()), raw.begin());
        values = section.subspan(raw.size());
    }
    std::uint64_t left = values.size();
    for (const std::uint64_t length : lengths) {
        fits &= length <= left;
        left -= length;
    }
    if (!fits || left != 0) {
        throw Error("the lengths of its values do not add up");
    }
}

Values::Values(const ComponentType& type, std::size_t count)
    : type_{type, {}, false, {}, {}, {}},
      memory_(*std::pmr::new_delete_resource(), std::max<std::size_t>(count * type.size, 1),
              type.alignment),
      count_(count) {}

Values::Values(Values&& other) noexcept
    : type_(std::move(other.type_)), memory_(std::move(other.memory_)), count_(other.count_),
      built_(std::exchange(other.built_, 0)) {}

Values::~Values() {
    type_.drop(memory_.data(), built_);
}

Values Values::decode(const ComponentType& type, const Codec& codec, std::size_t count,
                      std::span<const std::byte> section) {
    const bool is_serialized = codec.keeping == Keeping::serialized;
    const SerializedSection stored(section, is_serialized ? count : 0);
    Values values(type, count);
    values.build([&](std::byte* place, std::size_t /*i*/) { codec.construct(place); });
    if (is_serialized) {
        codec.read(values.at(0), stored.lengths, stored.values);
    }
    return values;
}

void Values::move_to(std::byte* place) noexcept {
    if (built_ = 0; count_ > 0) {
        type_.relocate(place, at(0), count_);
    }
}

void Values::replace(std::byte* old) noexcept {
    type_.drop(old);
    move_to(old);
}

} // namespace weft::detail

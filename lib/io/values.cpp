#include "io/values.hpp"

#include <weft/error.hpp>

namespace weft::detail {

void require_stated(const Registry& registry, const Component& type, const char* call) {
    if (type.codec.mode == StorageMode::unstated) {
        throw Error(std::string("weft: ") + call + " does not know how to store " + type.name +
                    "; register it as " + registry.builder_call() + "<" + type_name(type) +
                    ">(\"a name\", how), where how is " +
                    (type.codec.is_trivial ? "weft::plain, " : "") +
                    "weft::serialized or weft::transient" +
                    (registry.builder_call() == std::string_view("resource")
                         ? "; if it has a value, that comes before the name"
                         : ""));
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

Bytes encode_values(const Component& type, StorageMode mode, std::byte* first, std::size_t count) {
    Bytes bytes;
    if (mode == StorageMode::serialized) {
        serialize_values(type.codec, first, count, bytes);
    } else if (mode == StorageMode::plain) {
        bytes.resize(count * type.size);
        for (std::size_t at = 0; at < bytes.size(); at += type.size) {
            copy_value(&bytes[at], first + at, type.size, type.value_mask);
        }
    }
    return bytes;
}

Bytes encode_values(const Component& type, std::span<std::byte* const> values) {
    Bytes bytes;
    if (type.codec.mode == StorageMode::serialized) {
        serialize_values(type.codec, values, bytes);
    } else if (type.codec.mode == StorageMode::plain) {
        bytes.resize(values.size() * type.size);
        for (std::size_t i = 0; i < values.size(); ++i) {
            copy_value(&bytes[i * type.size], values[i], type.size, type.value_mask);
        }
    }
    return bytes;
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

Values decode_values(const ComponentType& type, const Codec& codec, std::size_t count,
                     std::span<const std::byte> section) {
    const auto default_built = [&] {
        Values values(type, count);
        values.build([&](std::byte* place, std::size_t /*i*/) { codec.construct(place); });
        return values;
    };
    if (codec.mode == StorageMode::transient) {
        return default_built();
    }
    if (codec.mode != StorageMode::serialized) {
        if (section.size() != count * type.size) {
            throw Error("its values have the wrong length");
        }
        Values values(type, count);
        std::ranges::copy(section, values.at(0));
        return values;
    }
    const SerializedSection stored(section, count);
    if (Values values = default_built();
        codec.read(values.at(0), stored.lengths, stored.values, Deferments::per_value)) {
        return values;
    }
    Values values = default_built();
    codec.read(values.at(0), stored.lengths, stored.values, Deferments::cumulative);
    return values;
}

} // namespace weft::detail

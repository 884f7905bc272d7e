#pragma once

// Archives for cereal. Unlike its own, they need no stream, and they check each size against the
// bytes that are left before a container allocates for it.

#include <weft/detail/codec.hpp>
#include <weft/error.hpp>

#include <cereal/cereal.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <algorithm>
#include <cstring>

namespace weft::detail {

/// A longer container must take at least a byte for each element, or no reader could trust its
/// size.
inline constexpr std::uint64_t most_empty_elements = 4096;

class OutputArchive : public cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision> {
public:
    explicit OutputArchive(Bytes& out)
        : cereal::OutputArchive<OutputArchive, cereal::AllowEmptyClassElision>(this), out_(&out) {}

    void put(const void* data, std::size_t size) {
        const auto* const bytes = static_cast<const std::byte*>(data);
        out_->insert(out_->end(), bytes, bytes + size);
    }

    void promise(std::uint64_t size) { promised_ = std::max(promised_, out_->size() + size); }

    /// At the end of a value.
    void check_promises() const {
        if (out_->size() < promised_) {
            throw Error("weft: a serialized container has more than 4,096 elements that write no "
                        "bytes, and could not be read back; serialize their number instead");
        }
    }

private:
    Bytes* out_;
    std::uint64_t promised_ = 0;
};

class InputArchive : public cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision> {
public:
    InputArchive() : cereal::InputArchive<InputArchive, cereal::AllowEmptyClassElision>(this) {}

    void require(std::uint64_t size) const {
        if (size > rest.size()) {
            throw Error("a value is shorter than its serialize function expects");
        }
    }

    void take(void* data, std::size_t size) {
        require(size);
        if (size > 0) {
            std::memcpy(data, rest.data(), size);
            rest = rest.subspan(size);
        }
    }

    std::span<const std::byte> rest; ///< Of the value that is being read.
};

template <class T>
    requires std::is_arithmetic_v<T>
void save(OutputArchive& archive, const T& value) {
    static_assert(!std::is_same_v<T, long double>, "weft: a long double has no portable form");
    archive.put(&value, sizeof value);
}

template <class T>
    requires std::is_arithmetic_v<T>
void load(InputArchive& archive, T& value) {
    std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T> stored{};
    archive.take(&stored, sizeof stored);
    value = static_cast<T>(stored);
}

template <class T>
void save(OutputArchive& archive, const cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class T>
void load(InputArchive& archive, cereal::NameValuePair<T>& named) {
    archive(named.value);
}

template <class T>
void save(OutputArchive& archive, const cereal::SizeTag<T>& tag) {
    const auto size = static_cast<std::uint64_t>(tag.size);
    archive(size);
    archive.promise(size > most_empty_elements ? size : 0);
}

template <class T>
void load(InputArchive& archive, cereal::SizeTag<T>& tag) {
    std::uint64_t size = 0;
    archive(size);
    archive.require(size > most_empty_elements ? size : 0);
    tag.size = size;
}

template <class T>
void save(OutputArchive& archive, const cereal::BinaryData<T>& block) {
    archive.put(block.data, block.size);
}

template <class T>
void load(InputArchive& archive, cereal::BinaryData<T>& block) {
    archive.take(block.data, block.size);
}

struct Serialized {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        Codec codec = default_building_codec<T>(Keeping::serialized);
        codec.write = [](std::span<std::byte* const> values, std::uint64_t* lengths, Bytes& out) {
            OutputArchive archive(out);
            for (std::byte* const value : values) {
                const std::size_t before = out.size();
                archive(*typed<const T>(value));
                archive.check_promises();
                *lengths++ = out.size() - before;
            }
        };
        codec.read = [](std::byte* values, std::span<const std::uint64_t> lengths,
                        std::span<const std::byte> in) {
            InputArchive archive;
            for (T* value = typed<T>(values); const std::uint64_t length : lengths) {
                archive.rest = in.first(length);
                in = in.subspan(length);
                archive(*value++);
                if (!archive.rest.empty()) {
                    throw Error("a value is longer than its serialize function expects");
                }
            }
        };
        return codec;
    }
};

} // namespace weft::detail

CEREAL_REGISTER_ARCHIVE(weft::detail::OutputArchive)
CEREAL_REGISTER_ARCHIVE(weft::detail::InputArchive)
CEREAL_SETUP_ARCHIVE_TRAITS(weft::detail::InputArchive, weft::detail::OutputArchive)

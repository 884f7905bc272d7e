#pragma once

#include <weft/io/serialized.hpp>

#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace weft::detail {

/// Values on their way between ranks: their bytes if those will do, and otherwise through cereal.
template <class T>
struct Wire {
    static_assert(!std::is_pointer_v<T> && !std::ranges::enable_borrowed_range<T>,
                  "weft: an address means nothing on another rank; send a std::string or a "
                  "std::vector, not a pointer or a view");

    static constexpr bool is_plain = std::is_trivially_copyable_v<T>;

    /// The same on two ranks only if they mean the same type.
    static std::string name() {
        return typeid(T).name() + (" of " + std::to_string(sizeof(T)) + " bytes");
    }

    static void put(const T& value, Bytes& out) {
        if constexpr (is_plain) {
            out.insert(out.end(), bytes_of(value), bytes_of(value) + sizeof(T));
        } else {
            OutputArchive archive(out);
            write_value(archive, value);
        }
    }

    /// Takes one value off the front.
    static T take(std::span<const std::byte>& in) {
        InputArchive archive;
        archive.rest = in;
        T value = read(archive);
        in = archive.rest;
        return value;
    }

private:
    static T read(InputArchive& archive) {
        if constexpr (is_plain) {
            alignas(T) std::array<std::byte, sizeof(T)> bytes;
            archive.take(bytes.data(), bytes.size());
            return *typed<T>(bytes.data());
        } else {
            T value{};
            read_value(archive, value);
            return value;
        }
    }
};

} // namespace weft::detail

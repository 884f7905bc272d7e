#pragma once

#include <weft/detail/io/memberwise.hpp>
#include <weft/io/serialized.hpp>

#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace weft::detail {

struct IsContainer {
    template <class T>
    static constexpr bool value = kind_of<T> >= Kind::text;
};

/// A class of the user's whose `serialize` function says what is to be sent.
template <class T>
concept SerializesItself = !std::is_trivially_copyable_v<T> && !is_in_std<T> &&
                           cereal::traits::is_output_serializable<T, OutputArchive>::value;

/// Values on their way between ranks: member by member if Weft knows those, or else as their bytes
/// if those will do, or else through cereal.
template <class T>
struct Wire {
    static_assert(!holds_any<IsAddress, T>() && !std::ranges::enable_borrowed_range<T>,
                  "weft: an address means nothing on another rank; send a std::string or a "
                  "std::vector, not a pointer or a view");

    static constexpr bool is_memberwise =
        is_known<T> && std::is_default_constructible_v<T> && !SerializesItself<T> &&
        (!std::is_trivially_copyable_v<T> || holds_any<IsContainer, T>());
    static constexpr bool is_plain = std::is_trivially_copyable_v<T> && !is_memberwise;

    /// The same on two ranks only if they mean the same type.
    static std::string name() {
        return typeid(T).name() + (" of " + std::to_string(sizeof(T)) + " bytes");
    }

    static void put(const T& value, Bytes& out, HashedOrder order = HashedOrder::exact) {
        if constexpr (is_memberwise) {
            memberwise().write(bytes_of(value), out, order);
        } else if constexpr (is_plain) {
            out.insert(out.end(), bytes_of(value), bytes_of(value) + sizeof(T));
        } else {
            WriteContext context{order};
            OutputArchive archive(out, context);
            write_value(archive, value);
        }
    }

    /// Takes one value off the front.
    static T take(std::span<const std::byte>& in) {
        if constexpr (is_memberwise) {
            T value{};
            memberwise().read(in, bytes_of(value));
            return value;
        } else {
            ReadContext context = ReadContext::trusting();
            InputArchive archive(context);
            archive.rest = in;
            T value = read(archive);
            in = archive.rest;
            return value;
        }
    }

private:
    static const Memberwise& memberwise() {
        static const Memberwise own(&outline<T>);
        return own;
    }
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

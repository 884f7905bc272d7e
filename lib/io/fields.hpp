#pragma once

// The numbers, texts and lists of the file format. The writer and the reader have the same calls,
// so that one function can describe a structure for both.

#include <weft/detail/codec.hpp>
#include <weft/error.hpp>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>

namespace weft::detail {

[[noreturn]] WEFT_NOINLINE inline void throw_corrupt(const char* problem) {
    throw Error(std::string("it is corrupt: ") + problem);
}

inline void require_sound(bool sound, const char* problem) {
    if (!sound) {
        throw_corrupt(problem);
    }
}

class FieldWriter {
public:
    template <class Number>
    void number(const Number& value) {
        put(std::as_bytes(std::span(&value, 1)));
    }
    void flag(bool value) { number(static_cast<std::uint8_t>(value)); }
    void text(const std::string& value) {
        number(static_cast<std::uint32_t>(value.size()));
        put(std::as_bytes(std::span(value)));
    }
    template <class Number>
    void optional(const std::optional<Number>& value) {
        flag(value.has_value());
        number(value.value_or(Number{}));
    }

    void optional(const std::optional<std::string>& value) {
        flag(value.has_value());
        text(value.value_or(""));
    }
    template <class List, class Each>
    void list(const List& items, Each each) {
        number(static_cast<std::uint32_t>(items.size()));
        std::ranges::for_each(items, each);
    }

    Bytes out;

private:
    void put(std::span<const std::byte> bytes) {
        out.insert(out.end(), bytes.begin(), bytes.end());
    }
};

class FieldReader {
public:
    template <class Number>
    void number(Number& value) {
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
    }
    void flag(bool& value) { value = take(1)[0] != std::byte{}; }
    void text(std::string& value) {
        std::uint32_t size = 0;
        number(size);
        value.assign(reinterpret_cast<const char*>(take(size).data()), size);
    }
    template <class T>
    void optional(std::optional<T>& value) {
        bool is_there = false;
        flag(is_there);
        if constexpr (std::is_same_v<T, std::string>) {
            text(value.emplace());
        } else {
            number(value.emplace());
        }
        value = is_there ? value : std::nullopt;
    }
    /// It grows item by item, so a false count runs out of bytes and not of memory.
    template <class List, class Each>
    void list(List& items, Each each) {
        std::uint32_t count = 0;
        for (number(count); count > 0; --count) {
            each(items.emplace_back());
        }
    }

    std::span<const std::byte> rest;

private:
    std::span<const std::byte> take(std::size_t size) {
        require_sound(size <= rest.size(), "a list of its fields ends too soon");
        return std::exchange(rest, rest.subspan(size)).first(size);
    }
};

} // namespace weft::detail

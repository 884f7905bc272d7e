#include "io/stored_value.hpp"

#include "io/value_writer.hpp"
#include "storage/entity_index.hpp"

#include <charconv>

namespace weft::detail {

namespace {

template <class T>
T read_as(const std::byte* bytes) {
    T value{};
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// The shortest text that reads back as the same number.
template <class T>
std::string shortest_text(T number) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

bool is_map(const Layout& layout) {
    return layout.kind == Kind::map || layout.kind == Kind::hashed_map;
}

std::string abridged(std::string text) {
    constexpr std::size_t most = 200;
    if (text.size() > most) {
        std::size_t end = most;
        while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) {
            --end; // Not within a character of UTF-8.
        }
        text.replace(end, std::string::npos, "...");
    }
    return text;
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

std::span<const std::byte> ValueStream::take_value(const Layout& layout, int depth) {
    if (layout.is_flat) {
        return {take(layout.size), layout.size};
    }
    if (depth >= most_nesting) {
        throw_nested_too_deep();
    }
    const std::span<const std::byte> before = rest_;
    const std::size_t count = layout.is_container()        ? take_front(layout).count
                              : layout.kind == Kind::array ? layout.length
                                                           : 1;
    if (layout.kind == Kind::variant) {
        take_value(*layout.parts[count].layout, depth + 1);
    } else if (layout.parts.empty()) {
        take(1);
    } else if (layout.is_container() && layout.parts.size() == 1 && layout.element().is_flat) {
        take(count * layout.element().size);
    } else {
        for (std::size_t i = 0; i < count; ++i) {
            for (const Layout::Part& part : layout.parts) {
                take_value(*part.layout, depth + 1);
            }
        }
    }
    return before.first(before.size() - rest_.size());
}

Number read_number(const Layout& layout, const std::byte* bytes) {
    switch (layout.kind) {
    case Kind::enumeration: return read_number(layout.element(), bytes);
    case Kind::boolean: return std::uint64_t{*bytes != std::byte{} ? 1U : 0U};
    case Kind::i8: return std::int64_t{read_as<std::int8_t>(bytes)};
    case Kind::i16: return std::int64_t{read_as<std::int16_t>(bytes)};
    case Kind::i32: return std::int64_t{read_as<std::int32_t>(bytes)};
    case Kind::i64: return read_as<std::int64_t>(bytes);
    case Kind::f32: return double{read_as<float>(bytes)};
    case Kind::f64: return read_as<double>(bytes);
    default: break;
    }
    std::uint64_t value = 0;
    std::memcpy(&value, bytes, layout.size);
    return value;
}

const Layout::Enumerator* find_enumerator(const Layout& enumeration, const std::byte* bytes) {
    std::uint64_t value = 0;
    std::memcpy(&value, bytes, enumeration.size);
    const auto found =
        std::ranges::lower_bound(enumeration.enumerators, value, {}, &Layout::Enumerator::value);
    return found != enumeration.enumerators.end() && found->value == value ? &*found : nullptr;
}

std::vector<StoredValue> StoredValue::parts() const {
    std::vector<StoredValue> all;
    ValueStream in(bytes);
    if (layout->kind == Kind::record && layout->is_flat) {
        for (const auto& [name, offset, member] : layout->parts) {
            all.push_back({member, bytes.subspan(offset, member->size)});
        }
        return all;
    }
    const std::size_t count = layout->is_container()        ? in.take_front(*layout).count
                              : layout->kind == Kind::array ? layout->length
                                                            : 1;
    if (layout->kind == Kind::variant) {
        return {{layout->parts[count].layout, in.rest()}};
    }
    for (std::size_t i = 0; i < count; ++i) {
        for (const Layout::Part& part : layout->parts) {
            all.push_back({part.layout, in.take_value(*part.layout)});
        }
    }
    return all;
}

const Layout::Part& StoredValue::alternative() const {
    return layout->parts[read_as<std::uint32_t>(bytes.data())];
}

bool StoredValue::is_text() const {
    return layout->kind == Kind::text ||
           (layout->kind == Kind::array && layout->element().kind == Kind::character);
}

std::string_view StoredValue::text() const {
    const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return layout->kind == Kind::text ? all.substr(sizeof(std::uint64_t))
                                      : all.substr(0, all.find('\0'));
}

std::string StoredValue::to_string(Handles handles) const {
    if (is_text()) {
        std::string quoted = "\"";
        for (const char letter : text()) {
            quoted.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
        }
        return quoted + '"';
    }
    switch (layout->kind) {
    case Kind::opaque: return std::to_string(bytes.size()) + " bytes";
    case Kind::boolean: return bytes[0] != std::byte{} ? "true" : "false";
    case Kind::f32: return shortest_text(read_as<float>(bytes.data()));
    case Kind::entity:
    case Kind::foreign_entity:
        return handles == Handles::as_text ? text_of(read_as<Entity>(bytes.data()))
                                           : std::to_string(read_as<std::uint64_t>(bytes.data()));
    case Kind::optional: return parts().empty() ? "none" : parts()[0].to_string(handles);
    case Kind::variant: return alternative().name + ' ' + parts()[0].to_string(handles);
    default: break;
    }
    if (layout->kind <= Kind::enumeration) {
        const Layout::Enumerator* const named = find_enumerator(*layout, bytes.data());
        return named != nullptr ? named->name
                                : std::visit([](auto number) { return shortest_text(number); },
                                             read_number(*layout, bytes.data()));
    }
    const bool has_names = layout->kind == Kind::record || is_map(*layout);
    std::string list;
    for (std::size_t i = 0; const StoredValue& part : parts()) {
        list += i == 0 ? "" : is_map(*layout) && i % 2 == 1 ? ": " : ", ";
        list += layout->kind == Kind::record ? layout->parts[i].name + ": " : "";
        list += part.to_string(handles);
        ++i;
    }
    return has_names ? '{' + list + '}' : '[' + list + ']';
}

Mismatch find_mismatch(StoredValue a, StoredValue b) {
    const Layout& layout = *a.layout;
    const auto both = [&] {
        const std::string first = abridged(a.to_string());
        const std::string second = abridged(b.to_string());
        const auto at = std::ranges::mismatch(a.bytes, b.bytes).in1 - a.bytes.begin();
        return Mismatch{"", first != second ? ": " + first + " and " + second
                                            : ", from byte " + std::to_string(at)};
    };
    if (layout.kind <= Kind::enumeration || a.is_text() ||
        (layout.kind == Kind::variant && &a.alternative() != &b.alternative())) {
        return both();
    }
    const std::vector<StoredValue> first = a.parts();
    const std::vector<StoredValue> second = b.parts();
    const auto are_equal = [](StoredValue x, StoredValue y) {
        return std::ranges::equal(x.bytes, y.bytes);
    };
    const auto i = static_cast<std::size_t>(std::ranges::mismatch(first, second, are_equal).in1 -
                                            first.begin());
    const bool is_key = layout.kind >= Kind::set && layout.kind <= Kind::hashed_map &&
                        (!is_map(layout) || i % 2 == 0);
    if (i == first.size() || first.size() != second.size() || is_key) {
        return both();
    }
    Mismatch found = find_mismatch(first[i], second[i]);
    found.path.insert(0, layout.kind == Kind::record     ? '.' + layout.parts[i].name
                         : layout.kind == Kind::variant  ? '.' + a.alternative().name
                         : layout.kind == Kind::optional ? ""
                         : is_map(layout) ? '[' + abridged(first[i - 1].to_string()) + ']'
                                          : '[' + std::to_string(i) + ']');
    return found;
}

// NOLINTEND(misc-no-recursion)

} // namespace weft::detail

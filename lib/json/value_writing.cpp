#include "json/value_writing.hpp"

#include "support/utf8.hpp"
#include "types/copying.hpp"
#include "json/document.hpp"

#include <weft/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace weft::detail {

namespace {

/// The fewest digits that read back as this very number.
template <class Number>
std::string digits_of(Number number) {
    std::array<char, 32> digits;
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr};
}

std::string json_of_float(Kind kind, double number) {
    if (!std::isfinite(number)) {
        return std::isnan(number) ? R"("nan")" : number > 0 ? R"("inf")" : R"("-inf")";
    }
    std::string text =
        kind == Kind::f32 ? digits_of(static_cast<float>(number)) : digits_of(number);
    // A parser goes through a double, and rounding twice takes a few floats to their neighbours.
    if (kind == Kind::f32 &&
        double{static_cast<float>(std::strtod(text.c_str(), nullptr))} != number) {
        text = digits_of(number);
    }
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

class ValueToJson {
public:
    ValueToJson(std::string& out, const Component& type, HandleWriter handles, std::size_t depth)
        : out_(&out), type_(&type), handles_(handles), depth_(depth) {}

    void write(const Layout& layout, const std::byte* value) {
        switch (layout.kind) {
        case Kind::opaque:
            throw Error("weft: cannot write " + type_->stored_name +
                        find_opaque(*type_->layout).path + " as JSON: Weft cannot see inside " +
                        type_name(layout) + "; list its members with weft::describe");
        case Kind::entity: return write_handle(value);
        case Kind::record: return write_record(layout, value);
        case Kind::array: return write_array(layout, value);
        case Kind::optional: return write_optional(layout, value);
        case Kind::variant: return write_variant(layout, value);
        default:
            return layout.is_container() ? write_container(layout, value)
                                         : write_number(layout, value);
        }
    }

private:
    static Container::Contents contents_of(const Layout& layout, const std::byte* value) {
        return layout.container->contents(const_cast<std::byte*>(value));
    }
    static std::string_view string_in(const Layout& text, const std::byte* value) {
        const Container::Contents contents = contents_of(text, value);
        return {typed<const char>(contents.first), contents.count};
    }

    /// Calls `fill` between the two brackets.
    void enclose(std::string_view brackets, FunctionRef<void()> fill) {
        const ScopedValue deeper(depth_, depth_ + 1);
        if (depth_ > json::max_depth) {
            throw Error("weft: cannot write " + type_->stored_name +
                        " as JSON: it would lie more than " + std::to_string(json::max_depth) +
                        " deep");
        }
        *out_ += brackets[0];
        fill();
        *out_ += brackets[1];
    }

    void write_handle(const std::byte* value) {
        Entity handle;
        std::memcpy(&handle, value, sizeof handle);
        if (const std::string name = handle ? handles_(handle) : ""; !name.empty()) {
            append_json_string(*out_, name);
        } else {
            *out_ += "null";
        }
    }

    void write_number(const Layout& layout, const std::byte* value) {
        const Kind kind = layout.kind == Kind::foreign_entity ? Kind::u64 : plain_kind(layout);
        const AnyNumber number = load_number(kind, value);
        if (const double* const real = std::get_if<double>(&number)) {
            *out_ += json_of_float(kind, *real);
            return;
        }
        const auto bits =
            std::visit([](auto own) { return static_cast<std::uint64_t>(own); }, number);
        const auto named = std::ranges::find(layout.enumerators, bits, &Layout::Enumerator::value);
        if (named != layout.enumerators.end()) {
            append_json_string(*out_, named->name);
        } else if (layout.kind == Kind::boolean) {
            *out_ += bits != 0 ? "true" : "false";
        } else if (layout.kind == Kind::character && bits >= ' ' && bits <= '~') {
            append_json_string(*out_, std::string(1, static_cast<char>(bits)));
        } else {
            *out_ += std::visit([](auto own) { return digits_of(own); }, number);
        }
    }

    void write_record(const Layout& layout, const std::byte* value) {
        enclose("{}", [&] {
            for (const auto& [name, offset, member] : layout.parts) {
                append_key(*out_, name);
                write(*member, value + offset);
            }
        });
    }

    void write_array(const Layout& layout, const std::byte* value) {
        const Layout& element = layout.element();
        if (element.kind == Kind::character) {
            const std::string_view all(reinterpret_cast<const char*>(value), layout.length);
            const std::string_view text = all.substr(0, all.find('\0'));
            if (text.size() < all.size() && is_utf8(text) &&
                all.find_first_not_of('\0', text.size()) == std::string_view::npos) {
                return append_json_string(*out_, text);
            }
        }
        enclose("[]", [&] {
            for (std::size_t i = 0; i < layout.length; ++i) {
                separate(*out_);
                write(element, value + i * element.size);
            }
        });
    }

    void write_optional(const Layout& layout, const std::byte* value) {
        const std::byte* const held = contents_of(layout, value).first;
        if (held == nullptr) {
            *out_ += "null";
        } else if (layout.element().kind == Kind::optional) {
            enclose("[]", [&] { write(layout.element(), held); });
        } else if (const std::string text = apart([&] { write(layout.element(), held); });
                   text == "null") {
            enclose("[]", [&] { *out_ += text; });
        } else {
            *out_ += text;
        }
    }

    void write_variant(const Layout& layout, const std::byte* value) {
        const Container::Contents contents = contents_of(layout, value);
        if (contents.first == nullptr) {
            throw Error("weft: a " + type_name(layout) + " has lost its value to an exception");
        }
        enclose("{}", [&] {
            append_key(*out_, layout.parts[contents.count].name);
            write(*layout.parts[contents.count].layout, contents.first);
        });
    }

    /// Returns what `fill` writes, in place of appending it.
    std::string apart(FunctionRef<void()> fill) {
        std::string text;
        const ScopedValue diverted(out_, &text);
        fill();
        return text;
    }

    /// Whether a map can be an object. A null there would mean that a patch erases the key.
    static bool is_dictionary(const Layout& layout, std::span<const std::byte* const> elements) {
        if (!layout.is_map() || layout.element().kind != Kind::text ||
            layout.parts[1].layout->kind == Kind::entity ||
            layout.parts[1].layout->kind == Kind::optional) {
            return false;
        }
        for (std::size_t i = 0; i < elements.size(); i += 2) {
            const std::string_view key = string_in(layout.element(), elements[i]);
            if (!is_utf8(key) || (i > 0 && key == string_in(layout.element(), elements[i - 2]))) {
                return false;
            }
        }
        return true;
    }

    /// Empty for an entry whose key is a handle that is cut, which a commit would erase too.
    std::string entry_of(const Layout& layout, const std::byte* const* entry, bool has_key) {
        const ScopedValue deeper(depth_, depth_ + (layout.is_map() && !has_key ? 1 : 0));
        std::string key = apart([&] { write(layout.element(), entry[0]); });
        const bool is_cut = layout.kind > Kind::list && layout.element().kind == Kind::entity &&
                            key == "null" && *reinterpret_cast<const Entity*>(entry[0]);
        if (is_cut || !layout.is_map()) {
            return is_cut ? "" : key;
        }
        const std::string mapped = apart([&] { write(*layout.parts[1].layout, entry[1]); });
        return has_key ? key + ": " + mapped : '[' + key + ", " + mapped + ']';
    }

    void write_container(const Layout& layout, const std::byte* value) {
        if (layout.kind == Kind::text && is_utf8(string_in(layout, value))) {
            return append_json_string(*out_, string_in(layout, value));
        }
        const std::vector<const std::byte*> elements = elements_of(layout, value);
        const bool has_keys = is_dictionary(layout, elements);
        enclose(has_keys ? "{}" : "[]", [&] {
            std::vector<std::string> entries;
            for (std::size_t i = 0; i < elements.size(); i += layout.parts.size()) {
                entries.push_back(entry_of(layout, &elements[i], has_keys));
            }
            std::erase(entries, "");
            if (layout.is_hashed()) { // So that equal values have equal texts.
                std::ranges::sort(entries);
            }
            for (const std::string& entry : entries) {
                *out_ += &entry != entries.data() ? ", " + entry : entry;
            }
        });
    }

    std::string* out_;
    const Component* type_;
    HandleWriter handles_;
    std::size_t depth_;
};

// NOLINTEND(misc-no-recursion)

} // namespace

void append_json(std::string& out, const Component& type, const std::byte* value,
                 HandleWriter handles, std::size_t depth) {
    if (type.layout == nullptr) {
        out += "{}";
    } else {
        ValueToJson(out, type, handles, depth).write(*type.layout, value);
    }
}

void append_key(std::string& out, std::string_view key) {
    separate(out);
    append_json_string(out, key);
    out += ": ";
}

} // namespace weft::detail

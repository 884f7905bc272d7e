#include "sim/properties.hpp"

#include "support/csv.hpp"
#include "support/utf8.hpp"
#include "types/numbers.hpp"

#include <fstream>

namespace weft::detail {

namespace {

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type.
void list_properties(const SharedLayout& whole, const Layout& part, const std::string& name,
                     OutlinedValues values, std::vector<Property>& all) {
    const auto at = [&](std::size_t offset) {
        return OutlinedValues{nullptr, values.first != nullptr ? values.first + offset : nullptr,
                              values.stride};
    };
    const auto joined = [&](const std::string& inner) {
        return name.empty() ? inner : name + '_' + inner;
    };
    const Layout* element = &part;
    while (element->kind == Kind::array) {
        element = &element->element();
    }
    if (holds_number(plain_kind(*element))) {
        all.push_back({as_identifier(name), {whole, element}, part.size / element->size, values});
    } else if (part.kind == Kind::record) {
        for (const Layout::Part& member : part.parts) {
            list_properties(whole, *member.layout, joined(member.name), at(member.offset), all);
        }
    } else if (part.kind == Kind::array) {
        for (std::size_t i = 0; i < part.length; ++i) {
            list_properties(whole, part.element(), joined(std::to_string(i)),
                            at(i * part.element().size), all);
        }
    } else if (part.kind != Kind::entity &&
               part.kind != Kind::foreign_entity) { // Handles are left out.
        throw Error("weft: a viewer's file holds only numbers, and " +
                    (name.empty() ? "" : "the member " + name + " of ") + type_name(*whole) +
                    " is " + name_of(part.kind));
    }
}

} // namespace

void Property::append(std::string& text, std::size_t row, bool has_names) const {
    for (std::size_t i = 0; i < length; ++i) {
        const AnyNumber number = load_number(
            plain_kind(*element), values.first + row * values.stride + i * element->size);
        text += ' ';
        if (const double* const real = std::get_if<double>(&number)) {
            text += csv_number(*real);
            continue;
        }
        const auto bits =
            std::visit([](auto own) { return static_cast<std::uint64_t>(own); }, number);
        const auto named =
            std::ranges::find(element->enumerators, bits, &Layout::Enumerator::value);
        text += has_names && named != element->enumerators.end()
                    ? named->name
                    : std::visit([](auto own) { return std::to_string(own); }, number);
    }
}

std::vector<Property> properties_of(const OutlinedValues& values) {
    const SharedLayout layout = make_layout(values.outline);
    std::vector<Property> all;
    list_properties(layout, *layout, "", values, all);
    return all;
}

std::string as_identifier(std::string name) {
    const auto is_other = [](char c) {
        return (c < '0' || c > '9') && (c < 'a' || c > 'z') && (c < 'A' || c > 'Z');
    };
    std::ranges::replace_if(name, is_other, '_');
    return name;
}

void write_text(const std::filesystem::path& path, const std::string& text, bool appends) {
    std::error_code no_size;
    const std::uintmax_t length = std::filesystem::file_size(path, no_size);
    std::ofstream file(path, std::ios::binary | (appends ? std::ios::app : std::ios::trunc));
    file.write(text.data(), std::ssize(text));
    file.close();
    if (!file) {
        const std::string cause = std::generic_category().message(errno);
        if (appends && !no_size) {
            std::filesystem::resize_file(path, length, no_size);
        }
        throw Error("weft: cannot write " + to_utf8(path) + ": " + cause);
    }
}

} // namespace weft::detail

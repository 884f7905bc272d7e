// Extended XYZ. A frame is a line with its number of particles, a line of keys and values, and a
// line for each particle.

#include "platform/type_names.hpp"
#include "sim/properties.hpp"
#include "sim/series_file.hpp"
#include "support/csv.hpp"
#include "support/utf8.hpp"
#include "types/numbers.hpp"

#include <fstream>
#include <set>

namespace weft {

namespace {

using detail::Property;

/// Nothing unless the first word of the text is an integer.
std::optional<std::int64_t> leading_number(std::string_view text) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_whole =
        error == std::errc() && (end == text.data() + text.size() || *end == ' ' || *end == '\r');
    return is_whole ? std::optional(number) : std::nullopt;
}

/// The length of the frames before a step. Throws Error, with no prefix, unless the file can go on
/// from there.
std::uintmax_t length_before(const std::filesystem::path& path, std::int64_t first_step) {
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw Error(std::generic_category().message(errno));
    }
    const auto read_line = [&](std::string& line) {
        return std::getline(file, line) && !file.eof();
    };
    std::uintmax_t length = 0;
    detail::Spacing spacing;
    // A kill may have cut a frame short before its step.
    for (std::string count, keys; read_line(count) && read_line(keys);
         length = static_cast<std::uintmax_t>(file.tellg())) {
        const std::size_t key = (' ' + keys).find(" step=");
        const auto step = key != std::string::npos
                              ? leading_number(std::string_view(keys).substr(key + 5))
                              : std::nullopt;
        const auto particles = leading_number(count);
        if (!step || !particles) {
            throw Error("the frame at byte " + std::to_string(length) +
                        " has no count, or no step");
        }
        if (*step >= first_step) {
            return length;
        }
        if (!spacing.add(*step)) {
            throw Error("step " + std::to_string(*step) + " is out of order");
        }
        for (std::int64_t i = 0; i < *particles; ++i) {
            if (!read_line(keys)) {
                throw Error("the frame of step " + std::to_string(*step) + " is not whole");
            }
        }
    }
    if (length == 0) {
        throw Error("it has no frame");
    }
    if (spacing.has_gap_before(first_step)) {
        throw Error("it ends at step " + std::to_string(spacing.last()) + ", so steps before " +
                    std::to_string(first_step) + " would be missing");
    }
    return length;
}

/// The first numbers of a type, one by one.
std::vector<Property> coordinates_in(const detail::OutlinedValues& positions,
                                     std::size_t dimensions) {
    std::vector<Property> coordinates;
    for (Property property : detail::properties_of(positions)) {
        for (std::size_t left = std::exchange(property.length, 1);
             left > 0 && coordinates.size() < dimensions; --left) {
            coordinates.push_back(property);
            property.values.first += property.values.first != nullptr ? property.element->size : 0;
        }
    }
    if (coordinates.size() < dimensions) {
        throw Error("weft: the first component of a Trajectory's frame needs " +
                    std::to_string(dimensions) + " numbers, for the place");
    }
    return coordinates;
}

/// A member whose name is taken, also by what ASE reads in a way of its own, gets its type's in
/// front.
std::vector<Property> named_properties(std::span<const detail::OutlinedValues> components) {
    std::set<std::string> taken{"", "pos", "id", "Z", "positions", "numbers", "symbols"};
    std::vector<Property> all;
    for (const detail::OutlinedValues& component : components) {
        const std::string type = detail::as_identifier(
            detail::without_scopes(type_name(*detail::make_layout(component.outline))));
        for (Property& property : detail::properties_of(component)) {
            const bool is_no_symbol =
                property.name == "species" &&
                (property.element->enumerators.empty() || property.length > 1);
            for (bool is_free = !is_no_symbol && taken.insert(property.name).second; !is_free;
                 is_free = taken.insert(property.name).second) {
                property.name = property.name.empty() ? type : type + '_' + property.name;
            }
            all.push_back(std::move(property));
        }
    }
    return all;
}

/// ASE keeps an integer in 32 bits, so one that may need more is written as a real.
char letter_for(const Property& property) {
    using detail::Kind;
    const Kind kind = plain_kind(*property.element);
    return !property.element->enumerators.empty()   ? 'S'
           : kind == Kind::i64 || kind >= Kind::u32 ? 'R'
                                                    : 'I';
}

std::string keys_of(std::int64_t step, const detail::AnyBox& box) {
    std::string lattice;
    std::string origin;
    std::string periodic;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        for (std::size_t column = 0; column < 3; ++column) {
            lattice += ' ' + detail::csv_number(column == axis ? box.side[axis] : 0);
        }
        origin += ' ' + detail::csv_number(box.low[axis]);
        periodic += box.is_periodic[axis] ? " T" : " F";
    }
    return "step=" + std::to_string(step) + " Lattice=\"" + lattice.substr(1) + "\" Origin=\"" +
           origin.substr(1) + "\" pbc=\"" + periodic.substr(1) + '"';
}

} // namespace

Trajectory::Trajectory(std::filesystem::path path) : path_(std::move(path)) {
    detail::write_text(path_, "", false);
}

Trajectory::Trajectory(std::filesystem::path path, detail::SeriesStep first_step)
    : path_(std::move(path)), first_step_(first_step.number) {
    try {
        std::error_code error;
        std::filesystem::resize_file(path_, length_before(path_, first_step_), error);
        if (error) {
            throw Error(error.message());
        }
    } catch (const Error& error) {
        if (first_step_ > 0) {
            throw Error("weft: a Trajectory cannot continue " + detail::to_utf8(path_) + ": " +
                        error.what());
        }
        detail::write_text(path_, "", false);
    }
}

void Trajectory::add_frame(std::int64_t step, const detail::AnyBox& box, std::size_t count,
                           std::span<const detail::OutlinedValues> columns) {
    if (last_step_ ? step <= *last_step_ : step < first_step_) {
        throw Error("weft: a Trajectory takes " +
                    (last_step_ ? "a step after " + std::to_string(*last_step_)
                                : "step " + std::to_string(first_step_) + " or a later one") +
                    " next, not " + std::to_string(step));
    }
    const std::vector<Property> coordinates = coordinates_in(columns[1], box.dimensions);
    std::vector<Property> properties = named_properties(columns.subspan(2));
    std::optional<Property> species;
    if (const auto found = std::ranges::find(properties, "species", &Property::name);
        found != properties.end()) {
        species = *found;
        properties.erase(found);
    }

    std::string text = std::to_string(count) + '\n' + keys_of(step, box) +
                       " Properties=species:S:1:pos:R:3:id:I:1";
    for (const Property& property : properties) {
        text += ':' + property.name + ':' + letter_for(property) + ':' +
                std::to_string(property.length);
    }
    for (std::size_t row = 0; row < count; ++row) {
        text += '\n';
        species ? species->append(text, row, true) : static_cast<void>(text += 'X');
        for (const Property& coordinate : coordinates) {
            coordinate.append(text, row, false);
        }
        text += box.dimensions == 2 ? " 0 " : " ";
        text += std::to_string(detail::index(detail::slot_of(
            *reinterpret_cast<const Entity*>(columns[0].first + row * columns[0].stride))));
        for (const Property& property : properties) {
            property.append(text, row, true);
        }
    }
    detail::write_text(path_, text + '\n', true);
    last_step_ = step;
}

} // namespace weft

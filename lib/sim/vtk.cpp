// A Field in VTK's legacy format, as text.

#include "sim/properties.hpp"
#include "support/csv.hpp"
#include "types/numbers.hpp"

void weft::detail::write_vtk(const std::filesystem::path& path, const std::string& name,
                             const AnyBox& box, std::array<std::int64_t, 3> extent,
                             const OutlinedValues& cells) {
    const auto count = static_cast<std::size_t>(extent[0] * extent[1] * extent[2]);
    if (count == 0) {
        throw Error("weft: export_vtk was given a Field with no cells");
    }
    std::string corners = "DIMENSIONS";
    std::string origin = "\nORIGIN";
    std::string spacing = "\nSPACING";
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const bool is_used = axis < box.dimensions;
        corners += ' ' + std::to_string(is_used ? extent[axis] + 1 : 1);
        origin += ' ' + csv_number(box.low[axis]);
        spacing +=
            ' ' + csv_number(is_used ? box.side[axis] / static_cast<double>(extent[axis]) : 1);
    }
    std::string text =
        "# vtk DataFile Version 3.0\nA field of Weft\nASCII\nDATASET STRUCTURED_POINTS\n" +
        corners + origin + spacing + "\nCELL_DATA " + std::to_string(count) + '\n';

    const std::vector<Property> properties = properties_of(cells);
    text += "FIELD members " + std::to_string(properties.size()) + '\n';
    for (const Property& property : properties) {
        const Kind kind = plain_kind(*property.element);
        text += !property.name.empty() ? property.name
                : name.empty()         ? "value"
                                       : as_identifier(name);
        text += ' ' + std::to_string(property.length) + ' ' + std::to_string(count);
        text += kind >= Kind::f32   ? " double\n"
                : kind == Kind::u64 ? " unsigned_long\n"
                                    : " long\n";
        for (std::size_t cell = 0; cell < count; ++cell) {
            property.append(text, cell, false);
            text += '\n';
        }
    }
    write_text(path, text, false);
}

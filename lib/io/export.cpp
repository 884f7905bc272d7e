#include "io/files.hpp"
#include "support/csv.hpp"
#include "support/utf8.hpp"

#include <weft/error.hpp>
#include <weft/io/export.hpp>

#include <algorithm>
#include <charconv>
#include <set>

namespace weft::detail {

namespace {

void put(AtomicFile& file, std::string_view text) {
    file.write(std::as_bytes(std::span(text)));
}

void check_names(const Sheet& sheet, const std::vector<std::string>& names, const char* call) {
    if (names.size() != sheet.types.size()) {
        throw Error(std::string("weft: ") + call + " was given " + std::to_string(names.size()) +
                    " names for " + std::to_string(sheet.types.size()) + " fields");
    }
}

std::string python_string(std::string_view text) {
    std::string out = "'";
    for (const char c : text) {
        constexpr std::string_view digits = "0123456789abcdef";
        const auto code = static_cast<unsigned char>(c);
        out += code < ' ' || c == '\'' || c == '\\'
                   ? std::string{'\\', 'x', digits[code / 16], digits[code % 16]}
                   : std::string{c};
    }
    return out + '\'';
}

std::string dtype_of(FieldType type) {
    if (type == FieldType{}) {
        throw Error("weft: export_npy takes no text; use export_csv");
    }
    return std::string{'\'', type.size > 1 ? '<' : '|', type.kind} +
           std::to_string(type.kind == 'U' ? type.size / sizeof(char32_t) : type.size) + '\'';
}

std::string shape_of_rows(const Sheet& sheet) {
    std::string text;
    double elements = 1; // It cannot wrap around.
    for (const std::size_t length : sheet.shape.value_or(std::vector{sheet.rows})) {
        text += (text.empty() ? "" : " ") + std::to_string(length) + ',';
        elements *= static_cast<double>(length);
    }
    if (elements != static_cast<double>(sheet.rows)) {
        throw Error("weft: export_npy was given the shape (" + text + ") for " +
                    std::to_string(sheet.rows) + " values");
    }
    return text;
}

std::string npy_header(const Sheet& sheet, const std::vector<std::string>* names) {
    std::string dtype;
    std::string shape = shape_of_rows(sheet);
    if (names != nullptr) {
        check_names(sheet, *names, "export_npy");
        for (std::set<std::string> seen{""}; const std::string& name : *names) {
            if (!seen.insert(name).second) {
                throw Error("weft: export_npy was given the name '" + name +
                            "', which is empty or repeated");
            }
            if (!is_utf8(name)) {
                throw Error("weft: export_npy needs names in UTF-8, but name number " +
                            std::to_string(seen.size() - 1) + " is not");
            }
            dtype +=
                '(' + python_string(name) + ", " + dtype_of(sheet.types[seen.size() - 2]) + "), ";
        }
        dtype = '[' + dtype + ']';
    } else if (std::ranges::count(sheet.types, sheet.types.at(0)) == std::ssize(sheet.types)) {
        dtype = dtype_of(sheet.types[0]);
        if (!sheet.is_one_field) {
            shape += shape.empty() ? std::to_string(sheet.types.size()) + ','
                                   : ' ' + std::to_string(sheet.types.size());
        }
    } else {
        throw Error("weft: export_npy needs names for fields of several types");
    }

    std::string text =
        "{'descr': " + dtype + ", 'fortran_order': False, 'shape': (" + shape + "), }";
    // Version 1 has Latin-1 and a short length; version 3 has UTF-8 and a long one.
    const bool is_old =
        text.size() < 60'000 && std::ranges::all_of(text, [](unsigned char c) { return c < 128; });
    std::string front = std::string("\x93NUMPY") + (is_old ? '\1' : '\3') + '\0';
    const std::size_t length_bytes = is_old ? 2 : 4;
    text += std::string(63 - (front.size() + length_bytes + text.size()) % 64, ' ') + '\n';
    for (std::size_t i = 0; i < length_bytes; ++i) {
        front += static_cast<char>(text.size() >> 8 * i);
    }
    return front + text;
}

std::string csv_field(const FieldValue& field) {
    return std::visit(
        []<class T>(T value) -> std::string {
            if constexpr (std::is_same_v<T, std::string_view>) {
                return csv_text(value, Quotes::always);
            } else if constexpr (std::is_same_v<T, std::monostate>) {
                return "";
            } else if constexpr (std::is_same_v<T, bool>) {
                return value ? "1" : "0";
            } else if constexpr (std::is_floating_point_v<T>) {
                return csv_number(value); // A float too, since most readers parse doubles.
            } else {
                return std::to_string(value);
            }
        },
        field);
}

} // namespace

void write_npy(const std::filesystem::path& path, const Sheet& sheet,
               const std::vector<std::string>* names) {
    const std::string header = npy_header(sheet, names);
    write_atomically(path, [&](AtomicFile& file) {
        put(file, header);
        std::vector<FieldValue> fields(sheet.types.size());
        for (std::size_t row = 0; row < sheet.rows; ++row) {
            sheet.read(row, fields.data());
            for (std::size_t i = 0; i < fields.size(); ++i) {
                if (const auto* const text = std::get_if<std::string_view>(&fields[i])) {
                    put(file, *text);
                    continue;
                }
                // The low bytes of a widened integer are the narrow one.
                std::visit(
                    [&](const auto& value) {
                        file.write(std::as_bytes(std::span(&value, 1)).first(sheet.types[i].size));
                    },
                    fields[i]);
            }
        }
    });
}

void write_csv(const std::filesystem::path& path, const Sheet& sheet,
               const std::vector<std::string>& names) {
    check_names(sheet, names, "export_csv");
    write_atomically(path, [&](AtomicFile& file) {
        std::vector<FieldValue> fields(names.begin(), names.end());
        const auto put_line = [&] {
            for (std::size_t i = 0; i < fields.size(); ++i) {
                // Readers skip a line that is wholly empty.
                const std::string cell = csv_field(fields[i]);
                put(file, (cell.empty() && fields.size() == 1 ? "\"\"" : cell) +
                              (i + 1 < fields.size() ? ',' : '\n'));
            }
        };
        put_line();
        for (std::size_t row = 0; row < sheet.rows; ++row) {
            sheet.read(row, fields.data());
            put_line();
        }
    });
}

} // namespace weft::detail

// `export_csv<Ts...>` and `export_npy<Ts...>`. The pass only copies the values, as bytes. They are
// taken apart into columns afterwards, when the world is free again.

#include "io/encoding.hpp"
#include "io/stored_value.hpp"
#include "io/value_writer.hpp"
#include "support/utf8.hpp"

#include <weft/io/export.hpp>

#include <limits>

namespace weft::detail {

namespace {

enum class ExportFormat : bool { csv, npy };

/// One column of one row. Without bytes, it lies in an empty optional, or only its name is wanted.
struct ExportCell {
    const Layout* layout;
    std::optional<std::span<const std::byte>> bytes;
    bool is_presence = false; ///< Whether it says if that optional has a value.

    [[nodiscard]] StoredValue value() const { return {layout, *bytes}; }
    [[nodiscard]] bool is_text() const { return !is_presence && layout->kind > Kind::enumeration; }
    [[nodiscard]] std::string text() const {
        return !bytes              ? ""
               : value().is_text() ? std::string(value().text())
                                   : value().to_string(StoredValue::Handles::as_bits);
    }
};

/// Takes values apart. All values of one layout give the same columns.
class CellLister {
public:
    explicit CellLister(ExportFormat format) : format_(format) {}

    /// `path` is null unless the names are wanted.
    // NOLINTNEXTLINE(misc-no-recursion): no type holds itself but through a cell of text.
    void add(const ExportCell& cell, const std::string* path) {
        const Layout& layout = *cell.layout;
        const bool is_split =
            layout.kind == Kind::record || layout.kind == Kind::optional ||
            (layout.kind == Kind::array && layout.element().kind != Kind::character);
        if (!is_split) {
            return add_cell(cell, path, "");
        }
        const std::vector<StoredValue> parts =
            cell.bytes ? cell.value().parts() : std::vector<StoredValue>();
        if (layout.kind == Kind::optional && format_ == ExportFormat::npy) {
            add_cell({&layout, parts.empty() ? std::nullopt : cell.bytes, true}, path,
                     ".has_value");
        }
        for (std::size_t i = 0; i < std::max(layout.length, layout.parts.size()); ++i) {
            const Layout::Part& part = layout.parts[layout.kind == Kind::record ? i : 0];
            std::string own;
            if (path != nullptr) {
                own = *path + (layout.kind == Kind::record           ? '.' + part.name
                               : layout.kind == Kind::array          ? '[' + std::to_string(i) + ']'
                               : part.layout->kind == Kind::optional ? ".value"
                                                                     : "");
            }
            add({part.layout, parts.empty() ? std::nullopt : std::optional(parts[i].bytes)},
                path != nullptr ? &own : nullptr);
        }
    }

    std::vector<ExportCell> cells;
    std::vector<std::string> names;

private:
    void add_cell(const ExportCell& cell, const std::string* path, const char* ending) {
        cells.push_back(cell);
        if (path != nullptr) {
            names.push_back(*path + ending);
        }
    }

    ExportFormat format_;
};

FieldType field_type_of(const ExportCell& cell) {
    const Kind kind =
        cell.layout->kind == Kind::enumeration ? cell.layout->element().kind : cell.layout->kind;
    if (cell.is_presence || kind == Kind::boolean) {
        return {'b', 1};
    }
    if (cell.is_text()) {
        return {'U', sizeof(char32_t)};
    }
    const bool is_real = kind == Kind::f32 || kind == Kind::f64;
    return {is_real ? 'f' : kind >= Kind::i8 && kind <= Kind::i64 ? 'i' : 'u', cell.layout->size};
}

/// For a cell that is no text.
FieldValue number_of(const ExportCell& cell) {
    const Kind kind = cell.layout->kind;
    if (cell.is_presence) {
        return cell.bytes.has_value();
    }
    const Number number = cell.bytes ? read_number(*cell.layout, cell.bytes->data())
                          : kind == Kind::f32 || kind == Kind::f64
                              ? Number(std::numeric_limits<double>::quiet_NaN())
                              : Number(std::uint64_t{0});
    return kind == Kind::f32 ? static_cast<float>(std::get<double>(number))
                             : std::visit([](auto value) { return FieldValue(value); }, number);
}

/// NumPy's form of text.
std::u32string wide_text(const ExportCell& cell, const std::string& name) {
    const std::string text = cell.text();
    if (!is_utf8(text)) {
        throw Error("weft: export_npy found text in " + name + " that is not UTF-8");
    }
    return std::filesystem::path(std::u8string(text.begin(), text.end())).u32string();
}

} // namespace

struct MemberSheet::Rows {
    /// Lists the cells of a row; or with no row, those of the headings.
    void list(std::optional<std::size_t> row, CellLister& lister) const {
        lister.cells.clear();
        ValueStream in{std::span(bytes).subspan(row ? starts[*row] : 0)};
        for (const auto& [name, layout] : columns) {
            if (layout != nullptr) {
                lister.add(
                    {layout.get(), row ? std::optional(in.take_value(*layout)) : std::nullopt},
                    row ? nullptr : &name);
            }
        }
    }

    /// With no way to read its rows yet.
    [[nodiscard]] Sheet make_sheet(CellLister& lister) const {
        list(std::nullopt, lister);
        Sheet sheet{{}, false, starts.size(), nullptr};
        std::ranges::transform(lister.cells, std::back_inserter(sheet.types), field_type_of);
        if (sheet.types.empty()) {
            throw Error("weft: an export was given only types with no members; add weft::Entity");
        }
        return sheet;
    }

    std::vector<std::pair<std::string, SharedLayout>> columns; ///< A tag has no layout.
    WriteContext context;
    Bytes bytes;
    std::vector<std::size_t> starts;
};

MemberSheet::MemberSheet(const Core& core, ComponentTypes types, const char* call)
    : rows_(std::make_unique<Rows>()) {
    rows_->context = {HashedOrder::sorted, &core.provisional_map};
    for (const ComponentType* type : types) {
        if (type == nullptr) {
            rows_->columns.emplace_back("entity", make_layout(&outline<Entity>));
            continue;
        }
        const Component& component = core.component(*type);
        const std::string name = component.stored_name;
        if (const FoundPart opaque =
                component.is_tag() ? FoundPart() : find_opaque(*component.layout)) {
            throw Error(std::string("weft: ") + call + " cannot see inside " + name + opaque.path +
                        " (" + type_name(*opaque.layout) +
                        "); list its members with weft::describe, or give the export a closure");
        }
        rows_->columns.emplace_back(name, component.layout);
    }
}

MemberSheet::~MemberSheet() = default;

void MemberSheet::add_row(std::span<const std::byte* const> values) {
    rows_->starts.push_back(rows_->bytes.size());
    ValueWriter writer(rows_->bytes, rows_->context);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (const Layout* const layout = rows_->columns[i].second.get()) {
            writer.write(*layout, values[i]);
        }
    }
}

void MemberSheet::write_csv(const std::filesystem::path& path) const {
    CellLister lister(ExportFormat::csv);
    Sheet sheet = rows_->make_sheet(lister);
    std::vector<std::string> texts(sheet.types.size());
    sheet.read = [&](std::size_t row, FieldValue* fields) {
        rows_->list(row, lister);
        for (std::size_t i = 0; const ExportCell& cell : lister.cells) {
            const bool is_named = cell.bytes && cell.layout->kind == Kind::enumeration &&
                                  find_enumerator(*cell.layout, cell.bytes->data()) != nullptr;
            fields[i] = !cell.bytes ? FieldValue()
                        : cell.is_text() || is_named
                            ? FieldValue(std::string_view(texts[i] = cell.text()))
                            : number_of(cell);
            ++i;
        }
    };
    detail::write_csv(path, sheet, lister.names);
}

void MemberSheet::write_npy(const std::filesystem::path& path) const {
    CellLister lister(ExportFormat::npy);
    Sheet sheet = rows_->make_sheet(lister);
    const bool has_text = std::ranges::any_of(lister.cells, &ExportCell::is_text);
    for (std::size_t row = 0; has_text && row < sheet.rows; ++row) { // The longest sets the width.
        rows_->list(row, lister);
        for (std::size_t i = 0; i < lister.cells.size(); ++i) {
            if (lister.cells[i].is_text()) {
                const std::size_t length = wide_text(lister.cells[i], lister.names[i]).size();
                sheet.types[i].size = std::max(sheet.types[i].size, length * sizeof(char32_t));
            }
        }
    }
    std::vector<std::u32string> texts(sheet.types.size());
    sheet.read = [&](std::size_t row, FieldValue* fields) {
        rows_->list(row, lister);
        for (std::size_t i = 0; i < lister.cells.size(); ++i) {
            if (lister.cells[i].is_text()) {
                texts[i] = wide_text(lister.cells[i], lister.names[i]);
                texts[i].resize(sheet.types[i].size / sizeof(char32_t));
                fields[i] = std::string_view(reinterpret_cast<const char*>(texts[i].data()),
                                             sheet.types[i].size);
            } else {
                fields[i] = number_of(lister.cells[i]);
            }
        }
    };
    detail::write_npy(path, sheet, &lister.names);
}

} // namespace weft::detail

#pragma once

/// \file
/// A query's values, for analysis tools. Each function is a pass, and writes one row for each
/// entity, in the query's order. It takes the components to write, or a closure that returns a
/// field, or a pair, tuple or array of them. A field is a number, a bool, an enum or an Entity; in
/// CSV it can be text too. Files are replaced as by `save`. Each throws Error if the system
/// refuses, or unless there is one name for each field.

#include <weft/detail/codec.hpp>
#include <weft/query.hpp>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace weft {

namespace detail {

using FieldValue = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, float, double,
                                std::string_view>;

/// As NumPy writes it: 'b', 'i', 'u', 'f' or 'U', and the bytes. Text in UTF-8 has neither.
struct FieldType {
    char kind;
    std::size_t size;

    friend bool operator==(FieldType, FieldType) = default;
};

struct Sheet {
    std::vector<FieldType> types;
    bool is_one_field; ///< Not even a tuple of one.
    std::size_t rows;
    std::function<void(std::size_t row, FieldValue* fields)> read;
    std::optional<std::vector<std::size_t>> shape = {}; ///< Of the rows, if they are no plain list.
};

void write_npy(const std::filesystem::path& path, const Sheet& sheet,
               const std::vector<std::string>* names);
void write_csv(const std::filesystem::path& path, const Sheet& sheet,
               const std::vector<std::string>& names);

template <class T>
inline constexpr bool is_field = std::is_same_v<T, Entity> || std::is_enum_v<T> ||
                                 std::is_convertible_v<const T&, std::string_view> ||
                                 (std::is_arithmetic_v<T> && sizeof(T) <= 8);

template <class Row>
constexpr bool is_row_of_fields() {
    if constexpr (requires { std::tuple_size<Row>::value; }) {
        return []<std::size_t... I>(std::index_sequence<I...>) {
            return (... && is_field<std::remove_cvref_t<std::tuple_element_t<I, Row>>>);
        }(std::make_index_sequence<std::tuple_size_v<Row>>{});
    } else if constexpr (!std::is_void_v<Row>) {
        return is_field<Row>;
    }
    return false;
}

template <class Fn, Threading How>
constexpr bool check_exporter() {
    if constexpr (check_closure<Fn, How>()) {
        static_assert(
            is_row_of_fields<ResultOf<Fn>>(),
            "weft: export takes numbers, bools, enums, entities and text, alone or in a "
            "pair, tuple or array; for whole structs, write 'export_csv<Pos>(query, path)'");
        return is_row_of_fields<ResultOf<Fn>>();
    }
    return false;
}

template <class T>
auto field_of(const T& value) {
    if constexpr (std::is_same_v<T, Entity>) {
        return value.bits();
    } else if constexpr (std::is_enum_v<T>) {
        return static_cast<std::underlying_type_t<T>>(value);
    } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
        if constexpr (std::is_pointer_v<T>) {
            return std::string_view(value != nullptr ? value : "");
        } else {
            return std::string_view(value);
        }
    } else {
        return value;
    }
}

template <class T>
constexpr FieldType type_of_field() {
    using F = decltype(field_of(std::declval<T>()));
    return !std::is_arithmetic_v<F>      ? FieldType{}
           : std::is_same_v<F, bool>     ? FieldType{'b', 1}
           : std::is_floating_point_v<F> ? FieldType{'f', sizeof(F)}
                                         : FieldType{std::is_signed_v<F> ? 'i' : 'u', sizeof(F)};
}

template <class F>
FieldValue widened_field(F field) {
    if constexpr (std::is_integral_v<F> && !std::is_same_v<F, bool>) {
        return static_cast<std::conditional_t<std::is_signed_v<F>, std::int64_t, std::uint64_t>>(
            field);
    } else {
        return field;
    }
}

/// Text is copied, since it is written after the pass has let go of its claim.
template <class T>
using KeptField = std::conditional_t<type_of_field<T>() == FieldType{}, std::string,
                                     decltype(field_of(std::declval<T>()))>;

template <class Row>
auto kept_fields(const Row& row) {
    const auto keep = []<class... Ts>(const Ts&... parts) {
        return std::tuple{KeptField<Ts>(field_of(parts))...};
    };
    if constexpr (requires { std::tuple_size<Row>::value; }) {
        return std::apply(keep, row);
    } else {
        return keep(row);
    }
}

template <class... Fields>
Sheet sheet_of(std::vector<std::tuple<Fields...>> rows, bool is_one_field) {
    return {
        {type_of_field<Fields>()...},
        is_one_field,
        rows.size(),
        [all = std::move(rows)](std::size_t row, FieldValue* fields) {
            std::apply(
                [&](const auto&... parts) { ((*fields++ = widened_field(field_of(parts))), ...); },
                all[row]);
        }};
}

/// Runs the pass, and keeps its values as fields.
template <Threading How, class Fn>
Sheet sheet_of(const BasicQuery<How>& query, Fn& fn) {
    if constexpr (check_exporter<Fn, How>()) {
        const auto keeping = [&fn]<class... Ps>(TypeList<Ps...> /*parameters*/) {
            return [&fn](Ps... arguments) { return kept_fields(fn(arguments...)); };
        }(typename Signature<Fn>::Parameters{});
        return sheet_of(
            query.collect(keeping), !requires { std::tuple_size<ResultOf<Fn>>::value; });
    } else {
        return {};
    }
}

/// The members of some components, row by row.
class MemberSheet {
public:
    /// A null type stands for the Entity. Throws Error if Weft cannot see all the members.
    MemberSheet(const Core& core, ComponentTypes types, const char* call);
    MemberSheet(const MemberSheet&) = delete;
    MemberSheet& operator=(const MemberSheet&) = delete;
    ~MemberSheet();

    template <class... Ts, Threading How>
    void fill(const BasicQuery<How>& query) {
        query.serial().each(
            [this](std::conditional_t<std::is_same_v<Ts, Entity>, Entity, const Ts&>... values) {
                add_row(std::array<const std::byte*, sizeof...(Ts)>{bytes_of(values)...});
            });
    }

    void write_csv(const std::filesystem::path& path) const;
    void write_npy(const std::filesystem::path& path) const;

private:
    struct Rows;

    void add_row(std::span<const std::byte* const> values);

    std::unique_ptr<Rows> rows_;
};

template <class T>
inline constexpr const ComponentType* exported_type = &component_type<T>;
template <>
inline constexpr const ComponentType* exported_type<Entity> = nullptr;

} // namespace detail

/// CSV with a column for each member of these components, under a heading such as `unit.at.x`. A
/// `weft::Entity` among them adds the handles. An enumerator is written as its name, an empty
/// optional as an empty cell, and a container or variant as one cell of text.
template <class First, class... Rest, detail::Threading How>
void export_csv(const BasicQuery<How>& query, const std::filesystem::path& path) {
    detail::MemberSheet sheet(
        detail::QueryTerms::of(query).core(),
        std::array{detail::exported_type<First>, detail::exported_type<Rest>...}, "export_csv");
    sheet.fill<First, Rest...>(query);
    sheet.write_csv(path);
}

/// A NumPy array of records, with a field for each column of `export_csv`. An enumerator is its
/// number. An optional adds a field that ends in `.has_value`, and is 0 or NaN where it is empty.
template <class First, class... Rest, detail::Threading How>
void export_npy(const BasicQuery<How>& query, const std::filesystem::path& path) {
    detail::MemberSheet sheet(
        detail::QueryTerms::of(query).core(),
        std::array{detail::exported_type<First>, detail::exported_type<Rest>...}, "export_npy");
    sheet.fill<First, Rest...>(query);
    sheet.write_npy(path);
}

/// NumPy's format: an array of one dimension, or of two if there are several fields, which must
/// then be of one type.
template <detail::Threading How, class Fn>
void export_npy(const BasicQuery<How>& query, const std::filesystem::path& path, Fn fn) {
    detail::write_npy(path, detail::sheet_of(query, fn), nullptr);
}

/// Writes what `fn` returns for each entity as a NumPy array of records, with these field names.
template <detail::Threading How, class Fn>
void export_npy(const BasicQuery<How>& query, const std::filesystem::path& path,
                const std::vector<std::string>& names, Fn fn) {
    detail::write_npy(path, detail::sheet_of(query, fn), &names);
}

/// NumPy's format, for a span or another range of fields, or of tuples or arrays of them: an array
/// of this shape, whose last index runs fastest. Tuples add a dimension. Throws Error unless the
/// shape has as many elements as the range.
template <class Range>
    requires(detail::is_row_of_fields<std::ranges::range_value_t<Range>>())
void export_npy(const Range& values, const std::filesystem::path& path,
                std::vector<std::size_t> shape) {
    using Row = std::ranges::range_value_t<Range>;
    std::vector<decltype(detail::kept_fields(std::declval<Row>()))> rows;
    for (const Row& row : values) {
        rows.push_back(detail::kept_fields(row));
    }
    detail::Sheet sheet = detail::sheet_of(
        std::move(rows), !requires { std::tuple_size<Row>::value; });
    sheet.shape = std::move(shape);
    detail::write_npy(path, sheet, nullptr);
}

/// NumPy's format, for a `weft::Field`: an array that is indexed as `[y, x]` or `[z, y, x]`.
template <class AnyField, class = typename AnyField::Stencil>
void export_npy(const AnyField& field, const std::filesystem::path& path) {
    std::vector<std::size_t> shape;
    for (std::size_t axis = AnyField::dimensions; axis-- > 0;) {
        shape.push_back(static_cast<std::size_t>(field.extent()[axis]));
    }
    export_npy(field.values(), path, std::move(shape));
}

/// CSV with a line of names. Numbers are written so that they read back exactly. Text is quoted,
/// and gets a leading apostrophe if a spreadsheet would take it for a formula.
template <detail::Threading How, class Fn>
void export_csv(const BasicQuery<How>& query, const std::filesystem::path& path,
                const std::vector<std::string>& names, Fn fn) {
    detail::write_csv(path, detail::sheet_of(query, fn), names);
}

} // namespace weft

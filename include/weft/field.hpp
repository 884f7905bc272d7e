#pragma once

/// \file
/// A value for each cell of a lattice: scent, heat, vegetation.

#include <weft/detail/compiler.hpp>
#include <weft/detail/signature.hpp>
#include <weft/detail/sim/lattice.hpp>
#include <weft/detail/sim/work.hpp>
#include <weft/detail/types/outline_of.hpp>
#include <weft/error.hpp>
#include <weft/sim/box.hpp>
#include <weft/sim/rng.hpp>
#include <weft/sim/sender.hpp>

#include <array>
#include <optional>
#include <span>
#include <vector>

namespace weft {

class StepList;

/// A `T` for each cell of a lattice of `D` dimensions. It is a value, and can be a resource.
/// Many threads may read it at once, while nobody writes it.
template <std::size_t D, class T>
class Field {
    static_assert(D == 2 || D == 3, "weft: a Field has two or three dimensions");
    static_assert(std::is_trivially_copyable_v<T> && std::is_default_constructible_v<T>,
                  "weft: a Field's values must be trivially copyable, with a default constructor");
    static_assert(!std::is_same_v<T, bool>,
                  "weft: a Field cannot hold bools; use std::uint8_t or an enum");

public:
    /// A place or an offset: the signed `x`, `y` and in three dimensions `z`, or `[axis]`. It is
    /// made from any integers, has `+`, `-` and `==`, and can be the key of a GroupBy or a Contest.
    using Cell = detail::Cell<D>;

    /// What a `Sender` takes: `amount` is added to the cell when the pass ends, in serial order. If
    /// one is outside a bounded field, the pass throws Error and adds none.
    struct Item {
        Cell cell; ///< Where.
        T amount;  ///< How much.
    };

    class Stencil;

    static constexpr std::size_t dimensions = D; ///< 2 or 3.

    /// With no cells, until it is assigned or loaded.
    Field() = default;

    /// `edges` is one kind for all axes, or one for each in braces. Each cell starts as `value`,
    /// and those beyond a bounded side are `outside` for good. Throws Error unless each side is at
    /// least 1.
    explicit Field(const Cell& extent, detail::EdgesByAxis<D> edges = Edges::bounded,
                   const T& value = {}, const std::optional<T>& outside = std::nullopt)
        : lattice_{extent, edges.along}, values_(lattice_.checked_size(sizeof(T)), value),
          outside_(outside.value_or(T{})), has_outside_(outside.has_value()) {}

    /// Copies the cells.
    Field(const Field& other)
        : lattice_(other.lattice_), values_(other.values_), outside_(other.outside_),
          has_outside_(other.has_outside_) {}
    /// Leaves the other with no cells.
    Field(Field&& other) noexcept { swap(other); }
    /// Copies the other's extent, edges and cells.
    Field& operator=(const Field& other) { return *this = Field(other); }
    /// Takes them, and leaves the other with no cells.
    Field& operator=(Field&& other) noexcept {
        Field(std::move(other)).swap(*this);
        return *this;
    }
    ~Field() = default;

    /// The number of cells along each axis.
    [[nodiscard]] const Cell& extent() const { return lattice_.extent; }
    /// Along one axis, as it was given.
    [[nodiscard]] Edges edges(std::size_t axis = 0) const { return lattice_.edges.at(axis); }

    /// All cells, with x fastest. Good until the next `update`, assignment, restore or load.
    [[nodiscard]] std::span<T> values() { return values_; }
    /// \copydoc values
    [[nodiscard]] std::span<const T> values() const { return values_; }

    /// For writing. A cell is wrapped along periodic axes; if it is still outside, this throws
    /// Error.
    T& operator[](const Cell& cell) { return values_[lattice_.index_for_writing(cell)]; }
    /// As `get`.
    T operator[](const Cell& cell) const { return get(cell); }
    /// For reading. A cell outside is wrapped, mirrored or fixed, as the edges say.
    [[nodiscard]] T get(const Cell& cell) const {
        return lattice_.is_inside(cell) ? values_[lattice_.index_of(cell)] : get_outside(cell);
    }

    /// Whether the cell can be written: any cell of a periodic field can.
    [[nodiscard]] bool contains(const Cell& cell) const { return lattice_.is_inside(wrap(cell)); }
    /// The same cell, within the sides along each periodic axis.
    [[nodiscard]] Cell wrap(const Cell& cell) const { return lattice_.wrap(cell); }

    /// The cell of a position, wrapped, if each cell is 1 wide and the first starts at 0. Throws
    /// Error if the position is not finite.
    template <std::floating_point Real = double>
    [[nodiscard]] Cell cell_of(const Point<D, Real>& position) const {
        Cell cell;
        for (std::size_t axis = 0; axis < D; ++axis) {
            const auto side = static_cast<double>(extent()[axis]);
            cell[axis] = lattice_.coordinate_of(position[axis], 0, side, axis);
        }
        return cell;
    }
    /// The cell of a position, wrapped, if the field covers that box. Throws Error if either is not
    /// finite.
    template <std::floating_point Real>
    [[nodiscard]] Cell cell_of(const std::type_identity_t<Point<D, Real>>& position,
                               const Box<D, Real>& box) const {
        const Point<D, Real> inside = box.wrap(position);
        Cell cell;
        for (std::size_t axis = 0; axis < D; ++axis) {
            cell[axis] = lattice_.coordinate_of(inside[axis], box.low[axis], box.high[axis], axis);
        }
        return cell;
    }

    /// For range-for: the other cells that are at most `radius` away along every axis, x fastest.
    /// Each comes once and wrapped, and none is outside. Throws Error for a negative radius.
    [[nodiscard]] auto moore(const Cell& centre, std::int64_t radius = 1) const {
        return detail::Neighbourhood<D>(detail::Metric::moore, radius, lattice_, centre);
    }
    /// As `moore`, for the cells that at most `radius` steps along the axes reach.
    [[nodiscard]] auto von_neumann(const Cell& centre, std::int64_t radius = 1) const {
        return detail::Neighbourhood<D>(detail::Metric::von_neumann, radius, lattice_, centre);
    }
    /// The offsets of a Moore neighbourhood, for a Stencil.
    [[nodiscard]] static auto moore(std::int64_t radius = 1) {
        return detail::Neighbourhood<D>(detail::Metric::moore, radius);
    }
    /// The offsets of a von Neumann neighbourhood, for a Stencil.
    [[nodiscard]] static auto von_neumann(std::int64_t radius = 1) {
        return detail::Neighbourhood<D>(detail::Metric::von_neumann, radius);
    }

    /// Sets each cell to what `fn(const Stencil&)` returns for it, from the old values. It runs in
    /// parallel: in a world's closure, job or `edit` on that world's threads, and else on the
    /// caller's TBB arena. As in any closure, `fn` may stage and glance, and other calls on a
    /// world throw Error. If it throws, the old values stay.
    template <class Fn>
    void update(const Fn& fn);

    /// Whether the extents, edges and cells are equal.
    friend bool operator==(const Field& a, const Field& b) {
        return a.extent() == b.extent() && a.lattice_.edges == b.lattice_.edges &&
               a.values_ == b.values_ && a.outside_ == b.outside_;
    }

    /// For `weft::serialized`. Values that are no numbers or enums need a `serialize` of their own.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (Archive::is_loading::value) {
            Field loaded;
            if (loaded.transfer(archive) != D || !loaded.has_all_cells()) {
                throw Error("weft: a stored Field has other dimensions, or lacks cells");
            }
            swap(loaded);
        } else {
            transfer(archive);
        }
    }

private:
    friend StepList;
    friend detail::ChannelAccess;
    template <class>
    friend struct detail::OwnOutline;

    template <class Fn>
    class Update;

    /// The edges have a short form for a field that is periodic, or bounded by `T{}`.
    template <class Archive>
    std::uint8_t transfer(Archive& archive) {
        constexpr std::uint8_t long_form = 2;
        const auto is_all = [&](Edges kind) {
            return lattice_.edges == detail::EdgesByAxis<D>(kind).along;
        };
        std::uint8_t axes = D;
        std::uint8_t form = has_outside_              ? long_form
                            : is_all(Edges::bounded)  ? 0
                            : is_all(Edges::periodic) ? 1
                                                      : long_form;
        archive(axes);
        if (axes != D) {
            return axes;
        }
        archive(form, lattice_.extent, values_);
        if (form == long_form) {
            archive(lattice_.edges[0], lattice_.edges[1]);
            if constexpr (D == 3) {
                archive(lattice_.edges[2]);
            }
            archive(outside_, has_outside_);
        } else if (Archive::is_loading::value) {
            lattice_.edges.fill(form == 0 ? Edges::bounded : Edges::periodic);
        }
        return axes;
    }
    [[nodiscard]] bool has_all_cells() const { return lattice_.has_size(values_.size()); }

    void swap(Field& other) noexcept {
        std::swap(outside_, other.outside_);
        std::swap(has_outside_, other.has_outside_);
        std::swap(lattice_, other.lattice_);
        values_.swap(other.values_);
    }

    [[nodiscard]] WEFT_NOINLINE T get_outside(Cell cell) const {
        cell = lattice_.source_of(cell);
        return lattice_.is_inside(cell) ? values_[lattice_.index_of(cell)] : outside_;
    }

    // As a channel.

    void send(const Item& item) { (*this)[item.cell] += item.amount; }
    void check_items() const {
        for (const Item& item : items_) {
            static_cast<void>(lattice_.index_for_writing(item.cell));
        }
    }
    void received(const detail::Core& /*core*/, std::size_t /*count*/) noexcept {
        for (const Item& item : items_) {
            send(item);
        }
        items_.clear();
    }

    /// The job of `StepList::update`. `Self` is the resource, which may derive from this class.
    template <class Self, class Fn>
    static auto update_job(Fn fn) {
        if constexpr (std::is_invocable_v<const Fn&, const Stencil&>) {
            return [fn](Res<Self> field) { field->update(fn); };
        } else {
            return update_job<Self>(std::move(fn), typename detail::Signature<Fn>::Parameters{});
        }
    }
    template <class Self, class Fn, class First, class... Ps>
    static auto update_job(Fn fn, detail::TypeList<First, Ps...> /*parameters*/) {
        static_assert(
            !detail::Signature<Fn>::is_mutable &&
                (... && (detail::ParameterTraits<Ps>::description.role == detail::Role::rng ||
                         (detail::ParameterTraits<Ps>::description.role == detail::Role::resource &&
                          !detail::ParameterTraits<Ps>::description.writes))),
            "weft: the closure of update takes a Stencil and then only 'Res<const R>' and Rng, and "
            "is not 'mutable'");
        return [fn](Res<Self> field, Ps... arguments) {
            [&](auto... for_cell) {
                field->update(
                    [&](const Stencil& stencil) { return fn(stencil, for_cell(stencil)...); });
            }(static_cast<const Field&>(*field).argument_for_cells(arguments)...);
        };
    }

    template <class R>
    [[nodiscard]] auto argument_for_cells(Res<R> resource) const {
        return [resource](const Stencil& /*stencil*/) { return resource; };
    }

    [[nodiscard]] auto argument_for_cells(Rng rng) const {
        return [this, seed = rng()](const Stencil& stencil) {
            return Rng(seed, 0, lattice_.index_of(stencil.cell()));
        };
    }

    detail::Lattice<D> lattice_;
    std::vector<T> values_;
    T outside_{};
    bool has_outside_ = false;   ///< Whether that was given. A `T` may have no `==` to tell.
    std::vector<T> next_;        ///< What `update` writes.
    std::vector<T> blank_;       ///< A row outside a bounded field.
    detail::Buffer<Item> items_; ///< Empty, except while a pass delivers.
};

/// The old values around one cell, during `update`. Offsets are read as by `Field::get`. Constant
/// ones of up to 2 along each axis are fastest: they let the compiler vectorise the closure.
template <std::size_t D, class T>
class Field<D, T>::Stencil {
public:
    /// Its place.
    [[nodiscard]] Cell cell() const { return cell_; }

    /// The value at an offset from it.
    T operator[](const Cell& offset) const {
        const std::int64_t dz = D == 3 ? offset[D - 1] : 0;
        const std::int64_t x = cell_.x + offset.x;
        const bool is_in_row = (is_inner_ && is_near(offset.x)) || (x >= 0 && x < width_);
        return is_in_row && is_near(offset.y) && is_near(dz) ? rows_[row_number(offset.y, dz)][x]
                                                             : field_->get(cell_ + offset);
    }
    /// The value at an offset of one integer for each axis.
    template <std::integral... Integers>
        requires(sizeof...(Integers) == D)
    T operator()(Integers... offset) const {
        return (*this)[Cell(offset...)];
    }

private:
    friend Field;

    static constexpr std::int64_t reach = 2;
    static constexpr std::int64_t side = 2 * reach + 1;
    /// The starts of the rows around the cell's own, wrapped or blank.
    using Rows = std::array<const T*, D == 3 ? side * side : side>;

    static constexpr bool is_near(std::int64_t offset) {
        return offset >= -reach && offset <= reach;
    }
    static constexpr std::size_t row_number(std::int64_t dy, std::int64_t dz) {
        return static_cast<std::size_t>((D == 3 ? (dz + reach) * side : 0) + dy + reach);
    }

    Stencil(const Field& field, const Rows& rows, std::int64_t width, Cell cell, bool is_inner)
        : field_(&field), rows_(rows.data()), width_(width), cell_(cell), is_inner_(is_inner) {}

    const Field* field_;
    const T* const* rows_;
    std::int64_t width_;
    Cell cell_;
    bool
        is_inner_; ///< Whether `reach` cells lie to each side. The inner loop has it as a constant.
};

/// \cond
/// Rows are never split, so the loop that a cell runs in follows from the extent alone.
template <std::size_t D, class T>
template <class Fn>
class Field<D, T>::Update {
public:
    static void run(const void* erased, std::size_t begin, std::size_t end) {
        const Update& update = *static_cast<const Update*>(erased);
        Field& field = *update.field;
        Cell start;
        start.y = static_cast<std::int64_t>(begin) % field.extent().y;
        start[D - 1] = D == 3 ? static_cast<std::int64_t>(begin) / field.extent().y : start.y;
        for (std::size_t row = begin; row < end; ++row) {
            run_row(field, *update.fn, start, &field.next_[field.lattice_.index_of(start)]);
            if (++start.y == field.extent().y) {
                start.y = 0;
                ++start[D - 1];
            }
        }
    }

    Field* field;
    const Fn* fn;

private:
    static typename Stencil::Rows rows_around(const Field& field, const Cell& start) {
        constexpr std::int64_t layers = D == 3 ? Stencil::reach : 0;
        typename Stencil::Rows rows;
        for (std::int64_t dz = -layers; dz <= layers; ++dz) {
            for (std::int64_t dy = -Stencil::reach; dy <= Stencil::reach; ++dy) {
                Cell row = start;
                row.y += dy;
                row[D - 1] += dz;
                row = field.lattice_.is_inside(row) ? row : field.lattice_.source_of(row);
                rows[Stencil::row_number(dy, dz)] =
                    field.lattice_.is_inside(row) ? &field.values_[field.lattice_.index_of(row)]
                                                  : field.blank_.data();
            }
        }
        return rows;
    }

    // The attributes and the groups are for g++, as in RowLoop.
    WEFT_NOINLINE WEFT_FLATTEN static void run_row(const Field& field, const Fn& fn, Cell cell,
                                                   T* WEFT_RESTRICT out) {
        constexpr std::int64_t group = 16;
        const typename Stencil::Rows rows = rows_around(field, cell);
        const std::int64_t width = field.extent().x;
        const auto visit = [&](std::int64_t x, bool is_inner) {
            cell.x = x;
            out[x] = static_cast<T>(fn(Stencil(field, rows, width, cell, is_inner)));
        };
        std::int64_t x = 0;
        for (; x < (std::min)(Stencil::reach, width); ++x) {
            visit(x, false);
        }
        for (; x + group <= width - Stencil::reach; x += group) {
            WEFT_UNROLL(1)
            for (std::int64_t i = 0; i < group; ++i) { // The vector loop.
                visit(x + i, true);
            }
        }
        for (; x < width - Stencil::reach; ++x) {
            visit(x, true);
        }
        for (; x < width; ++x) {
            visit(x, false);
        }
    }
};

template <std::size_t D, class T>
template <class Fn>
void Field<D, T>::update(const Fn& fn) {
    static_assert(std::is_invocable_v<const Fn&, const Stencil&>,
                  "weft: the closure of update takes 'const Stencil&', and is not 'mutable'");
    static_assert(
        !detail::truncates<std::remove_cvref_t<std::invoke_result_t<const Fn&, const Stencil&>>, T>,
        "weft: this Field holds integers, so the result of update would lose its fraction; round "
        "it in the closure");
    if (!values_.empty()) {
        const auto width = static_cast<std::size_t>(extent().x);
        next_.resize(values_.size());
        blank_.assign(width, outside_);
        const Update<Fn> update{this, &fn};
        detail::for_measured_ranges(values_.size() / width, &Update<Fn>::run, &update);
        values_.swap(next_);
    }
}

namespace detail {

template <std::size_t D, class T>
Field<D, T> field_class(const Field<D, T>*);

/// A derived class that adds members is opaque.
template <class AnyField>
    requires requires(AnyField* field) { requires sizeof(field_class(field)) == sizeof(AnyField); }
struct OwnOutline<AnyField> {
    using Own = decltype(field_class(std::declval<AnyField*>()));
    using Parts =
        TypeList<decltype(Own::lattice_), decltype(Own::values_), decltype(Own::outside_), bool>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        add_described<AnyField>(out, members("lattice", &Own::lattice_, "cells", &Own::values_,
                                             "outside", &Own::outside_, "has_outside",
                                             &Own::has_outside_));
        out.check = [](std::byte* erased) {
            if (const Own& field = *typed<AnyField>(erased); !field.has_all_cells()) {
                throw Error("a stored Field lacks cells");
            }
        };
    }
};

} // namespace detail
/// \endcond

} // namespace weft

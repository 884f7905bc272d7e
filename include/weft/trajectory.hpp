#pragma once

/// \file
/// Files for viewers: particles as extended XYZ, which ASE and OVITO open, and a Field as VTK,
/// which ParaView and meshio open.

#include <weft/field.hpp>
#include <weft/query.hpp>
#include <weft/series.hpp>

#include <tuple>

namespace weft {

namespace detail {

/// Values of one type that lie `stride` bytes apart.
struct OutlinedValues {
    Outliner outline;
    const std::byte* first;
    std::size_t stride;
};

struct AnyBox {
    std::size_t dimensions;
    std::array<double, 3> low{};
    std::array<double, 3> side{};
    std::array<bool, 3> is_periodic{};
};

void write_vtk(const std::filesystem::path& path, const std::string& name, const AnyBox& box,
               std::array<std::int64_t, 3> extent, const OutlinedValues& cells);

template <std::size_t D, class Real>
AnyBox any_box(const Box<D, Real>& box) {
    static_assert(D == 2 || D == 3, "weft: a viewer's file has two or three dimensions");
    AnyBox any{D};
    for (std::size_t axis = 0; axis < D; ++axis) {
        any.low[axis] = box.low[axis];
        any.side[axis] = box.side(axis);
        any.is_periodic[axis] = box.is_periodic[axis];
    }
    return any;
}

} // namespace detail

/// An extended XYZ file with a frame for each step. Each frame reaches the system at once. For one
/// thread at a time.
class Trajectory {
public:
    /// Replaces the file. Throws Error if the system refuses.
    explicit Trajectory(std::filesystem::path path);

    /// For a run that resumes at `first_step`: keeps the file's frames for the steps before it.
    /// From step 0 or an earlier one, a file that has no such frames is replaced.
    ///
    /// Also throws Error, and leaves the file as it is, if that is missing, is no trajectory, has a
    /// frame that is not whole or not in order, or ends too early for the spacing of its steps.
    Trajectory(std::filesystem::path path, detail::SeriesStep first_step);

    /// Pass: adds a frame of the query's entities that have all these components. The first two or
    /// three numbers of `Position` are the place. Each member of the others is a property of its
    /// name, and one called `species` is the chemical symbol. `id` is the entity's slot.
    ///
    /// Throws Error for a member that is no number, enumeration, bool or array of those; if the
    /// step is before `first_step` or not after the last one; or if the system refuses. The file
    /// then has no part of the frame.
    template <class Position, class... More, detail::Threading How, std::size_t D, class Real>
    void add(detail::SeriesStep step, const BasicQuery<How>& query, const Box<D, Real>& box) {
        using Row = std::tuple<Entity, Position, More...>;
        const std::vector<Row> rows =
            query.collect([](Entity entity, const Position& position, const More&... more) {
                return Row(entity, position, more...);
            });
        const auto column = [&]<class T>(std::type_identity<T> /*type*/) {
            return detail::OutlinedValues{
                &detail::outline<T>,
                rows.empty() ? nullptr : detail::bytes_of(std::get<T>(rows[0])), sizeof(Row)};
        };
        const std::array columns{column(std::type_identity<Entity>()),
                                 column(std::type_identity<Position>()),
                                 column(std::type_identity<More>())...};
        add_frame(step.number, detail::any_box(box), rows.size(), columns);
    }

private:
    void add_frame(std::int64_t step, const detail::AnyBox& box, std::size_t count,
                   std::span<const detail::OutlinedValues> columns);

    std::filesystem::path path_;
    std::int64_t first_step_ = (std::numeric_limits<std::int64_t>::min)();
    std::optional<std::int64_t> last_step_;
};

/// Writes a field that covers a box, as VTK's structured points with a value for each cell. A
/// number is called `name`, and the members of a struct have their own names. Throws Error as
/// `Trajectory::add` does.
template <std::size_t D, class T, class Real>
void export_vtk(const Field<D, T>& field, const Box<D, Real>& box,
                const std::filesystem::path& path, const std::string& name = "value") {
    const auto& extent = field.extent();
    detail::write_vtk(path, name, detail::any_box(box),
                      {extent.x, extent.y, D == 3 ? extent[D - 1] : 1},
                      {&detail::outline<T>, std::as_bytes(field.values()).data(), sizeof(T)});
}

/// As the other `export_vtk`, for cells that are 1 wide.
template <std::size_t D, class T>
void export_vtk(const Field<D, T>& field, const std::filesystem::path& path,
                const std::string& name = "value") {
    Box<D, double> box;
    for (std::size_t axis = 0; axis < D; ++axis) {
        box.high[axis] = static_cast<double>(field.extent()[axis]);
    }
    export_vtk(field, box, path, name);
}

} // namespace weft

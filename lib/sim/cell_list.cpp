// The cells of one row along the first axis lie together in memory, so a search reads one run of
// points for each row that its sphere meets. Cells are short along that axis, which lets it cut
// each run close to the sphere. It lists the runs first, four at a time, and then filters them.

#include "platform/filter_radius.hpp"
#include "platform/simd.hpp"

#include <weft/detail/sim/cell_list.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail {

namespace {

using Floats = Simd<float, 4>;
using Numbers = Simd<std::int32_t, 4>;

constexpr float cuts_along_row = 8;

Floats at_least_zero(Floats x) {
    return blend(x > 0.0F, x, Floats{});
}

/// `cells` counts from the start of an axis. The result is from 0 to `last`, even for NaN.
Numbers nearest_cells(Floats cells, Floats last) {
    return truncated(at_least_zero(blend(cells < last, cells, last)));
}

/// With zeros for the axes that it lacks.
template <std::size_t D>
Floats widened(const std::array<float, D>& point) {
    return Floats{point[0], point[1], D == 3 ? point[D - 1] : 0, 0};
}

} // namespace

void Candidates::grow(std::size_t capacity) {
    std::vector<std::uint32_t> larger(capacity);
    std::copy_n(data_, size_, larger.data());
    heap_ = std::move(larger);
    data_ = heap_.data();
    capacity_ = capacity;
}

template <std::size_t D>
class CellList<D>::Search {
public:
    Search(const CellList& cell_list, const Point& centre, float reach, Candidates& found)
        : cell_list_(&cell_list), centre_(centre), limit_(reach * reach), found_(&found),
          first_(cells_at(cell_list, widened(centre) - reach)),
          last_(cells_at(cell_list, widened(centre) + reach)) {}

    static Numbers cells_at(const CellList& cell_list, Floats point) {
        return nearest_cells(point * widened(cell_list.cells_per_unit_),
                             widened(cell_list.last_cell_));
    }

    void run() {
        for (std::int32_t layer = first_[2]; layer <= last_[2]; ++layer) {
            const float gap = D == 3 ? gaps(D - 1, layer)[0] : 0;
            for (std::int32_t row = first_[1]; row <= last_[1]; row += 4) {
                list_four_runs(layer, row, limit_ - gap * gap);
            }
        }
        filter_ranges();
    }

private:
    /// From the centre to four slabs of cells.
    [[nodiscard]] Floats gaps(std::size_t axis, std::int32_t first) const {
        const float side = cell_list_->cell_side_[axis];
        const Floats low = (static_cast<float>(first) + Floats{0, 1, 2, 3}) * side - centre_[axis];
        return at_least_zero(low) + at_least_zero(-(low + side));
    }

    /// `room` is the square of how far the sphere reaches within the layer.
    void list_four_runs(std::int32_t layer, std::int32_t first_row, float room) {
        const Floats gap = gaps(1, first_row);
        const Numbers met = gap * gap <= room;
        const Floats width = square_root(at_least_zero(room - gap * gap));
        const Floats last = Floats{} + cell_list_->last_cell_[0];
        const Numbers begin =
            nearest_cells((centre_[0] - width) * cell_list_->cells_per_unit_[0], last);
        const Numbers end =
            nearest_cells((centre_[0] + width) * cell_list_->cells_per_unit_[0], last) + 1;

        const auto [row_cells, layer_rows] =
            std::pair(cell_list_->counts_[0], cell_list_->counts_[1]);
        const std::uint32_t* starts =
            cell_list_->buckets_.starts().data() + (layer * layer_rows + first_row) * row_cells;
        std::size_t count = count_;
        const auto rows = static_cast<std::size_t>(std::clamp(last_[1] + 1 - first_row, 0, 4));
        for (std::size_t i = 0; i < rows; ++i, starts += row_cells) {
            runs_[count] = {starts[begin[i]], starts[end[i]]};
            count += met[i] != 0 ? 1 : 0;
        }
        count_ = count;
        if (count + 4 > runs_.size()) {
            filter_ranges();
        }
    }

    void filter_ranges() {
        const std::span<const IndexRange> runs(runs_.data(), count_);
        count_ = 0;
        std::size_t most = filter_margin;
        for (const IndexRange run : runs) {
            most += run.end - run.begin;
        }
        RadiusFilter<D> task{{}, centre_, limit_};
        for (std::size_t axis = 0; axis < D; ++axis) {
            task.coordinates[axis] = cell_list_->coordinates_[axis].data();
        }
        found_->set_end(filter_radius(task, runs, found_->make_room(most)));
    }

    const CellList* cell_list_;
    Point centre_;
    float limit_;
    Candidates* found_;
    Numbers first_; ///< The cells that the sphere spans, along each axis.
    Numbers last_;
    std::size_t count_ = 0;
    std::array<IndexRange, 32> runs_;
};

template <std::size_t D>
void CellList<D>::lay_out(const Point& extent, float radius, std::size_t points) {
    const float most = std::min(2 * static_cast<float>(points) + 64, 0x1p29F);
    Point counts{};
    for (std::size_t axis = 0; axis < D; ++axis) {
        const float fit = (axis == 0 ? cuts_along_row : 1) * extent[axis] / radius;
        counts[axis] = std::clamp(std::floor(fit), 1.0F, 0x1p20F);
    }
    while (counts[0] * counts[1] * (D == 3 ? counts[D - 1] : 1) > most) {
        float& finest = *std::ranges::max_element(counts, {}, [&](const float& count) {
            return count > 1 ? count / extent[static_cast<std::size_t>(&count - counts.data())] : 0;
        });
        finest = std::floor(finest * 0.75F);
    }
    for (std::size_t axis = 0; axis < D; ++axis) {
        counts_[axis] = static_cast<std::int32_t>(counts[axis]);
        last_cell_[axis] = counts[axis] - 1;
        cells_per_unit_[axis] = counts[axis] / extent[axis];
        cell_side_[axis] = extent[axis] / counts[axis];
    }
}

template <std::size_t D>
std::uint32_t CellList<D>::cell_of(const Point& point) const {
    const Numbers cell = Search::cells_at(*this, widened(point));
    return static_cast<std::uint32_t>((cell[2] * counts_[1] + cell[1]) * counts_[0] + cell[0]);
}

template <std::size_t D>
std::span<const std::uint32_t> CellList<D>::sort(const Core& core, std::span<const Point> points) {
    const std::span<std::uint32_t> cells = buckets_.prepare(points.size());
    for_indices(&core, points.size(), [&](std::size_t i) { cells[i] = cell_of(points[i]); });
    const std::int32_t cell_count = counts_[0] * counts_[1] * (D == 3 ? counts_[D - 1] : 1);
    buckets_.sort(&core, static_cast<std::size_t>(cell_count));

    const std::span<const std::uint32_t> order = buckets_.order();
    for (std::vector<float>& column : coordinates_) {
        column.resize(points.size() + filter_margin);
    }
    for_indices(&core, points.size(), [&](std::size_t i) {
        for (std::size_t axis = 0; axis < D; ++axis) {
            coordinates_[axis][i] = points[order[i]][axis];
        }
    });
    return order;
}

template <std::size_t D>
void CellList<D>::search(const Point& centre, float radius, Candidates& found) const {
    Search(*this, centre, with_rounding_margin(radius), found).run();
}

template class CellList<2>;
template class CellList<3>;

} // namespace weft::detail

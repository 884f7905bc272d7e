// The cells of one row along the first axis lie together in memory, so a search reads one run of
// points for each row that its sphere meets. Cells are short along that axis, which lets it cut
// each run close to the sphere. It lists the runs first, four at a time, and then sifts them.

#include "sim/filter_radius.hpp"

#include <weft/detail/sim/cell_list.hpp>

#include <algorithm>
#include <utility>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace weft::detail {

namespace {

using Floats = float __attribute__((vector_size(16)));
using Numbers = std::int32_t __attribute__((vector_size(16)));

constexpr float cuts_along_row = 8;

Floats at_least_zero(Floats x) {
    return x > 0 ? x : Floats{};
}

Floats square_root(Floats x) {
#if defined(__SSE2__)
    return _mm_sqrt_ps(x);
#else
    return Floats{std::sqrt(x[0]), std::sqrt(x[1]), std::sqrt(x[2]), std::sqrt(x[3])};
#endif
}

/// `cells` counts from the start of an axis. The result is from 0 to `last`, even for NaN.
Numbers nearest_cells(Floats cells, Floats last) {
    return __builtin_convertvector(at_least_zero(cells < last ? cells : last), Numbers);
}

/// With zeros for the axes that it lacks.
template <std::size_t D>
Floats widened(const std::array<float, D>& point) {
    return Floats{point[0], point[1], D == 3 ? point[D - 1] : 0, 0};
}

} // namespace

void Places::grow(std::size_t capacity) {
    std::vector<std::uint32_t> larger(capacity);
    std::copy_n(data_, size_, larger.data());
    heap_ = std::move(larger);
    data_ = heap_.data();
    capacity_ = capacity;
}

template <std::size_t D>
class Sieve<D>::Search {
public:
    Search(const Sieve& sieve, const Point& centre, float reach, Places& found)
        : sieve_(&sieve), centre_(centre), limit_(reach * reach), found_(&found),
          first_(cells_at(sieve, widened(centre) - reach)),
          last_(cells_at(sieve, widened(centre) + reach)) {}

    static Numbers cells_at(const Sieve& sieve, Floats point) {
        return nearest_cells(point * widened(sieve.cells_per_unit_), widened(sieve.last_cell_));
    }

    void run() {
        for (std::int32_t layer = first_[2]; layer <= last_[2]; ++layer) {
            const float gap = D == 3 ? gaps(D - 1, layer)[0] : 0;
            for (std::int32_t row = first_[1]; row <= last_[1]; row += 4) {
                list_four_runs(layer, row, limit_ - gap * gap);
            }
        }
        sift_runs();
    }

private:
    /// From the centre to four slabs of cells.
    [[nodiscard]] Floats gaps(std::size_t axis, std::int32_t first) const {
        const float side = sieve_->cell_side_[axis];
        const Floats low = (static_cast<float>(first) + Floats{0, 1, 2, 3}) * side - centre_[axis];
        return at_least_zero(low) + at_least_zero(-(low + side));
    }

    /// `room` is the square of how far the sphere reaches within the layer.
    void list_four_runs(std::int32_t layer, std::int32_t first_row, float room) {
        const Floats gap = gaps(1, first_row);
        const Numbers met = gap * gap <= room;
        const Floats width = square_root(at_least_zero(room - gap * gap));
        const Floats last = Floats{} + sieve_->last_cell_[0];
        const Numbers begin =
            nearest_cells((centre_[0] - width) * sieve_->cells_per_unit_[0], last);
        const Numbers end =
            nearest_cells((centre_[0] + width) * sieve_->cells_per_unit_[0], last) + 1;

        const auto [row_cells, layer_rows] = std::pair(sieve_->counts_[0], sieve_->counts_[1]);
        const std::uint32_t* starts =
            sieve_->buckets_.starts().data() + (layer * layer_rows + first_row) * row_cells;
        std::size_t count = count_;
        for (std::int32_t i = 0; i < std::min(4, last_[1] + 1 - first_row);
             ++i, starts += row_cells) {
            runs_[count] = {starts[begin[i]], starts[end[i]]};
            count += met[i] != 0 ? 1 : 0;
        }
        count_ = count;
        if (count + 4 > runs_.size()) {
            sift_runs();
        }
    }

    void sift_runs() {
        const std::span<const PlaceRun> runs(runs_.data(), std::exchange(count_, 0));
        std::size_t most = sift_margin;
        for (const PlaceRun run : runs) {
            most += run.end - run.begin;
        }
        SiftTask<D> task{{}, centre_, limit_};
        for (std::size_t axis = 0; axis < D; ++axis) {
            task.coordinates[axis] = sieve_->coordinates_[axis].data();
        }
        found_->set_end(sift(task, runs, found_->make_room(most)));
    }

    const Sieve* sieve_;
    Point centre_;
    float limit_;
    Places* found_;
    Numbers first_; ///< The cells that the sphere spans, along each axis.
    Numbers last_;
    std::size_t count_ = 0;
    std::array<PlaceRun, 32> runs_;
};

template <std::size_t D>
void Sieve<D>::lay_out(const Point& extent, float radius, std::size_t points) {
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
std::uint32_t Sieve<D>::cell_of(const Point& point) const {
    const Numbers cell = Search::cells_at(*this, widened(point));
    return static_cast<std::uint32_t>((cell[2] * counts_[1] + cell[1]) * counts_[0] + cell[0]);
}

template <std::size_t D>
std::span<const std::uint32_t> Sieve<D>::sort(const Core& core, std::span<const Point> points) {
    const std::span<std::uint32_t> cells = buckets_.prepare(points.size());
    for_indices(&core, points.size(), [&](std::size_t i) { cells[i] = cell_of(points[i]); });
    const std::int32_t cell_count = counts_[0] * counts_[1] * (D == 3 ? counts_[D - 1] : 1);
    buckets_.sort(&core, static_cast<std::size_t>(cell_count));

    const std::span<const std::uint32_t> order = buckets_.order();
    for (std::vector<float>& column : coordinates_) {
        column.resize(points.size() + sift_margin);
    }
    for_indices(&core, points.size(), [&](std::size_t i) {
        for (std::size_t axis = 0; axis < D; ++axis) {
            coordinates_[axis][i] = points[order[i]][axis];
        }
    });
    return order;
}

template <std::size_t D>
void Sieve<D>::search(const Point& centre, float radius, Places& found) const {
    Search(*this, centre, with_rounding_margin(radius), found).run();
}

template class Sieve<2>;
template class Sieve<3>;

} // namespace weft::detail

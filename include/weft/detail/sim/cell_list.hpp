#pragma once

#include <weft/detail/sim/buckets.hpp>
#include <weft/sim/box.hpp>

namespace weft::detail {

/// Places in a grid's order. The first few hundred need no allocation.
class Candidates {
public:
    Candidates() = default;
    Candidates(const Candidates&) = delete;
    Candidates& operator=(const Candidates&) = delete;
    ~Candidates() = default;

    [[nodiscard]] const std::uint32_t* data() const { return data_; }
    [[nodiscard]] std::uint32_t* data() { return data_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Returns the end, after which there is room for `count` more.
    std::uint32_t* make_room(std::size_t count) {
        if (size_ + count > capacity_) {
            grow(2 * (size_ + count));
        }
        return data_ + size_;
    }
    void set_end(const std::uint32_t* end) { size_ = static_cast<std::size_t>(end - data_); }

private:
    void grow(std::size_t capacity);

    std::array<std::uint32_t, 512> local_;
    std::vector<std::uint32_t> heap_;
    std::uint32_t* data_ = local_.data();
    std::size_t size_ = 0;
    std::size_t capacity_ = local_.size();
};

/// Points of the unit cube, sorted by cell, and a quick search among them that may find a few too
/// many. It is compiled for two and three dimensions.
template <std::size_t D>
class CellList {
public:
    using Point = weft::Point<D, float>;

    /// For the next `sort`. Cells are as wide as the radius, or wider if there would be many more
    /// of them than points. `extent` is the part of the cube that is used.
    void lay_out(const Point& extent, float radius, std::size_t points);
    [[nodiscard]] std::uint32_t cell_of(const Point& point) const;

    /// Returns the number of the point at each place.
    std::span<const std::uint32_t> sort(const Core& core, std::span<const Point> points);

    /// Adds, in ascending order, the places of all points within the radius, whatever rounding did
    /// to them, and of some just beyond. The centre may lie up to 1 outside the cube.
    void search(const Point& centre, float radius, Candidates& found) const;

private:
    class Search;

    std::array<std::int32_t, D> counts_{};
    Point last_cell_{};
    Point cells_per_unit_{};
    Point cell_side_{};
    Buckets buckets_;
    std::array<std::vector<float>, D> coordinates_; ///< With some to spare at the end.
};

} // namespace weft::detail

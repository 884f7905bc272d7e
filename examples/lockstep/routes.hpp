#pragma once

#include <array>
#include <cstdint>
#include <future>
#include <map>
#include <vector>

namespace lockstep {

inline constexpr int cells_a_side = 48;

struct Cell {
    int x, y;

    friend auto operator<=>(const Cell&, const Cell&) = default;
};

/// Searches for routes through a field with marshes, in the background. A route follows from its
/// goal alone, so one that a rollback has made needless does no harm, and a replay finds it ready.
class Routes {
public:
    explicit Routes(std::uint64_t seed) : seed_(seed) {}

    /// No effect if that has been done.
    void start_search(Cell goal);
    /// Waits until the route is there.
    void follow(std::size_t army, Cell goal);

    /// To the next cell on that army's route.
    [[nodiscard]] Cell step_from(std::size_t army, Cell cell) const;

private:
    using Steps = std::vector<Cell>; ///< For each cell, row by row.

    static Steps search(std::uint64_t seed, Cell goal);

    std::uint64_t seed_;
    std::map<Cell, std::shared_future<Steps>> searches_;
    std::array<const Steps*, 2> followed_{};
};

} // namespace lockstep

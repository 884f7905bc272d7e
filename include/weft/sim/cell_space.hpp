#pragma once

#include <weft/detail/sim/lattice.hpp>
#include <weft/detail/sim/occupants.hpp>
#include <weft/detail/sim/place.hpp>
#include <weft/sim/rng.hpp>

#include <functional>

namespace weft {

/// A resource that knows which agents are on each cell of a lattice, as they are now. It is for
/// agents that act one at a time, in a serial or shuffled pass. It forgets those that are removed.
///
/// A world can have several, each with a `Tag` of its own.
template <std::size_t D, class Tag = void>
class CellSpace {
    static_assert(D == 2 || D == 3, "weft: a CellSpace has two or three dimensions");

public:
    using Cell = detail::Cell<D>;         ///< As that of a Field.
    using Place = weft::Place<Cell, Tag>; ///< The component that puts an agent on a cell.

    /// With no cells, until it is loaded.
    CellSpace() = default;

    /// Each side is periodic, or else a wall. Throws Error unless each is at least 1 long.
    explicit CellSpace(const Cell& extent, detail::EdgesByAxis<D> edges = Edges::closed)
        : lattice_{extent, edges.along}, cells_(lattice_.checked_size(sizeof(cells_[0]))) {}

    /// The number of cells along each axis.
    [[nodiscard]] const Cell& extent() const { return lattice_.extent; }
    /// Whether an agent can be there: the cell is inside, once it is wrapped.
    [[nodiscard]] bool contains(const Cell& cell) const {
        return lattice_.is_inside(lattice_.wrap(cell));
    }

    /// Who is there. Nobody is beyond a wall. It is good until the space next changes.
    [[nodiscard]] std::span<const Entity> at(const Cell& cell) const {
        const Cell inside = lattice_.wrap(cell);
        return lattice_.is_inside(inside) ? cells_[lattice_.index_of(inside)].all()
                                          : std::span<const Entity>();
    }

    /// Calls `visit(Entity)` for each other agent that is at most `radius` cells away along every
    /// axis, once. It must not change the space. Throws Error for a negative radius.
    template <class Visit>
    void neighbours(const Place& place, std::int64_t radius, Visit visit) const {
        // Whether a cell is empty is hard to predict, so lone agents are first listed with no
        // branch.
        std::array<Entity, 32> lone;
        std::size_t count = 0;
        const auto visit_lone = [&] {
            std::for_each_n(lone.begin(), std::exchange(count, 0), std::ref(visit));
        };
        const auto visit_cell = [&](const detail::Occupants& agents) {
            lone[count] = agents.only();
            count += static_cast<std::size_t>(agents.size() == 1) &
                     static_cast<std::size_t>(agents.only() != place.agent_);
            if (agents.size() > 1 || count == lone.size()) [[unlikely]] {
                visit_lone();
                for (const Entity other : agents.all()) {
                    if (agents.size() > 1 && other != place.agent_) {
                        visit(other);
                    }
                }
            }
        };
        if (D == 2 && radius >= 0 && radius <= (std::min)(place->x, place->y) &&
            radius < (std::min)(extent().x - place->x, extent().y - place->y)) {
            const auto* const middle = &cells_[lattice_.index_of(*place)];
            for (std::int64_t dy = -radius; dy <= radius; ++dy) {
                const auto* const row = middle + dy * extent().x;
                std::for_each(row - radius, row + radius + 1, visit_cell);
            }
            return visit_lone();
        }
        for (const Cell cell : moore(*place, radius)) {
            visit_cell(cells_[lattice_.index_of(cell)]);
        }
        if (contains(*place)) {
            visit_cell(cells_[lattice_.index_for_writing(*place)]);
        }
        visit_lone();
    }

    /// As `Field::moore`: for range-for, the other cells within a radius along every axis.
    [[nodiscard]] auto moore(const Cell& centre, std::int64_t radius = 1) const {
        return detail::Neighbourhood<D>(detail::Metric::moore, radius, lattice_, centre);
    }
    /// As `Field::von_neumann`: the other cells within so many steps along the axes.
    [[nodiscard]] auto von_neumann(const Cell& centre, std::int64_t radius = 1) const {
        return detail::Neighbourhood<D>(detail::Metric::von_neumann, radius, lattice_, centre);
    }

    /// Any cell, each equally likely.
    [[nodiscard]] Cell random_cell(Rng& rng) const {
        return cell_numbered(rng.below(cells_.size()));
    }

    /// A cell with nobody on it, each equally likely. Throws Error if there is none.
    [[nodiscard]] Cell random_empty(Rng& rng) const {
        // Once it has tried as often as there are cells, a search through all costs no more.
        for (std::size_t tries = 0; tries < cells_.size(); ++tries) {
            if (const std::size_t number = rng.below(cells_.size()); cells_[number].empty()) {
                return cell_numbered(number);
            }
        }
        std::vector<std::size_t> empty;
        for (std::size_t number = 0; number < cells_.size(); ++number) {
            if (cells_[number].empty()) {
                empty.push_back(number);
            }
        }
        if (empty.empty()) {
            throw Error("weft: this CellSpace has no empty cell");
        }
        return cell_numbered(empty[rng.below(empty.size())]);
    }

    /// One of `moore(cell)`, each equally likely; or the cell itself, if there is none.
    [[nodiscard]] Cell random_step(const Cell& cell, Rng& rng) const {
        bool is_inner = true;
        for (std::size_t axis = 0; axis < D; ++axis) {
            is_inner &= cell[axis] > 0 && cell[axis] < extent()[axis] - 1;
        }
        if (!is_inner) {
            const auto around = moore(cell);
            const auto count = std::distance(around.begin(), around.end());
            return count > 0 ? *std::next(around.begin(), rng.integer(0, count - 1)) : cell;
        }
        constexpr std::int64_t others = D == 2 ? 8 : 26;
        std::int64_t number = rng.integer(0, others - 1);
        number += number >= others / 2 ? 1 : 0; // The middle is the cell itself.
        Cell next = cell;
        for (std::size_t axis = 0; axis < D; ++axis, number /= 3) {
            next[axis] += number % 3 - 1;
        }
        return next;
    }

    /// Moves an agent at once. The cell is wrapped. Throws Error, and moves nothing, for one beyond
    /// a wall, or if the agent is not in the space.
    void move(Place& place, const Cell& to) {
        const Cell inside = lattice_.is_inside(to) ? to : lattice_.wrap(to);
        detail::Occupants& next = cells_[lattice_.index_for_writing(inside)];
        const std::optional<std::size_t> own = find(place.agent_, *place);
        if (!own) {
            detail::refuse_move();
        }
        next.push_back(place.agent_);
        cells_[lattice_.index_of(*place)].erase(*own);
        place.where_ = inside;
    }

    /// Takes an agent off its cell at once, such as one that has been eaten, whose removal is only
    /// staged. Returns whether it was there.
    bool remove(Entity agent, const Cell& cell) {
        const Cell inside = lattice_.wrap(cell);
        const std::optional<std::size_t> own = find(agent, inside);
        if (own) {
            cells_[lattice_.index_of(inside)].erase(*own);
        }
        return own.has_value();
    }

    /// \cond
    using PartsAdder = detail::SpaceAccess;
    /// \endcond

private:
    friend detail::SpaceAccess;
    template <class>
    friend struct detail::OwnOutline;

    [[nodiscard]] Cell cell_numbered(std::size_t number) const {
        Cell cell;
        auto rest = static_cast<std::int64_t>(number);
        for (std::size_t axis = 0; axis < D; rest /= extent()[axis++]) {
            cell[axis] = rest % extent()[axis];
        }
        return cell;
    }

    /// The agent's number among those on a cell, which must have been wrapped.
    [[nodiscard]] std::optional<std::size_t> find(Entity agent, const Cell& cell) const {
        if (!lattice_.is_inside(cell)) {
            return std::nullopt;
        }
        const std::span<const Entity> agents = cells_[lattice_.index_of(cell)].all();
        const auto own =
            static_cast<std::size_t>(std::ranges::find(agents, agent) - agents.begin());
        return own < agents.size() ? std::optional(own) : std::nullopt;
    }

    void enter(Entity agent, Place& place) {
        cells_[lattice_.index_for_writing(*place)].push_back(agent);
        place.where_ = lattice_.wrap(*place);
        place.agent_ = agent;
    }
    void leave(Entity agent, const Cell& cell) { remove(agent, cell); }

    detail::Lattice<D> lattice_;
    std::vector<detail::Occupants> cells_;
};

namespace detail {

template <std::size_t D, class Tag>
struct OwnOutline<CellSpace<D, Tag>> {
    using Own = CellSpace<D, Tag>;
    using Parts = TypeList<Lattice<D>, decltype(Own::cells_)>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        add_described<Own>(out, members("lattice", &Own::lattice_, "cells", &Own::cells_));
        out.check = [](std::byte* erased) {
            if (const Own& space = *typed<Own>(erased);
                !space.lattice_.has_size(space.cells_.size())) {
                throw Error("a stored CellSpace lacks cells");
            }
        };
    }
};

} // namespace detail

} // namespace weft

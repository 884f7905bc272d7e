#pragma once

// A Grid's cells serve searches of about one radius. Those at any distance go through a k-d tree,
// which is built only as far as searches descend into it, by the threads that search. So a grid
// that is never asked pays nothing, and no result depends on how much of the tree there is.

#include <weft/detail/sim/cell_list.hpp>
#include <weft/entity.hpp>

#include <atomic>
#include <memory>

namespace weft::detail {

template <std::size_t D, class Real>
struct Site {
    Point<D, Real> point;
    Entity entity;
};

/// Work that the first thread to need it does, while the others wait. Unlike std::once_flag, it can
/// be reset.
class Once {
public:
    /// While no other thread uses it.
    void reset() noexcept { state_ = State::fresh; }

    /// If `work` throws, the next caller tries again.
    template <class Work>
    void run(Work work);

private:
    enum class State : std::uint32_t { fresh, running, done };

    std::atomic<State> state_ = State::fresh;
};

/// It is compiled for two and three dimensions, in float and double. Many threads may search at
/// once, and each passes the same Contents until the next `reset`.
template <std::size_t D, class Real>
class KdTree {
public:
    using Point = weft::Point<D, Real>;

    struct Contents {
        const Box<D, Real>& box;
        std::span<const Site<D, Real>> sites; ///< Wrapped.
        /// If there are any: one for each site, and the tree has only those above `least_radius`.
        std::span<const Real> radii = {};
        Real least_radius = 0;
    };
    struct Hit {
        Real distance_squared;
        std::uint32_t place;
        Entity entity;
    };
    struct Request {
        Point centre; ///< Wrapped.
        Entity skipped;
        Real limit;
        bool (*accepts)(const void* predicate, const Hit& hit); ///< May be null.
        const void* predicate;
    };

    KdTree() = default;
    /// A copy builds itself again, so copying does not disturb the searches in the original.
    KdTree(const KdTree& /*other*/) noexcept {}
    KdTree& operator=(const KdTree& /*other*/) noexcept {
        reset();
        return *this;
    }
    ~KdTree() = default;

    void reset() noexcept { filled_.reset(); }

    /// Fills the front of `hits`, nearest first and then by handle, and returns how many it found.
    std::size_t find_nearest(const Contents& contents, const Request& request,
                             std::span<Hit> hits) const;

    /// Adds, in ascending order, the places of those whose balls touch the one around `centre`.
    void find_touching(const Contents& contents, const Point& centre, Real radius,
                       Candidates& found) const;

private:
    struct Item {
        Point point;
        Real radius;
        std::uint32_t place;
        Entity entity;
    };
    /// The children of node `n` are `2n + 1` and `2n + 2`, and each has half of its items.
    struct Node {
        Point low;
        Point high;
        Real largest_radius;
        /// If not negative, all its items are this near to one diagonal of its box: the one that
        /// falls along the axes whose bits are set.
        Real thickness;
        std::uint32_t falling_axes;
        Entity least_entity;
        std::uint32_t begin;
        std::uint32_t end;
        Once split;
    };

    void fill(const Contents& contents) const;
    void set_node(std::size_t number, std::uint32_t begin, std::uint32_t end) const;
    void find_diagonal(Node& node) const;
    void split(std::size_t number) const;
    template <class Wanted, class Visit>
    void descend(const Contents& contents, const Point& centre, Wanted wanted, Visit visit) const;

    mutable Once filled_;
    mutable std::vector<Item> items_;
    mutable std::vector<Node> nodes_;
};

} // namespace weft::detail

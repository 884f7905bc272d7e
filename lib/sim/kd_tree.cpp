#include <weft/detail/sim/kd_tree.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <thread>

namespace weft::detail {

namespace {

constexpr std::uint32_t leaf_size = 16;

/// The length of `Box::offset` along one axis, between wrapped points that are `direct` apart.
template <std::size_t D, class Real>
Real shorter_way(const Box<D, Real>& box, std::size_t axis, Real direct) {
    return box.is_periodic[axis] && direct > box.side(axis) / 2 ? box.side(axis) - direct : direct;
}

template <std::size_t D, class Real>
Real square_to_point(const Box<D, Real>& box, const Point<D, Real>& from,
                     const Point<D, Real>& to) {
    Real sum = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const Real length = shorter_way(box, axis, std::abs(to[axis] - from[axis]));
        sum += length * length;
    }
    return sum;
}

/// Rounding is monotonic, so this is never above `square_to_point` for a point of the node.
template <std::size_t D, class Real, class Node>
Real square_to_box(const Box<D, Real>& box, const Point<D, Real>& from, const Node& node) {
    Real sum = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const Real below = node.low[axis] - from[axis];
        const Real above = from[axis] - node.high[axis];
        Real gap = std::max(std::max(below, above), Real{0});
        if (box.is_periodic[axis]) {
            gap = std::min(gap, box.side(axis) + std::min(below, above));
        }
        sum += gap * gap;
    }
    return sum;
}

template <std::size_t D, class Real, class Node>
double distance_to_diagonal(const Point<D, Real>& from, const Node& node) {
    std::array<double, D> along{};
    std::array<double, D> offset{};
    double length = 0;
    double projection = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const bool falls = (node.falling_axes >> axis & 1) != 0;
        const double start = falls ? node.high[axis] : node.low[axis];
        along[axis] = (falls ? node.low[axis] : node.high[axis]) - start;
        offset[axis] = from[axis] - start;
        length += along[axis] * along[axis];
        projection += along[axis] * offset[axis];
    }
    const double part = std::clamp(projection / length, 0.0, 1.0);
    double square = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
        square += (offset[axis] - part * along[axis]) * (offset[axis] - part * along[axis]);
    }
    return std::sqrt(square);
}

/// Never above `square_to_point` for a point of the node. From far off a slanting line, the corners
/// of many boxes are nearer than the line is, so a thin node also counts as its diagonal.
template <std::size_t D, class Real, class Node>
Real square_to_node(const Box<D, Real>& box, const Point<D, Real>& from, const Node& node) {
    const Real square = square_to_box(box, from, node);
    using Limits = std::numeric_limits<Real>;
    if (node.thickness < 0 || square < Limits::min() / Limits::epsilon()) {
        return square;
    }
    for (std::size_t axis = 0; axis < D; ++axis) {
        const Real farthest = std::max(node.high[axis] - from[axis], from[axis] - node.low[axis]);
        if (box.is_periodic[axis] && farthest > box.side(axis) / 2) {
            return square;
        }
    }
    // `square_to_point` loses at most D + 2 half epsilons to rounding, and its root half of that.
    constexpr double margin = 1 - (D + 2) * double{Limits::epsilon()} / 4 - 1e-14;
    const double gap = std::max(distance_to_diagonal(from, node) * margin - node.thickness, 0.0);
    return std::isfinite(gap) ? std::max(square, static_cast<Real>(gap * gap)) : square;
}

} // namespace

template <class Work>
void Once::run(Work work) {
    // Pairs with the store of `done`.
    for (State seen{}; (seen = state_.load(std::memory_order_acquire)) != State::done;) {
        if (seen == State::running) {
            std::this_thread::yield(); // `atomic::wait` can miss its notification with MinGW.
        } else if (state_.compare_exchange_strong(seen, State::running)) {
            try {
                work();
                state_ = State::done;
            } catch (...) {
                state_ = State::fresh;
                throw;
            }
        }
    }
}

template <std::size_t D, class Real>
void KdTree<D, Real>::fill(const Contents& contents) const {
    items_.clear();
    items_.reserve(contents.radii.empty() ? contents.sites.size() : 0);
    for (std::uint32_t place = 0; place < contents.sites.size(); ++place) {
        const auto& [point, entity] = contents.sites[place];
        if (contents.radii.empty()) {
            items_.push_back({point, 0, place, entity});
        } else if (contents.radii[place] > contents.least_radius) {
            items_.push_back({point, contents.radii[place], place, entity});
        }
    }
    const std::size_t most_leaves = std::bit_ceil((items_.size() + leaf_size - 1) / leaf_size);
    if (nodes_.size() < 2 * most_leaves) {
        nodes_ = std::vector<Node>(2 * most_leaves);
    }
    set_node(0, 0, static_cast<std::uint32_t>(items_.size()));
}

template <std::size_t D, class Real>
void KdTree<D, Real>::set_node(std::size_t number, std::uint32_t begin, std::uint32_t end) const {
    Point low;
    Point high;
    low.fill(std::numeric_limits<Real>::max());
    high.fill(std::numeric_limits<Real>::lowest());
    Real largest_radius = 0;
    Entity least_entity = Entity::from_bits(~std::uint64_t{0});
    for (const Item& item : std::span(items_).subspan(begin, end - begin)) {
        for (std::size_t axis = 0; axis < D; ++axis) {
            low[axis] = std::min(low[axis], item.point[axis]);
            high[axis] = std::max(high[axis], item.point[axis]);
        }
        largest_radius = std::max(largest_radius, item.radius);
        least_entity = std::min(least_entity, item.entity);
    }
    Node& node = nodes_[number];
    node.low = low;
    node.high = high;
    node.largest_radius = largest_radius;
    node.least_entity = least_entity;
    node.begin = begin;
    node.end = end;
    node.split.reset();
    find_diagonal(node);
}

template <std::size_t D, class Real>
void KdTree<D, Real>::find_diagonal(Node& node) const {
    node.thickness = -1;
    const std::span items = std::span(items_).subspan(node.begin, node.end - node.begin);
    std::array<double, D> sides{};
    for (std::size_t axis = 0; axis < D; ++axis) {
        sides[axis] = double{node.high[axis]} - node.low[axis];
    }
    const auto longest = static_cast<std::size_t>(std::ranges::max_element(sides) - sides.begin());
    const double length = std::exchange(sides[longest], 0);
    // A box that is no wider than this is thin itself.
    const double most = std::ranges::max(sides) / 16;
    if (items.size() < 2 || !(most > 0)) {
        return;
    }
    const Item& end = *std::ranges::find(items, node.high[longest],
                                         [&](const Item& item) { return item.point[longest]; });
    node.falling_axes = 0;
    for (std::size_t axis = 0; axis < D; ++axis) {
        const bool falls = end.point[axis] - node.low[axis] < node.high[axis] - end.point[axis];
        node.falling_axes |= (falls ? 1U : 0U) << axis;
    }
    double thickness = 0;
    for (const Item& item : items) {
        thickness = std::max(distance_to_diagonal(item.point, node), thickness);
        if (!(thickness < most)) {
            return;
        }
    }
    node.thickness = static_cast<Real>(1.001 * thickness + 1e-14 * length); // For rounding.
}

/// Nobody reads these items meanwhile: only those of a leaf are read, after its ancestors' splits.
template <std::size_t D, class Real>
void KdTree<D, Real>::split(std::size_t number) const {
    const Node& node = nodes_[number];
    std::size_t longest = 0;
    for (std::size_t axis = 1; axis < D; ++axis) {
        if (node.high[axis] - node.low[axis] > node.high[longest] - node.low[longest]) {
            longest = axis;
        }
    }
    const std::uint32_t middle = node.begin + (node.end - node.begin) / 2;
    std::nth_element(items_.begin() + node.begin, items_.begin() + middle,
                     items_.begin() + node.end, [longest](const Item& a, const Item& b) {
                         return a.point[longest] != b.point[longest]
                                    ? a.point[longest] < b.point[longest]
                                    : a.entity < b.entity;
                     });
    set_node(2 * number + 1, node.begin, middle);
    set_node(2 * number + 2, middle, node.end);
}

/// Calls `visit(item, square)` for the items of each leaf that `wanted(node, square)` leads to. It
/// takes the nearer child first, or of two equally near the one with the lowest handle.
template <std::size_t D, class Real>
template <class Wanted, class Visit>
void KdTree<D, Real>::descend(const Contents& contents, const Point& centre, Wanted wanted,
                              Visit visit) const {
    struct Pending {
        std::size_t number;
        Real square;
    };
    filled_.run([&] { fill(contents); });
    const Box<D, Real> box = contents.box;
    const auto pending = [&](std::size_t number) {
        return Pending{number, square_to_node(box, centre, nodes_[number])};
    };
    std::array<Pending, 33> stack;
    std::size_t depth = 0;
    for (Pending at = pending(0);;) {
        Node& node = nodes_[at.number];
        if (wanted(node, at.square)) {
            if (node.end - node.begin > leaf_size) {
                node.split.run([&] { split(at.number); });
                const Pending left = pending(2 * at.number + 1);
                const Pending right = pending(2 * at.number + 2);
                const bool left_first =
                    left.square != right.square
                        ? left.square < right.square
                        : nodes_[left.number].least_entity < nodes_[right.number].least_entity;
                at = left_first ? left : right;
                stack[depth++] = left_first ? right : left;
                continue;
            }
            for (const Item& item : std::span(items_).subspan(node.begin, node.end - node.begin)) {
                visit(item, square_to_point(box, centre, item.point));
            }
        }
        if (depth == 0) {
            return;
        }
        at = stack[--depth];
    }
}

template <std::size_t D, class Real>
std::size_t KdTree<D, Real>::find_nearest(const Contents& contents, const Request& request,
                                          std::span<Hit> hits) const {
    if (hits.empty()) {
        return 0;
    }
    const auto is_nearer = [](const Hit& a, const Hit& b) {
        return a.distance_squared != b.distance_squared ? a.distance_squared < b.distance_squared
                                                        : a.entity < b.entity;
    };
    // The hits so far are a heap, with the farthest first.
    const auto first = hits.begin();
    auto end = first;
    Real worst = request.limit * request.limit;
    const auto offer = [&](const Hit& hit) {
        const bool is_full = end == hits.end();
        if (hit.entity == request.skipped || (is_full && !is_nearer(hit, *first)) ||
            (request.accepts != nullptr && !request.accepts(request.predicate, hit))) {
            return;
        }
        if (is_full) {
            std::pop_heap(first, end--, is_nearer);
        }
        *end++ = hit;
        std::push_heap(first, end, is_nearer);
        worst = end == hits.end() ? first->distance_squared : worst;
    };
    descend(
        contents, request.centre,
        [&](const Node& node, Real square) {
            return square < worst ||
                   (square == worst && (end != hits.end() || node.least_entity < first->entity));
        },
        [&](const Item& item, Real square) {
            if (square <= worst) {
                offer({square, item.place, item.entity});
            }
        });
    std::sort_heap(first, end, is_nearer);
    return static_cast<std::size_t>(end - first);
}

template <std::size_t D, class Real>
void KdTree<D, Real>::find_touching(const Contents& contents, const Point& centre, Real radius,
                                    Candidates& found) const {
    const auto touches = [radius](Real other, Real square) {
        return square <= (radius + other) * (radius + other);
    };
    descend(
        contents, centre,
        [&](const Node& node, Real square) { return touches(node.largest_radius, square); },
        [&](const Item& item, Real square) {
            if (touches(item.radius, square)) {
                std::uint32_t* const end = found.make_room(1);
                *end = item.place;
                found.set_end(end + 1);
            }
        });
    std::sort(found.data(), found.data() + found.size());
}

template class KdTree<2, float>;
template class KdTree<3, float>;
template class KdTree<2, double>;
template class KdTree<3, double>;

} // namespace weft::detail

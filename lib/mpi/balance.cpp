// Balancing goes axis by axis, as the cuts do. All cuts of one axis are found at once, by
// bisection: in each round the ranks add up how many points lie below each guess. No point leaves
// its rank.

#include "io/manifest.hpp"
#include "mpi/communicator.hpp"

#include <weft/mpi/decomposition.hpp>

#include <algorithm>
#include <numeric>

namespace weft::mpi {

namespace {

/// The search for one cut, which should have `wanted` of its slab's points below it.
template <class Real>
struct CutSearch {
    struct Bound {
        Real place;
        std::uint64_t below;
    };

    [[nodiscard]] Real guess() const { return std::midpoint(low.place, high.place); }
    [[nodiscard]] bool is_over() const {
        return low.below >= wanted || high.below <= wanted || guess() == low.place ||
               guess() == high.place;
    }
    void narrow(std::uint64_t below) {
        if (!is_over()) {
            const Bound middle{guess(), below};
            (below < wanted ? low : high) = middle;
        }
    }
    /// Points with one coordinate go to the side where they do less harm.
    [[nodiscard]] Real result() const {
        const bool is_low_closer = low.below + high.below > 2 * wanted;
        return is_low_closer ? low.place : high.place;
    }

    std::size_t slab;
    std::uint64_t wanted;
    Bound low, high;
};

/// Collective: moves the cuts of all slabs along one axis. `places` are this rank's points, by
/// their slabs and coordinates. A slab with no points keeps its cuts.
template <class Real>
void find_cuts(detail::Communicator& comm, std::vector<std::pair<std::size_t, Real>> places,
               std::pair<Real, Real> extent, std::size_t slabs, std::span<Real> cuts) {
    // Enough for any two coordinates that are not both next to 0.
    constexpr int most_rounds = 128;
    std::ranges::sort(places);
    const auto count_below = [&](std::size_t slab, Real place) {
        const auto first =
            std::ranges::lower_bound(places, slab, {}, [](auto& p) { return p.first; });
        return static_cast<std::uint64_t>(
            std::lower_bound(first, places.end(), std::pair(slab, place)) - first);
    };
    std::vector<std::uint64_t> totals(slabs);
    for (const auto& place : places) {
        ++totals[place.first];
    }
    std::vector<std::uint64_t> counts(cuts.size());
    std::vector<CutSearch<Real>> searches(cuts.size());
    comm.sync("ready to count its points"); // Nothing can fail from here on.

    comm.transport().add_up(totals);
    const std::size_t per_slab = cuts.size() / slabs;
    for (std::size_t i = 0; i < cuts.size(); ++i) {
        const std::uint64_t total = totals[i / per_slab];
        const std::uint64_t wanted = (total * (i % per_slab + 1) + per_slab / 2) / (per_slab + 1);
        searches[i] = {i / per_slab, wanted, {extent.first, 0}, {extent.second, total}};
    }
    for (int round = 0;
         round < most_rounds && !std::ranges::all_of(searches, &CutSearch<Real>::is_over);
         ++round) {
        std::ranges::transform(searches, counts.begin(), [&](const CutSearch<Real>& search) {
            return count_below(search.slab, search.guess());
        });
        comm.transport().add_up(counts);
        for (std::size_t i = 0; i < searches.size(); ++i) {
            searches[i].narrow(counts[i]);
        }
    }
    for (std::size_t i = 0; i < cuts.size(); ++i) {
        if (totals[i / per_slab] > 0) {
            cuts[i] = std::max(searches[i].result(), i % per_slab > 0 ? cuts[i - 1] : extent.first);
        }
    }
}

} // namespace

template <std::size_t D, std::floating_point Real>
auto Decomposition<D, Real>::balanced_for(Ranks& ranks, std::span<const Point> points) const
    -> Decomposition {
    detail::Communicator& comm = detail::Communicator::of(ranks);
    detail::Bytes own;
    detail::Wire<Decomposition>::put(*this, own);
    comm.sync("balancing\na Decomposition that hashes to " +
              std::to_string(detail::hash_bytes(own)));

    Decomposition result = *this;
    std::vector<std::pair<std::size_t, Real>> places(points.size());
    for (std::size_t axis = D; axis-- > 0;) {
        for (std::size_t i = 0; i < points.size(); ++i) {
            places[i].second = static_cast<Real>(coordinate(points[i], axis));
        }
        const std::size_t per_slab = cuts_of({axis, 0}).size();
        if (per_slab == 0) {
            continue;
        }
        const std::size_t slabs = slabs_of(axis);
        find_cuts<Real>(comm, places, {box_.low[axis], box_.high[axis]}, slabs,
                        std::span(result.cuts_).subspan(slabs - 1, slabs * per_slab));
        for (auto& [slab, place] : places) {
            const std::span<const Real> cuts = result.cuts_of({axis, slab});
            slab = slab * (per_slab + 1) +
                   static_cast<std::size_t>(std::ranges::upper_bound(cuts, place) - cuts.begin());
        }
    }
    return result;
}

template Decomposition<2, float>
Decomposition<2, float>::balanced_for(Ranks&, std::span<const Point>) const;
template Decomposition<3, float>
Decomposition<3, float>::balanced_for(Ranks&, std::span<const Point>) const;
template Decomposition<2, double>
Decomposition<2, double>::balanced_for(Ranks&, std::span<const Point>) const;
template Decomposition<3, double>
Decomposition<3, double>::balanced_for(Ranks&, std::span<const Point>) const;

} // namespace weft::mpi

// Weighted sampling without replacement, after Efraimidis and Spirakis (2006): each entity waits
// for a random time, at the rate of its weight, and those that wait least are taken.

#include "world/core.hpp"

#include <weft/sim/rng.hpp>

#include <cmath>

namespace weft::detail {

IdSet QueryTerms::sample(std::vector<Weighted> all, std::size_t count, Rng& rng) const {
    for (const auto& [entity, weight] : all) {
        if (!(weight >= 0) || !std::isfinite(weight)) {
            throw Error("weft: sample needs finite weights of 0 or more, and that of " +
                        name_of(entity) + " is " + std::to_string(weight));
        }
    }
    std::erase_if(all, [](const Weighted& one) { return one.weight == 0; });
    std::vector<std::pair<double, Entity>> waits;
    for (const auto& [entity, weight] : all) {
        // As a logarithm, so that no weight overflows it.
        const double wait = std::max(rng.exponential(), std::numeric_limits<double>::min());
        waits.emplace_back(portable_log(wait) - portable_log(weight), entity);
    }
    const auto end = waits.begin() + static_cast<std::ptrdiff_t>(std::min(count, waits.size()));
    std::ranges::nth_element(waits, end);
    std::vector<Entity> taken;
    std::transform(waits.begin(), end, std::back_inserter(taken),
                   [](const auto& wait) { return wait.second; });
    return core().owner->select(taken);
}

} // namespace weft::detail

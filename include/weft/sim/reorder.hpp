#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/world.hpp>

#include <bit>
#include <cstdint>
#include <vector>

namespace weft {

namespace detail {

/// The closure fills `ranks`, for the entities that it visits.
void reorder_by_rank(World& world, Closure closure, const std::vector<std::uint64_t>& ranks);

/// A number that sorts as the key does. NaN goes last.
template <class K>
std::uint64_t rank_of(K key) {
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    if constexpr (std::is_enum_v<K>) {
        return rank_of(static_cast<std::underlying_type_t<K>>(key));
    } else if constexpr (std::is_floating_point_v<K>) {
        const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(key) + 0.0); // No -0.
        return is_nan(key) ? ~std::uint64_t{0} : (bits & sign) != 0 ? ~bits : bits | sign;
    } else if constexpr (std::is_signed_v<K>) {
        return static_cast<std::uint64_t>(std::int64_t{key}) ^ sign;
    } else {
        static_assert(std::is_integral_v<K>,
                      "weft: reorder needs a number or an enum as its key; "
                      "for several keys, call it for each, the weakest first");
        return key;
    }
}

template <class Fn, class... Ps>
auto ranker(const Fn& key, TypeList<Ps...> /*parameters*/) {
    return [&key](Ps... arguments) { return rank_of(key(arguments...)); };
}

} // namespace detail

/// Structural: sorts the rows of each table that has what `key` requires, in ascending order of the
/// number that it returns. Ties keep their order, and NaN goes last. Rows that lack a toggled
/// component which `key` requires go after the others, in their order. Handles and sets stay right.
///
/// `key` is a closure as for a parallel pass. With `Grid::cell_of`, this puts neighbours in space
/// near each other in memory.
template <class Fn>
void reorder(World& world, Fn key) {
    if constexpr (detail::check_closure<Fn, detail::Threading::parallel>()) {
        auto rank = detail::ranker(key, typename detail::Signature<Fn>::Parameters{});
        std::vector<std::uint64_t> ranks;
        detail::CollectLoop<decltype(rank)> loop(rank, ranks);
        detail::reorder_by_rank(world, loop.closure(), ranks);
    }
}

} // namespace weft

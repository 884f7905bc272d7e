#pragma once

#include <weft/query.hpp>

#include <functional>
#include <vector>

namespace weft::detail {

/// A row of a piece, counted from the first, and a rank that it is bound for.
struct Address {
    std::uint32_t offset;
    std::int64_t rank;
};

/// Some rows of one table.
struct RoutedPiece {
    Entity first;
    std::vector<Address> addresses;
};

/// In storage order.
using Addresses = std::vector<RoutedPiece>;

/// A pass that lists the ranks that a closure returns, one or a range, apart from this process's.
template <class Fn>
class RouteLoop {
public:
    RouteLoop(Fn& fn, int home) : fn_(&fn), home_(home) {}

    Closure closure() {
        return {&PieceKernel<RouteLoop, Fn, SplitPolicy::fixed_pieces>::kernel, bytes_of(*this)};
    }

    void prepare(std::size_t /*rows*/, std::size_t pieces) { found.resize(pieces); }
    void finish() {}

    void run(const Rows& rows) {
        RoutedPiece& piece = found[rows.piece];
        std::array<Address, 256> buffer;
        std::size_t count = 0;
        const auto flush = [&] {
            piece.addresses.insert(piece.addresses.end(), buffer.data(), buffer.data() + count);
            count = 0;
        };
        const auto visit = [&, home = home_, indices = rows.indices](std::size_t i,
                                                                     const auto& result) {
            const std::size_t offset =
                indices != nullptr ? std::size_t{indices[i]} - indices[0] : i;
            const auto add = [&](auto rank) { // With no branch on the rank.
                buffer[count] = {static_cast<std::uint32_t>(offset),
                                 static_cast<std::int64_t>(rank)};
                count += static_cast<std::int64_t>(rank) != home ? 1 : 0;
                if (count == buffer.size()) {
                    flush();
                }
            };
            if (i == 0) {
                piece.first = result.first;
            }
            if constexpr (std::is_integral_v<decltype(result.second)>) {
                add(result.second);
            } else {
                std::for_each(std::begin(result.second), std::end(result.second), add);
            }
        };
        Arguments<Fn>::for_each_result(*fn_, rows, visit);
        flush();
    }

    Addresses found;

private:
    Fn* fn_;
    int home_;
};

/// Runs that pass when it is called. Both arguments must outlive it.
using Router = std::function<Addresses(int home)>;

template <Threading How, class Fn>
Router make_router(const BasicQuery<How>& query, Fn& fn) {
    if constexpr (check_closure<Fn, How>()) {
        return [&](int home) {
            auto named = [&fn]<class... Ps>(TypeList<Ps...> /*parameters*/) {
                return [&fn](Entity entity, Ps... arguments) {
                    return std::pair(entity, fn(arguments...));
                };
            }(typename Signature<Fn>::Parameters{});
            RouteLoop<decltype(named)> loop(named, home);
            const QueryTerms& terms = QueryTerms::of(query);
            run_pass(terms.core(), terms.arguments(How), loop.closure());
            return std::move(loop.found);
        };
    }
    return {};
}

} // namespace weft::detail

#pragma once

#include <weft/query.hpp>

#include <functional>
#include <vector>

namespace weft::detail {

/// An entity, and a rank that it is bound for.
struct Address {
    Entity entity;
    std::int64_t rank;
};

/// Piece by piece, in storage order.
using Addresses = std::vector<std::vector<Address>>;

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
        std::vector<Address> piece;
        const std::int64_t home = home_;
        Arguments<Fn>::for_each_result(*fn_, rows, [&](std::size_t /*i*/, const auto& result) {
            const auto add = [&](auto rank) {
                if (static_cast<std::int64_t>(rank) != home) {
                    piece.push_back({result.first, static_cast<std::int64_t>(rank)});
                }
            };
            if constexpr (std::is_integral_v<decltype(result.second)>) {
                add(result.second);
            } else {
                std::for_each(std::begin(result.second), std::end(result.second), add);
            }
        });
        found[rows.piece] = std::move(piece);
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

#pragma once

#include <weft/detail/row_loop.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>

#include <array>
#include <span>

namespace weft::detail {

struct Core;

/// Which entities a pass visits.
struct Selection {
    const Key* with = nullptr; ///< Null to take it from the closure.
    const Key* without = nullptr;
    const IdSet* within = nullptr;
};

void run_pass(Core& core, const Selection& selection, const Kernel& kernel, std::byte* closure,
              std::span<IdSet> captured);

/// Runs `fn` as a pass, and returns nothing, an IdSet or an array of them, as its result asks.
template <bool OverSet, class Fn>
auto iterate(Core& core, const Selection& selection, Fn& fn) {
    using Closure = std::remove_const_t<Fn>;
    if constexpr (std::is_function_v<Fn>) {
        Fn* pointer = &fn;
        return iterate<OverSet>(core, selection, pointer);
    } else if constexpr (check_closure<Closure>()) {
        using Result = typename Signature<Closure>::Result;
        std::array<IdSet, capture_count<Result>> captured;
        run_pass(core, selection, kernel_of<Closure, OverSet>, bytes_of(fn), captured);
        if constexpr (std::is_same_v<Result, bool>) {
            return std::move(captured[0]);
        } else if constexpr (!std::is_void_v<Result>) {
            return captured;
        }
    }
}

} // namespace weft::detail

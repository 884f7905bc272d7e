#pragma once

#include <weft/detail/kernel.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>

#include <array>
#include <optional>
#include <span>

namespace weft::detail {

class Sorter;

enum class Ghosts : bool { left_out, included };

/// Which entities a pass visits, and how.
struct Selection {
    const Key* with = nullptr;
    const Key* without = nullptr;
    const IdSet* within = nullptr;
    bool with_is_complete = false; ///< If not, what the closure requires is added to it.
    Threading threading = Threading::parallel;
    const Sorter* sorter = nullptr;
    Ghosts ghosts = Ghosts::left_out;
};

/// A kernel, and the object that it was made for.
struct Closure {
    const Kernel* kernel;
    std::byte* object;
};

void run_pass(Core& core, const Selection& selection, Closure closure,
              std::span<IdSet> captured = {});

/// Claims what the closure names, and calls it once.
void run_once(Core& core, Closure closure);

/// A function cannot be passed around as an object; its address can.
template <class Fn>
decltype(auto) as_object(Fn& fn) {
    if constexpr (std::is_function_v<Fn>) {
        return &fn;
    } else {
        return const_cast<std::remove_const_t<Fn>&>(fn);
    }
}

/// Runs `fn` as a pass, and returns nothing, an IdSet or an array of them, as its result asks.
template <Threading How, bool OverSet, class Given>
auto iterate(Core& core, const Selection& selection, Given& given) {
    using Fn = std::decay_t<Given>;
    if constexpr (check_closure<Fn, How>()) {
        if constexpr (check_captures<Fn>()) {
            auto&& fn = as_object(given);
            std::array<IdSet, capture_count<ResultOf<Fn>>> captured;
            run_pass(core, selection, {&kernel_of<Fn, How, OverSet>, bytes_of(fn)}, captured);
            if constexpr (std::is_same_v<ResultOf<Fn>, bool>) {
                return std::move(captured[0]);
            } else if constexpr (!std::is_void_v<ResultOf<Fn>>) {
                return captured;
            }
        }
    }
}

/// `World::access`: a serial pass over one row of no table.
template <class Fn, class... Ps>
auto call_once(Core& core, Fn& fn, TypeList<Ps...> /*parameters*/) {
    if constexpr (std::is_void_v<ResultOf<Fn>>) {
        run_once(core, {&kernel_of<Fn, Threading::serial, false>, bytes_of(fn)});
    } else {
        std::optional<ResultOf<Fn>> result;
        auto keep_result = [&](Ps... arguments) { result.emplace(fn(arguments...)); };
        call_once(core, keep_result, TypeList<Ps...>{});
        return std::move(*result);
    }
}

} // namespace weft::detail

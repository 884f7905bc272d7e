#pragma once

#include <weft/detail/pass.hpp>

#include <optional>

namespace weft::detail {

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

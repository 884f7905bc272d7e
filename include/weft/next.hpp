#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft {

/// What a closure of `SerialQuery::each`, `View::each`, `GroupBy::each` or a grid's search may
/// return, to end the visit early.
enum class Next : std::uint8_t {
    go_on, ///< Visit the next one, if there is any.
    stop,  ///< Visit no more.
};

namespace detail {

/// Calls a visitor, and returns whether it asks to stop.
template <class Visit, class... Arguments>
constexpr bool stops(Visit& visit, Arguments&&... arguments) {
    using Result = std::invoke_result_t<Visit&, Arguments...>;
    static_assert(!std::is_same_v<Result, bool>,
                  "weft: a visitor ends a search by returning weft::Next::stop, not a bool");
    if constexpr (std::is_same_v<Result, Next>) {
        return visit(std::forward<Arguments>(arguments)...) == Next::stop;
    } else {
        visit(std::forward<Arguments>(arguments)...);
        return false;
    }
}

} // namespace detail
} // namespace weft

#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

/// Marks an overload for a visitor that returns bool. The warning must be on the function that the
/// user calls: compilers say nothing of one that arises inside a system header.
#define WEFT_IGNORES_BOOL                                                                          \
    deprecated("weft: returning false does not end a visit; return void, or from a grid's "        \
               "visitor weft::Next::stop, of <weft/next.hpp>")

namespace weft::detail {

struct IndexAccess;

template <class Visit, class... Arguments>
concept ReturnsBool = std::same_as<std::invoke_result_t<Visit&, Arguments...>, bool>;

/// The same visitor, without its result.
template <class Visit>
auto without_result(Visit& visit) {
    return [&visit](auto&&... arguments) {
        static_cast<void>(visit(std::forward<decltype(arguments)>(arguments)...));
    };
}

} // namespace weft::detail

#pragma once

#include <weft/detail/parameter.hpp>

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {

template <class... Ts>
struct TypeList {};

template <bool Mutable, class R, class... Ps>
struct KnownSignature {
    static constexpr bool known = true;
    static constexpr bool is_mutable = Mutable;
    using Result = std::remove_cvref_t<R>;
    using Parameters = TypeList<Ps...>;

    static constexpr bool valid_parameters = (... && ParameterTraits<Ps>::valid);
    static constexpr bool distinct_parameters = all_distinct<std::remove_cvref_t<ElementOf<Ps>>...>;
};

/// The result and parameters of a function pointer, or of a class with one call operator.
template <class Fn>
struct Signature {
    static constexpr bool known = false;
};

template <class Fn>
    requires requires { &Fn::operator(); }
struct Signature<Fn> : Signature<decltype(&Fn::operator())> {};

template <class R, class... Ps, bool Noexcept>
struct Signature<R (*)(Ps...) noexcept(Noexcept)> : KnownSignature<false, R, Ps...> {};

template <class C, class R, class... Ps, bool Noexcept>
struct Signature<R (C::*)(Ps...) const noexcept(Noexcept)> : KnownSignature<false, R, Ps...> {};

template <class C, class R, class... Ps, bool Noexcept>
struct Signature<R (C::*)(Ps...) noexcept(Noexcept)> : KnownSignature<true, R, Ps...> {};

/// How many sets a closure that returns `R` captures; 0 if `R` is not made of bools.
template <class R>
inline constexpr std::size_t capture_count = 0;
template <>
inline constexpr std::size_t capture_count<bool> = 1;
template <>
inline constexpr std::size_t capture_count<std::pair<bool, bool>> = 2;
template <std::size_t N>
inline constexpr std::size_t capture_count<std::array<bool, N>> = N;
template <class... Bools>
inline constexpr std::size_t capture_count<std::tuple<Bools...>> =
    (... && std::is_same_v<Bools, bool>) ? sizeof...(Bools) : 0;

/// Says what is wrong with the parameters of `Fn`. Callers branch on the answer, so that the
/// message is not buried under the errors that would follow from it.
template <class Fn>
constexpr bool check_parameters() {
    using S = Signature<Fn>;
    static_assert(S::known, "weft: a closure must name the type of each parameter; write "
                            "'Pos& p' or 'const Pos& p', not 'auto'");
    if constexpr (S::known) {
        static_assert(S::valid_parameters,
                      "weft: take a component as 'const T&' to read it, 'T&' to write it or 'T*' "
                      "if it is optional, not by value; take the Entity by value");
        static_assert(S::distinct_parameters,
                      "weft: a closure names one component twice; keep only one parameter for it");
        return S::valid_parameters && S::distinct_parameters;
    }
    return false;
}

/// Says why `Fn` cannot be the closure of a parallel pass.
template <class Fn>
constexpr bool check_closure() {
    if constexpr (check_parameters<Fn>()) {
        using S = Signature<Fn>;
        constexpr bool valid_result =
            std::is_void_v<typename S::Result> || capture_count<typename S::Result> > 0;
        static_assert(valid_result, "weft: a closure must return void, bool, or a pair, tuple or "
                                    "array of bools; write a comparison such as 'n != 0'");
        static_assert(!S::is_mutable, "weft: workers would race on a 'mutable' closure; remove "
                                      "'mutable', and keep what changes in a component");
        return valid_result && !S::is_mutable;
    }
    return false;
}

} // namespace weft::detail

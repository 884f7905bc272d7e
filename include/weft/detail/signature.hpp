#pragma once

// What a closure's type says, and what is wrong with it. Callers branch on the `check` functions,
// so that a message is not buried under the errors that would follow from it.

#include <weft/detail/parameter.hpp>

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft {
class Rng;
} // namespace weft

namespace weft::detail {

template <bool Mutable, class R, class... Ps>
struct KnownSignature {
    static constexpr bool known = true;
    static constexpr bool is_mutable = Mutable;
    using Result = std::remove_cvref_t<R>;
    using Parameters = TypeList<Ps...>;

    using Own = decltype((TypeList<>{} + ... + typename ParameterTraits<Ps>::Own{}));
    using Viewed = decltype((TypeList<>{} + ... + typename ParameterTraits<Ps>::Viewed{}));
    using Resources = decltype((TypeList<>{} + ... + typename ParameterTraits<Ps>::Resources{}));

    static constexpr bool has([[maybe_unused]] Form form) {
        return (... || (ParameterTraits<Ps>::form == form));
    }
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

template <class Fn>
using ResultOf = typename Signature<Fn>::Result;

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

/// Whether a result `R` of the closure `Fn` leads into the world, and so is good only under a
/// claim.
template <class R, class Fn>
inline constexpr bool needs_claim = requires {
    requires ParameterTraits<R>::description.role == Role::view ||
                     ParameterTraits<R>::description.role == Role::resource ||
                     ParameterTraits<R>::description.role == Role::sender ||
                     ParameterTraits<R>::description.role == Role::links;
};
template <class T, class Fn>
inline constexpr bool needs_claim<T*, Fn> =
    Signature<Fn>::Resources::template has<T> || Signature<Fn>::Viewed::template has<T>;
template <class T, class Fn>
inline constexpr bool needs_claim<T&, Fn> = needs_claim<T*, Fn>;
template <class T, class Fn>
inline constexpr bool needs_claim<std::optional<T>, Fn> = needs_claim<T, Fn>;
template <class A, class B, class Fn>
inline constexpr bool needs_claim<std::pair<A, B>, Fn> = needs_claim<A, Fn> || needs_claim<B, Fn>;
template <class... Ts, class Fn>
inline constexpr bool needs_claim<std::tuple<Ts...>, Fn> = (... || needs_claim<Ts, Fn>);

/// Whether converting a number would drop its fraction.
template <class From, class To>
inline constexpr bool truncates = std::is_floating_point_v<From> && std::is_integral_v<To>;

/// Whether converting a number would drop its fraction, or some of its bits.
template <class From, class To>
inline constexpr bool narrows =
    truncates<From, To> ||
    (std::is_integral_v<From> && std::is_same_v<To, bool> && !std::is_same_v<From, bool>) ||
    (std::is_arithmetic_v<From> && std::is_arithmetic_v<To> &&
     std::is_integral_v<From> == std::is_integral_v<To> && sizeof(From) > sizeof(To));

enum class Threading : std::uint8_t { parallel, serial };

template <class... Ps>
constexpr int count_rngs(TypeList<Ps...> /*parameters*/) {
    return (0 + ... + int{std::is_same_v<std::remove_cvref_t<Ps>, Rng>});
}

/// `Widest` says what the closure is called for: a row, a row with its parent, a span, or, for
/// `anywhere`, no entity at all.
template <class Fn, Form Widest>
constexpr bool check_parameters() {
    using S = Signature<Fn>;
    static_assert(S::known, "weft: a closure must name the type of each parameter; write "
                            "'Pos& p' or 'const Pos& p', not 'auto'");
    if constexpr (S::known) {
        constexpr bool valid = !S::has(Form::invalid);
        static_assert(valid,
                      "weft: take a component as 'const T&' to read it, 'T&' to write it or "
                      "'T*' if it is optional, not by value; take an Entity, View or Res by "
                      "value, and likewise a Stage, Rng, Sender or Links; a tag has no span");
        constexpr bool fitting =
            (!S::has(Form::row) || Widest == Form::row || Widest == Form::parent) &&
            (!S::has(Form::span) || Widest == Form::span) &&
            (!S::has(Form::parent) || Widest == Form::parent);
        static_assert(fitting,
                      "weft: a parameter does not fit this call; a job and 'access' take no "
                      "component, only View, Res, Links, Sender, Stage and Rng; 'spans' alone "
                      "takes spans, and no single components; 'propagate' alone takes a Parent");
        constexpr bool distinct = S::Own::distinct && S::Viewed::distinct && S::Resources::distinct;
        static_assert(distinct,
                      "weft: a closure names one component twice; keep only one parameter for it");
        constexpr bool one_rng = count_rngs(typename S::Parameters{}) <= 1;
        static_assert(one_rng, "weft: a closure takes one Rng; two would draw the same numbers");
        return valid && fitting && distinct && one_rng;
    }
    return false;
}

/// Why workers could not share a closure.
enum class Race : std::uint8_t { none, is_mutable, writes_resource, writes_view, views_own_writes };

template <class Fn>
constexpr Race race_in(bool is_mutable = Signature<Fn>::is_mutable) {
    using S = Signature<Fn>;
    if (is_mutable) {
        return Race::is_mutable;
    }
    if (!S::Resources::all_const) {
        return Race::writes_resource;
    }
    if (!S::Viewed::all_const) {
        return Race::writes_view;
    }
    return S::Own::template writes_any_of<typename S::Viewed> ? Race::views_own_writes : Race::none;
}

template <Race Found>
constexpr bool check_race() {
    static_assert(Found != Race::is_mutable,
                  "weft: workers would race on a 'mutable' closure; remove 'mutable', or use "
                  "query().serial()");
    static_assert(Found != Race::writes_resource,
                  "weft: workers would race on this resource; take 'Res<const R>', or use "
                  "query().serial()");
    static_assert(Found != Race::writes_view,
                  "weft: workers would race on this View; take 'View<const T>', or use "
                  "query().serial()");
    static_assert(Found != Race::views_own_writes,
                  "weft: workers would race, reading through a View what the closure writes; write "
                  "another component, or use query().serial()");
    return Found == Race::none;
}

template <class Fn, Threading How, Form Widest = Form::row>
constexpr bool check_closure() {
    if constexpr (!check_parameters<Fn, Widest>()) {
        return false;
    } else if constexpr (How == Threading::parallel) {
        return check_race<race_in<Fn>()>();
    }
    return true;
}

template <class Fn>
constexpr bool check_captures() {
    constexpr bool valid = std::is_void_v<ResultOf<Fn>> || capture_count < ResultOf < Fn >>> 0;
    static_assert(valid, "weft: a closure must return void, bool, or a pair, tuple or array of "
                         "bools; write a comparison such as 'n != 0', or use query().collect");
    return valid;
}

template <class Fn>
constexpr bool check_returns_nothing() {
    static_assert(std::is_void_v<ResultOf<Fn>>, "weft: this closure must return void");
    return std::is_void_v<ResultOf<Fn>>;
}

template <class Fn>
constexpr bool check_returns_value() {
    static_assert(!std::is_void_v<ResultOf<Fn>>, "weft: this closure must return a value");
    return !std::is_void_v<ResultOf<Fn>>;
}

} // namespace weft::detail

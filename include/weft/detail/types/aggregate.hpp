#pragma once

// Finds the members of an aggregate: their number from the initialisers that it accepts, their
// types from a structured binding, and their names from their addresses.
//
// A structured binding that does not fit is an error which no constraint can catch. So each step
// first rules out what would break the next, and in any doubt the type is left opaque.

#include <weft/detail/parameter.hpp>
#include <weft/detail/types/arity.hpp>
#include <weft/detail/types/spelling.hpp>

#include <exception>
#include <utility>

namespace weft::detail {

/// Initialises a member of any type `U`, unless `Rule::refuses<U>`. No conversion is ever run. The
/// private one keeps the compiler from trying the member's own first member instead.
template <class Rule>
struct Initialiser {
    template <class U>
        requires(!Rule::template refuses<U>)
    operator U() const&& {
        std::terminate();
    }
    template <class U>
    operator U&() const& {
        std::terminate();
    }

private:
    template <class U>
        requires(Rule::template refuses<U>)
    operator U() const&&;
};

struct RefuseNothing {
    template <class U>
    static constexpr bool refuses = false;
};
struct RefuseUnnamed {
    template <class U>
    static constexpr bool refuses = is_unnamed<U>;
};
template <class T>
struct RefuseBasesOf {
    template <class U>
    static constexpr bool refuses = std::is_base_of_v<U, T> || is_unnamed<U>;
};

using AnyMember = Initialiser<RefuseNothing>;

/// In braces, it initialises a class that has constructors from numbers too.
struct AnyClass {
    template <class U>
        requires std::is_class_v<U>
    operator U() const {
        std::terminate();
    }
};

/// Initialises the `I`-th element of `T`, if that is a member with a name. Bases come first.
template <class T, std::size_t I>
using NamedMember = Initialiser<std::conditional_t<I == 0, RefuseBasesOf<T>, RefuseUnnamed>>;

inline constexpr std::size_t not_counted = most_members + 1;

// NOLINTBEGIN(bugprone-branch-clone): a later condition may not compile unless those before fail.

/// Counts with a pair of braces for each member, which takes an array as one.
template <class T, std::size_t N = 0>
constexpr std::size_t count_by_braces() {
    if constexpr (!Arity<N>::template takes_then<T, NamedMember<T, N>>) {
        if constexpr (N < most_members) {
            if constexpr (Arity<N + 1>::template takes<T>) {
                return not_counted;
            }
        }
        return Arity<N>::template takes_then<T, AnyMember> ? not_counted : N;
    } else if constexpr (N == most_members) {
        return not_counted;
    } else if constexpr (Arity<N + 1>::template takes<T>) {
        return count_by_braces<T, N + 1>();
    } else {
        return not_counted;
    }
}

// NOLINTEND(bugprone-branch-clone)

/// Counts with a value for each member, for a type in which some have no default constructor.
template <class T>
struct CountByValues {
    template <std::size_t... I>
    static constexpr bool takes(std::index_sequence<I...> /*all*/) {
        return requires { T{NamedMember<T, I>{}...}; };
    }
    template <std::size_t... I>
    static constexpr bool takes_more(std::index_sequence<I...> /*all*/) {
        return requires {
            T{NamedMember<T, I>{}..., {}};
        } || requires {
            T{NamedMember<T, I>{}..., AnyMember{}};
        };
    }

    /// An array takes a value for each element, but only one pair of braces.
    template <std::size_t... I, std::size_t... J>
    static constexpr bool is_one_member(std::index_sequence<I...> /*before*/,
                                        std::index_sequence<J...> /*after*/) {
        return requires {
            T{NamedMember<T, I>{}..., {}, NamedMember<T, J + 1>{}...};
        } || requires {
            T{NamedMember<T, I>{}..., {AnyClass{}}, NamedMember<T, J + 1>{}...};
        } || requires {
            T{NamedMember<T, I>{}..., {AnyMember{}}, NamedMember<T, J + 1>{}...};
        };
    }
    template <std::size_t... I>
    static constexpr bool has_no_array(std::index_sequence<I...> /*all*/) {
        return (... && is_one_member(std::make_index_sequence<I>{},
                                     std::make_index_sequence<sizeof...(I) - I - 1>{}));
    }

    template <std::size_t N = 1>
    static constexpr std::size_t count() {
        constexpr std::make_index_sequence<N> all;
        if constexpr (N > most_members) {
            return not_counted;
        } else if constexpr (!takes(all) || takes_more(all)) {
            return count<N + 1>();
        } else {
            return has_no_array(all) ? N : not_counted;
        }
    }
};

template <class T>
constexpr std::size_t count_members() {
    if constexpr (!std::is_aggregate_v<T> || std::is_union_v<T> ||
                  requires { std::tuple_size<T>::value; }) {
        return not_counted;
    } else if constexpr (!Arity<0>::takes<T>) {
        return CountByValues<T>::count();
    } else if constexpr (constexpr std::size_t count = count_by_braces<T>(); count != not_counted) {
        return count;
    } else {
        return CountByValues<T>::count();
    }
}

template <class T>
inline constexpr std::size_t member_count = count_members<T>();

/// For an aggregate that cannot be bound: whether the rule refuses one of its bases or members.
template <class T, class Rule, std::size_t N = 0>
constexpr bool has_refused_element() {
    if constexpr (N == most_members || !Arity<N>::template takes_then<T, AnyMember>) {
        return false;
    } else {
        return !Arity<N>::template takes_then<T, Initialiser<Rule>> ||
               has_refused_element<T, Rule, N + 1>();
    }
}

/// An object that is never defined. Only the addresses of its members are taken.
template <class T>
struct Phantom {
    T object;
};
WEFT_BEGIN_UNDEFINED_OBJECTS
template <class T>
extern const Phantom<T> phantom;

/// As a template argument, a pointer to a member needs a wrapper.
struct MemberAddress {
    const volatile void* of;
};

template <class... Members>
struct MemberAddresses {
    using Types = TypeList<std::remove_cv_t<Members>...>;

    // NOLINTNEXTLINE(modernize-avoid-c-arrays): it compiles faster.
    MemberAddress all[sizeof...(Members) + 1];
};

struct TakeAddresses {
    template <class... Members>
    constexpr MemberAddresses<Members...> operator()(const Members&... members) const {
        return {{{WEFT_ADDRESS_OF(members)}...}};
    }
};

template <class T>
constexpr auto take_addresses() {
    return Arity<member_count<T>>::bind(phantom<T>.object, TakeAddresses{});
}
WEFT_END_UNDEFINED_OBJECTS

/// An aggregate whose members Weft can reach. To bind a reference, a bit-field or a packed member
/// is to read it, which is no constant expression for an object that is not defined.
template <class T>
concept OpenAggregate =
    member_count<T> != not_counted && requires { typename WeftNamed<take_addresses<T>().all[0]>; };

template <OpenAggregate T>
using MemberTypes = typename decltype(take_addresses<T>())::Types;

template <OpenAggregate T, std::size_t... I>
constexpr const char* spell_members(std::index_sequence<I...> /*members*/) {
    return spelling<WeftNamed<take_addresses<T>().all[I]>...>();
}

} // namespace weft::detail

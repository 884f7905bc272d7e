#pragma once

// C++20 can bind an aggregate's members only by listing a name for each, so every count from 1 to
// 64 needs a piece of code of its own. The macros below write those pieces.

#include <cstddef>

namespace weft::detail {

inline constexpr std::size_t most_members = 64;

/// `Arity<N>::takes<T>` is whether `T` can be initialised with `N` pairs of braces, and
/// `takes_then<T, Next>` whether a `Next` can follow those. `bind` calls a function with the `N`
/// members of an object.
template <std::size_t N>
struct Arity;

template <>
struct Arity<0> {
    template <class T>
    static constexpr bool takes = requires { T{}; };
    template <class T, class Next>
    static constexpr bool takes_then = requires { T{Next{}}; };

    template <class T, class Visit>
    static constexpr auto bind(const T& /*object*/, Visit visit) {
        return visit();
    }
};

// WEFT_LIST_n(F) is F(1), F(2), ... F(n).
#define WEFT_LIST_1(F) F(1)
#define WEFT_LIST_2(F) WEFT_LIST_1(F), F(2)
#define WEFT_LIST_3(F) WEFT_LIST_2(F), F(3)
#define WEFT_LIST_4(F) WEFT_LIST_3(F), F(4)
#define WEFT_LIST_5(F) WEFT_LIST_4(F), F(5)
#define WEFT_LIST_6(F) WEFT_LIST_5(F), F(6)
#define WEFT_LIST_7(F) WEFT_LIST_6(F), F(7)
#define WEFT_LIST_8(F) WEFT_LIST_7(F), F(8)
#define WEFT_LIST_9(F) WEFT_LIST_8(F), F(9)
#define WEFT_LIST_10(F) WEFT_LIST_9(F), F(10)
#define WEFT_LIST_11(F) WEFT_LIST_10(F), F(11)
#define WEFT_LIST_12(F) WEFT_LIST_11(F), F(12)
#define WEFT_LIST_13(F) WEFT_LIST_12(F), F(13)
#define WEFT_LIST_14(F) WEFT_LIST_13(F), F(14)
#define WEFT_LIST_15(F) WEFT_LIST_14(F), F(15)
#define WEFT_LIST_16(F) WEFT_LIST_15(F), F(16)
#define WEFT_LIST_17(F) WEFT_LIST_16(F), F(17)
#define WEFT_LIST_18(F) WEFT_LIST_17(F), F(18)
#define WEFT_LIST_19(F) WEFT_LIST_18(F), F(19)
#define WEFT_LIST_20(F) WEFT_LIST_19(F), F(20)
#define WEFT_LIST_21(F) WEFT_LIST_20(F), F(21)
#define WEFT_LIST_22(F) WEFT_LIST_21(F), F(22)
#define WEFT_LIST_23(F) WEFT_LIST_22(F), F(23)
#define WEFT_LIST_24(F) WEFT_LIST_23(F), F(24)
#define WEFT_LIST_25(F) WEFT_LIST_24(F), F(25)
#define WEFT_LIST_26(F) WEFT_LIST_25(F), F(26)
#define WEFT_LIST_27(F) WEFT_LIST_26(F), F(27)
#define WEFT_LIST_28(F) WEFT_LIST_27(F), F(28)
#define WEFT_LIST_29(F) WEFT_LIST_28(F), F(29)
#define WEFT_LIST_30(F) WEFT_LIST_29(F), F(30)
#define WEFT_LIST_31(F) WEFT_LIST_30(F), F(31)
#define WEFT_LIST_32(F) WEFT_LIST_31(F), F(32)
#define WEFT_LIST_33(F) WEFT_LIST_32(F), F(33)
#define WEFT_LIST_34(F) WEFT_LIST_33(F), F(34)
#define WEFT_LIST_35(F) WEFT_LIST_34(F), F(35)
#define WEFT_LIST_36(F) WEFT_LIST_35(F), F(36)
#define WEFT_LIST_37(F) WEFT_LIST_36(F), F(37)
#define WEFT_LIST_38(F) WEFT_LIST_37(F), F(38)
#define WEFT_LIST_39(F) WEFT_LIST_38(F), F(39)
#define WEFT_LIST_40(F) WEFT_LIST_39(F), F(40)
#define WEFT_LIST_41(F) WEFT_LIST_40(F), F(41)
#define WEFT_LIST_42(F) WEFT_LIST_41(F), F(42)
#define WEFT_LIST_43(F) WEFT_LIST_42(F), F(43)
#define WEFT_LIST_44(F) WEFT_LIST_43(F), F(44)
#define WEFT_LIST_45(F) WEFT_LIST_44(F), F(45)
#define WEFT_LIST_46(F) WEFT_LIST_45(F), F(46)
#define WEFT_LIST_47(F) WEFT_LIST_46(F), F(47)
#define WEFT_LIST_48(F) WEFT_LIST_47(F), F(48)
#define WEFT_LIST_49(F) WEFT_LIST_48(F), F(49)
#define WEFT_LIST_50(F) WEFT_LIST_49(F), F(50)
#define WEFT_LIST_51(F) WEFT_LIST_50(F), F(51)
#define WEFT_LIST_52(F) WEFT_LIST_51(F), F(52)
#define WEFT_LIST_53(F) WEFT_LIST_52(F), F(53)
#define WEFT_LIST_54(F) WEFT_LIST_53(F), F(54)
#define WEFT_LIST_55(F) WEFT_LIST_54(F), F(55)
#define WEFT_LIST_56(F) WEFT_LIST_55(F), F(56)
#define WEFT_LIST_57(F) WEFT_LIST_56(F), F(57)
#define WEFT_LIST_58(F) WEFT_LIST_57(F), F(58)
#define WEFT_LIST_59(F) WEFT_LIST_58(F), F(59)
#define WEFT_LIST_60(F) WEFT_LIST_59(F), F(60)
#define WEFT_LIST_61(F) WEFT_LIST_60(F), F(61)
#define WEFT_LIST_62(F) WEFT_LIST_61(F), F(62)
#define WEFT_LIST_63(F) WEFT_LIST_62(F), F(63)
#define WEFT_LIST_64(F) WEFT_LIST_63(F), F(64)

// clang-format off
#define WEFT_BRACES(n) {}
#define WEFT_MEMBER(n) m##n
#define WEFT_ARITY(n)                                                                              \
    template <>                                                                                    \
    struct Arity<n> {                                                                              \
        template <class T>                                                                         \
        static constexpr bool takes = requires { T{WEFT_LIST_##n(WEFT_BRACES)}; };                 \
        template <class T, class Next>                                                             \
        static constexpr bool takes_then = requires { T{WEFT_LIST_##n(WEFT_BRACES), Next{}}; };    \
                                                                                                   \
        template <class T, class Visit>                                                            \
        static constexpr auto bind(const T& object, Visit visit) {                                 \
            const auto& [WEFT_LIST_##n(WEFT_MEMBER)] = object;                                     \
            return visit(WEFT_LIST_##n(WEFT_MEMBER));                                              \
        }                                                                                          \
    };

WEFT_ARITY(1) WEFT_ARITY(2) WEFT_ARITY(3) WEFT_ARITY(4) WEFT_ARITY(5) WEFT_ARITY(6) WEFT_ARITY(7)
WEFT_ARITY(8) WEFT_ARITY(9) WEFT_ARITY(10) WEFT_ARITY(11) WEFT_ARITY(12) WEFT_ARITY(13)
WEFT_ARITY(14) WEFT_ARITY(15) WEFT_ARITY(16) WEFT_ARITY(17) WEFT_ARITY(18) WEFT_ARITY(19)
WEFT_ARITY(20) WEFT_ARITY(21) WEFT_ARITY(22) WEFT_ARITY(23) WEFT_ARITY(24) WEFT_ARITY(25)
WEFT_ARITY(26) WEFT_ARITY(27) WEFT_ARITY(28) WEFT_ARITY(29) WEFT_ARITY(30) WEFT_ARITY(31)
WEFT_ARITY(32) WEFT_ARITY(33) WEFT_ARITY(34) WEFT_ARITY(35) WEFT_ARITY(36) WEFT_ARITY(37)
WEFT_ARITY(38) WEFT_ARITY(39) WEFT_ARITY(40) WEFT_ARITY(41) WEFT_ARITY(42) WEFT_ARITY(43)
WEFT_ARITY(44) WEFT_ARITY(45) WEFT_ARITY(46) WEFT_ARITY(47) WEFT_ARITY(48) WEFT_ARITY(49)
WEFT_ARITY(50) WEFT_ARITY(51) WEFT_ARITY(52) WEFT_ARITY(53) WEFT_ARITY(54) WEFT_ARITY(55)
WEFT_ARITY(56) WEFT_ARITY(57) WEFT_ARITY(58) WEFT_ARITY(59) WEFT_ARITY(60) WEFT_ARITY(61)
WEFT_ARITY(62) WEFT_ARITY(63) WEFT_ARITY(64)
// clang-format on

#undef WEFT_ARITY
#undef WEFT_MEMBER
#undef WEFT_BRACES

} // namespace weft::detail

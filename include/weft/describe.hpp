#pragma once

/// \file
/// Weft finds the members of an aggregate by itself. This header tells it those of any other class:
///
///     template <>
///     inline constexpr auto weft::describe<Vec3> =
///         weft::members("x", &Vec3::x, "y", &Vec3::y, "z", &Vec3::z);

#include <weft/entity.hpp>

#include <tuple>
#include <type_traits>

namespace weft {

namespace detail {

struct Undescribed {};
struct Opaque {};

/// Names and members in turn.
template <class... Parts>
struct MemberList {
    std::tuple<Parts...> parts;
};

template <class Owner>
struct ForeignMember {
    Entity Owner::*member;
};

template <class T>
inline constexpr bool is_member = std::is_member_object_pointer_v<T>;
template <class Owner>
inline constexpr bool is_member<ForeignMember<Owner>> = true;

template <class... Parts>
inline constexpr bool are_names_and_members = sizeof...(Parts) == 0;
template <class Member, class... Rest>
inline constexpr bool are_names_and_members<const char*, Member, Rest...> =
    is_member<Member> && are_names_and_members<Rest...>;

} // namespace detail

/// Specialise it with `members(...)` or `opaque`, in the header that defines `T`.
template <class T>
inline constexpr detail::Undescribed describe{};

/// A name and a pointer for each member of a class, inherited ones too. A member that is left out
/// is in no hash or file, and gets its value in `T{}` when the rest is loaded. `Builder::build`
/// throws Error if a name is empty, holds a dot, or is there twice.
template <class... Parts>
constexpr detail::MemberList<Parts...> members(Parts... parts) {
    static_assert(detail::are_names_and_members<Parts...>,
                  "weft: members takes names and members in turn, as in members(\"x\", &Vec3::x)");
    return {{parts...}};
}

/// For `members`: a handle of another world, which commits and `merge` leave as it is.
template <class Owner>
constexpr detail::ForeignMember<Owner> foreign(Entity Owner::*member) {
    return {member};
}

/// For `describe`: Weft does not look inside this type.
inline constexpr detail::Opaque opaque;

} // namespace weft

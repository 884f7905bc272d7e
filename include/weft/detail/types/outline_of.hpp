#pragma once

// Sorts a C++ type into a Kind, and outlines it. This is compiled where a type is registered, and
// not wherever it is named.

#include <weft/describe.hpp>
#include <weft/detail/types/aggregate.hpp>
#include <weft/detail/types/containers.hpp>

#include <array>
#include <bit>

namespace weft::detail {

// NOLINTBEGIN(bugprone-branch-clone): a later condition may not compile unless those before fail.

template <class T>
concept HasOwnOutline = requires { OwnOutline<T>::kind; };

template <class T>
concept Described = requires { describe<T>.parts; };

template <class T>
struct ElementOfArray {};
template <class T, std::size_t N>
struct ElementOfArray<T[N]> { // NOLINT(modernize-avoid-c-arrays)
    using Type = std::remove_cv_t<T>;
};
template <class T, std::size_t N>
    requires(N > 0)
struct ElementOfArray<std::array<T, N>> {
    using Type = std::remove_cv_t<T>;
};

template <class T>
constexpr Kind kind_of_number() {
    if constexpr (std::is_floating_point_v<T>) {
        return std::is_same_v<T, float>    ? Kind::f32
               : std::is_same_v<T, double> ? Kind::f64
                                           : Kind::opaque;
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, char>) {
        return std::is_same_v<T, bool> ? Kind::boolean : Kind::character;
    } else {
        constexpr Kind narrowest = std::is_signed_v<T> ? Kind::i8 : Kind::u8;
        constexpr int steps = std::countr_zero(sizeof(T));
        return steps < 4 ? static_cast<Kind>(static_cast<int>(narrowest) + steps) : Kind::opaque;
    }
}

template <class T>
constexpr Kind find_kind() {
    if constexpr (std::is_arithmetic_v<T>) {
        return kind_of_number<T>();
    } else if constexpr (std::is_enum_v<T>) {
        return sizeof(T) <= 8 ? Kind::enumeration : Kind::opaque;
    } else if constexpr (std::is_same_v<T, Entity>) {
        return Kind::entity;
    } else if constexpr (requires { typename ElementOfArray<T>::Type; }) {
        return Kind::array;
    } else if constexpr (!std::is_class_v<T>) {
        return Kind::opaque;
    } else if constexpr (!std::is_same_v<decltype(describe<T>), const Undescribed>) {
        return Described<T> ? Kind::record : Kind::opaque;
    } else if constexpr (HasOwnOutline<T>) {
        return OwnOutline<T>::kind;
    } else if constexpr (std::is_aggregate_v<T>) {
        return OpenAggregate<T> ? Kind::record : Kind::opaque;
    } else if constexpr (is_in_std<T>) {
        return standard_kind<T>();
    } else {
        return is_tag<T> ? Kind::record : Kind::opaque;
    }
}

template <class T>
inline constexpr Kind kind_of = find_kind<T>();

template <class Member, class Owner>
TypeList<std::remove_cv_t<Member>> type_of_part(Member Owner::*member);
template <class Owner>
TypeList<Entity> type_of_part(ForeignMember<Owner> member);
TypeList<> type_of_part(const char* name);

template <class... Parts>
auto types_of_members(const MemberList<Parts...>& /*members*/)
    -> decltype((TypeList<>{} + ... + type_of_part(std::declval<Parts>())));

/// A TypeList of the types that `T` is made of.
template <class T>
constexpr auto find_part_types() {
    constexpr Kind kind = kind_of<T>;
    if constexpr (kind <= Kind::enumeration) {
        return TypeList<>{};
    } else if constexpr (kind == Kind::array) {
        return TypeList<typename ElementOfArray<T>::Type>{};
    } else if constexpr (Described<T>) {
        return decltype(types_of_members(describe<T>)){};
    } else if constexpr (HasOwnOutline<T>) {
        return typename OwnOutline<T>::Parts{};
    } else if constexpr (std::is_aggregate_v<T>) {
        return MemberTypes<T>{};
    } else if constexpr (is_tag<T> && kind == Kind::record) {
        return TypeList<>{};
    } else if constexpr (kind == Kind::record || kind == Kind::variant) {
        return typename ArgumentsOf<T>::Types{};
    } else if constexpr (kind == Kind::map || kind == Kind::hashed_map) {
        return TypeList<typename T::key_type, std::remove_cv_t<typename T::mapped_type>>{};
    } else {
        return TypeList<std::remove_cv_t<typename T::value_type>>{};
    }
}

template <class T>
using PartTypes = decltype(find_part_types<T>());

/// The compiler would take long over a larger type. An atomic counts as trivially copyable.
template <class T>
concept CanBeProbed =
    std::is_trivially_copyable_v<T> && std::is_move_constructible_v<T> && sizeof(T) <= 8192;

/// `bit_cast` is no constant expression for a type that holds a pointer, a reference or a union.
template <class T>
concept BitCastable = CanBeProbed<T> && requires {
    typename std::bool_constant<(void(std::bit_cast<T>(std::array<char, sizeof(T)>{})), true)>;
};

struct HasBitField {
    unsigned char bits : 4;
};

/// Whether `T` is a pointer, a view, or a class that keeps one in private. A private union looks
/// the same, so classes with padding or floating-point numbers get the benefit of the doubt.
template <class T>
constexpr bool is_address() {
    if constexpr (!std::is_class_v<T>) {
        return std::is_pointer_v<T> || std::is_member_pointer_v<T>;
    } else if constexpr (kind_of<T> != Kind::opaque || std::is_aggregate_v<T> || !CanBeProbed<T> ||
                         alignof(T) != alignof(void*)) {
        return false;
    } else if constexpr (is_in_std<T> || (std::has_unique_object_representations_v<T> &&
                                          BitCastable<HasBitField>)) {
        return !BitCastable<T>;
    } else {
        return false;
    }
}

struct IsOpaque {
    template <class T>
    static constexpr bool value = kind_of<T> == Kind::opaque;
};
struct IsAddress {
    template <class T>
    static constexpr bool value = is_address<T>();
};
struct IsHandle {
    template <class T>
    static constexpr bool value = std::is_same_v<T, Entity>;
};

template <class Test, class... Open>
struct RefuseHolders;

/// Whether `T`, or any type that it is made of, passes the test. `Open` are the types that the
/// search is already in, and could come to again.
template <class Test, class T, class... Open>
constexpr bool holds_any() { // NOLINT(misc-no-recursion)
    if constexpr (Test::template value<T>) {
        return true;
    } else if constexpr (occurrences<T, Open...> > 0) {
        return false;
    } else if constexpr (kind_of<T> == Kind::opaque && std::is_class_v<T>) {
        if constexpr (std::is_aggregate_v<T> &&
                      std::is_same_v<decltype(describe<T>), const Undescribed>) {
            return has_refused_element<T, RefuseHolders<Test, T, Open...>>();
        }
        return false;
    } else if constexpr (kind_of<T> <= Kind::enumeration) {
        return false;
    } else {
        return []<class... Parts>(TypeList<Parts...> /*parts*/) {
            if constexpr (kind_of<T> >= Kind::text) {
                return (... || holds_any<Test, Parts, T, Open...>());
            } else {
                return (... || holds_any<Test, Parts, Open...>());
            }
        }(PartTypes<T>{});
    }
}

template <class Test, class... Open>
struct RefuseHolders {
    template <class U>
    static constexpr bool refuses = holds_any<Test, std::remove_cv_t<U>, Open...>();
};

template <class T>
constexpr Outline::Facts facts_of() {
    constexpr std::size_t size = sizeof(T); // NOLINT(bugprone-sizeof-expression): of a pointer too.
    Outline::Facts facts{&typeid(T),  size, alignof(T), kind_of<T>, std::is_trivially_copyable_v<T>,
                         Described<T>};
    if constexpr (kind_of<T> == Kind::opaque) {
        facts.holds_address = holds_any<IsAddress, T>();
        facts.holds_handle = holds_any<IsHandle, T>();
        facts.is_self_contained = BitCastable<T>;
    }
    return facts;
}

/// For a type whose bytes would leave the process.
template <class T>
constexpr void check_no_address() {
    static_assert(!holds_any<IsAddress, T>(),
                  "weft: this type holds a pointer or a view, whose address would mean nothing in "
                  "a file or on another rank; hold a std::string, a std::vector or an index, or "
                  "leave that member out with weft::describe");
}

/// Whether Weft knows every member of `T`, at any depth.
template <class T>
inline constexpr bool is_known = !holds_any<IsOpaque, T>();

/// Whether Weft may build a `T`. An opaque template may claim a constructor that does not compile.
template <class T>
inline constexpr bool can_build =
    std::conjunction_v<std::bool_constant<is_known<T> || std::is_trivially_copyable_v<T>>,
                       std::is_default_constructible<T>>;

template <class T>
void outline(Outline& out);

void outline_foreign_entity(Outline& out);

struct AddMembers {
    template <class... Members>
    void operator()(const Members&... members) const {
        (out->add_member(&outline<std::remove_cv_t<Members>>, WEFT_ADDRESS_OF(members), nullptr),
         ...);
    }

    Outline* out;
};

template <class T, class Member, class Owner>
void add_described(Outline& out, const T& object, const char* name, Member Owner::*member) {
    out.add_member(&outline<std::remove_cv_t<Member>>, WEFT_ADDRESS_OF(object.*member), name);
}

template <class T, class Owner>
void add_described(Outline& out, const T& object, const char* name, ForeignMember<Owner> handle) {
    out.add_member(&outline_foreign_entity, &(object.*handle.member), name);
}

/// For `describe<T>`, or the `members` of one of Weft's own classes.
template <class T, class... Parts>
void add_described(Outline& out, const MemberList<Parts...>& members) {
    [&]<std::size_t... I>(std::index_sequence<I...> /*members*/) {
        [[maybe_unused]] const T& object = *typed<const T>(out.object());
        (add_described(out, object, std::get<2 * I>(members.parts),
                       std::get<2 * I + 1>(members.parts)),
         ...);
    }(std::make_index_sequence<sizeof...(Parts) / 2>{});
}

/// A pair or tuple.
template <class T, class... Parts, std::size_t... I>
void add_elements(Outline& out, TypeList<Parts...> /*types*/, std::index_sequence<I...> /*all*/) {
    constexpr bool is_pair = requires { typename T::first_type; };
    [[maybe_unused]] const T& object = *typed<const T>(out.object());
    (out.add_member(&outline<Parts>, WEFT_ADDRESS_OF(get<I>(object)),
                    !is_pair ? nullptr
                    : I == 0 ? "first"
                             : "second"),
     ...);
}

template <class T, class... Parts>
constexpr const Container* container_of(TypeList<Parts...> /*parts*/) {
    constexpr Kind kind = kind_of<T>;
    constexpr bool fills = (... && can_build<Parts>);
    if constexpr (kind == Kind::variant) {
        return &VariantOf<T, fills, std::index_sequence_for<Parts...>>::container;
    } else if constexpr (kind == Kind::optional) {
        return &OptionalOf<T, fills>::container;
    } else if constexpr (kind == Kind::text || kind == Kind::list) {
        return &SequenceOf<T, fills>::container;
    } else {
        return &AssociationOf<T, fills, holds_any<IsHandle, typename T::key_type>()>::container;
    }
}

/// `bit_cast` takes a value that the type lacks.
template <class Enum, std::size_t Number>
inline constexpr Enum enum_value =
    std::bit_cast<Enum>(static_cast<std::underlying_type_t<Enum>>(Number));

/// How many values, from 0 on, are asked for their names: more, while the last one has one.
template <class Enum, std::size_t Count = 128>
constexpr std::size_t values_to_spell() {
    using Integer = std::underlying_type_t<Enum>;
    if constexpr (std::is_same_v<Integer, bool>) {
        return 2;
    } else if constexpr (Count == most_enumerators ||
                         static_cast<std::size_t>(static_cast<Integer>(Count)) != Count) {
        return Count;
    } else if constexpr (is_enumerator<enum_value<Enum, Count - 1>>) {
        return values_to_spell<Enum, 2 * Count>();
    } else {
        return Count;
    }
}

template <class Enum, std::size_t... I>
constexpr const char* spell_enumerators(std::index_sequence<I...> /*values*/) {
    using Integer = std::underlying_type_t<Enum>;
    return spelling<WeftNamed<std::bit_cast<Enum>(static_cast<Integer>(I))>...>();
}

template <class... Parts>
void add_parts(Outline& out, TypeList<Parts...> /*parts*/) {
    (out.add_part(&outline<Parts>), ...);
}

template <class... Parts>
constexpr auto numbers_of(TypeList<Parts...> /*parts*/) {
    return std::index_sequence_for<Parts...>{};
}

template <class T>
void outline(Outline& out) {
    constexpr Kind kind = kind_of<T>;
    static constexpr Outline::Facts facts = facts_of<T>();
    out.begin(facts);
    if constexpr (kind == Kind::enumeration) {
        out.spelling = spell_enumerators<T>(std::make_index_sequence<values_to_spell<T>()>{});
        out.add_part(&outline<std::underlying_type_t<T>>);
    } else if constexpr (kind < Kind::enumeration) {
        return;
    } else if constexpr (Described<T>) {
        add_described<T>(out, describe<T>);
    } else if constexpr (HasOwnOutline<T>) {
        OwnOutline<T>::add(out);
    } else if constexpr (kind == Kind::record && std::is_aggregate_v<T>) {
        out.spelling = spell_members<T>(std::make_index_sequence<member_count<T>>{});
        Arity<member_count<T>>::bind(*typed<const T>(out.object()), AddMembers{&out});
    } else if constexpr (kind == Kind::record) {
        add_elements<T>(out, PartTypes<T>{}, numbers_of(PartTypes<T>{}));
    } else {
        add_parts(out, PartTypes<T>{});
        if constexpr (kind != Kind::array) {
            out.container = container_of<T>(PartTypes<T>{});
        }
    }
}

// NOLINTEND(bugprone-branch-clone)

} // namespace weft::detail

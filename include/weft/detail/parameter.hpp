#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/entity.hpp>

#include <cstdint>
#include <span>
#include <type_traits>

namespace weft::detail {

struct Core;

enum class Role : std::uint8_t {
    entity,
    required,
    optional,
    view,
    parent,
    resource,
    sender,
    stage,
    links,
    link, ///< The value that a closure over links takes.
    mut,
    replaced,
    since_last_run,
    rng
};

/// The column of a Mut or an Rng is an array of these.
enum RowColumn : std::uint8_t { row_values, row_handles, row_binding, row_columns };

/// What one parameter of a closure asks for.
struct Parameter {
    Role role;
    bool writes = false;
    const ComponentType* type = nullptr;
    std::uint64_t type_fingerprint = 0;
    const Parameter* members = nullptr; ///< Of a view.
    std::size_t member_count = 0;
};

/// Parameters with one fingerprint are bound in the same way.
constexpr std::uint64_t fingerprint_of(std::span<const Parameter> parameters) {
    Fingerprint all;
    const auto add = [&](const Parameter& one) {
        all.add(static_cast<std::uint64_t>(one.role) << 1 | std::uint64_t{one.writes});
        all.add(one.type_fingerprint + one.member_count);
    };
    for (const Parameter& parameter : parameters) {
        add(parameter);
        for (std::size_t i = 0; i < parameter.member_count; ++i) {
            add(parameter.members[i]);
        }
    }
    return all.value;
}

template <class T>
constexpr Parameter parameter_for(Role role) {
    return {role, !std::is_const_v<T>, &component_type<std::remove_const_t<T>>,
            type_fingerprint<std::remove_const_t<T>>};
}

template <class... Ts>
struct TypeList {
    static constexpr bool distinct = all_distinct<std::remove_const_t<Ts>...>;
    static constexpr bool all_const = (... && std::is_const_v<Ts>);

    /// Whether it has `T`, with or without const.
    template <class T>
    static constexpr bool has = occurrences<const T, const Ts...> > 0;

    /// Whether `Other` has any of those that are not const here.
    template <class Other>
    static constexpr bool writes_any_of =
        (... || (!std::is_const_v<Ts> && Other::template has<Ts>));

    /// Whether `Other` grants all that this asks for.
    template <class Other>
    static constexpr bool within =
        (... && (std::is_const_v<Ts> ? Other::template has<Ts>
                                     : Other::template writes_any_of<TypeList<Ts>>));

    template <class... Us>
    TypeList<Ts..., Us...> operator+(TypeList<Us...>) const;
};

/// Where a parameter makes sense.
enum class Form : std::uint8_t { invalid, row, span, parent, anywhere };

/// The defaults for ParameterTraits. The lists hold the types named, const if only read.
template <Form F, class E>
struct ParameterOf {
    static constexpr Form form = F;
    using Element = E; ///< What its column holds.
    using Own = TypeList<>;
    using Viewed = TypeList<>;
    using Resources = TypeList<>;
};

/// How a parameter of type `P` is described to the core (`description`), and made from its column
/// (`at`). Each public parameter type brings a specialisation of its own.
template <class P>
struct ParameterTraits : ParameterOf<Form::invalid, P> {};

/// Handles, views and the like: small values, which may also be taken by const reference.
template <class P>
concept ByValue = ParameterTraits<std::remove_const_t<P>>::form != Form::invalid;

template <class T>
struct ParameterTraits<T&> : ParameterOf<Form::row, T> {
    using Own = TypeList<T>;
    static constexpr Parameter description = parameter_for<T>(Role::required);

    static T& at(T* column, std::size_t row) { return column[is_tag<T> ? 0 : row]; }
};

template <ByValue P>
struct ParameterTraits<P&> : ParameterTraits<std::remove_const_t<P>> {
    static constexpr Form form =
        std::is_const_v<P> ? ParameterTraits<std::remove_const_t<P>>::form : Form::invalid;
};

template <class T>
struct ParameterTraits<T*> : ParameterOf<Form::row, T> {
    using Own = TypeList<T>;
    static constexpr Parameter description = parameter_for<T>(Role::optional);

    static T* at(T* column, std::size_t row) {
        return column == nullptr || is_tag<T> ? column : column + row;
    }
};

template <>
struct ParameterTraits<Entity> : ParameterOf<Form::row, const Entity> {
    static constexpr Parameter description{Role::entity};

    static Entity at(const Entity* column, std::size_t row) { return column[row]; }
};

template <class T>
struct ParameterTraits<std::span<T>> : ParameterOf<is_tag<T> ? Form::invalid : Form::span, T> {
    using Own = TypeList<T>;
    static constexpr Parameter description = parameter_for<T>(Role::required);
};

template <>
struct ParameterTraits<std::span<const Entity>> : ParameterOf<Form::span, const Entity> {
    static constexpr Parameter description{Role::entity};
};

template <class P>
using ElementOf = typename ParameterTraits<P>::Element;

} // namespace weft::detail

#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/entity.hpp>

#include <cstdint>
#include <type_traits>

namespace weft::detail {

enum class Role : std::uint8_t { entity, required, optional };

/// What one parameter of a closure asks for.
struct Parameter {
    Role role;
    bool writes;
    const ComponentType* type; ///< Null for the entity.
};

/// How a parameter of type `P` is described to the core (`description`), and made from its column
/// (`at`). `Element` is what the column holds.
template <class P>
struct ParameterTraits {
    static constexpr bool valid = false;
    using Element = P;
};

template <class T>
struct ParameterTraits<T&> {
    static constexpr bool valid = true;
    using Element = T;
    static constexpr Parameter description{Role::required, !std::is_const_v<T>,
                                           &component_type<std::remove_const_t<T>>};

    static T& at(T* column, std::size_t row) { return column[is_tag<T> ? 0 : row]; }
};

template <class T>
struct ParameterTraits<T*> {
    static constexpr bool valid = true;
    using Element = T;
    static constexpr Parameter description{Role::optional, !std::is_const_v<T>,
                                           &component_type<std::remove_const_t<T>>};

    static T* at(T* column, std::size_t row) {
        return column == nullptr || is_tag<T> ? column : column + row;
    }
};

template <>
struct ParameterTraits<Entity> {
    static constexpr bool valid = true;
    using Element = const Entity;
    static constexpr Parameter description{Role::entity, false, nullptr};

    static Entity at(const Entity* column, std::size_t row) { return column[row]; }
};

template <>
struct ParameterTraits<const Entity&> : ParameterTraits<Entity> {};

template <>
struct ParameterTraits<Entity&> {
    static constexpr bool valid = false;
    using Element = Entity;
};

template <class P>
using ElementOf = typename ParameterTraits<P>::Element;

} // namespace weft::detail

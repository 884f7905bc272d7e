#pragma once

/// \file
/// Creating many entities at once. Each function is a structural call, and returns the new
/// entities, whose storage order is the order they were asked for. The work runs in parallel if all
/// the components are trivially copyable, and otherwise on the calling thread.

#include <weft/world.hpp>

#include <initializer_list>
#include <span>
#include <tuple>

namespace weft {

namespace detail {

IdSet spawn_generated(World& world, const Shape& shape, std::size_t count, Closure generator);
IdSet spawn_clones(World& world, Entity original, std::size_t count, ComponentTypes copyable,
                   std::span<const Construct> copies);

/// Throws Error unless the sizes are all the same.
std::size_t common_size(ComponentTypes types, std::initializer_list<std::size_t> sizes);

/// What a generator returns, seen as a tuple of components.
template <class Result>
struct Generated : Generated<std::tuple<Result>> {
    static auto parts(Result& result) { return std::tie(result); }
};

template <class A, class B>
struct Generated<std::pair<A, B>> : Generated<std::tuple<A, B>> {
    static auto parts(std::pair<A, B>& result) { return std::tie(result.first, result.second); }
};

template <class... Ts>
struct Generated<std::tuple<Ts...>> {
    static constexpr const Shape& shape = shape_of<Ts...>;

    static std::tuple<Ts...>& parts(std::tuple<Ts...>& result) { return result; }

    /// A move that throws here ends the program, as it does anywhere in a table.
    template <class Parts>
    static void put(std::byte* const* columns, std::size_t row, Parts&& parts) noexcept {
        std::apply([&](Ts&... values) { fill_row(columns, row, std::move(values)...); }, parts);
    }
};

template <class Fn>
concept DrawingGenerator = std::is_invocable_v<const Fn&, std::size_t, Rng>;

template <class Fn>
auto generate_row(const Fn& fn, std::size_t row, [[maybe_unused]] const RngSource* source) {
    if constexpr (DrawingGenerator<Fn>) {
        return fn(std::size_t{row}, source->for_own(row));
    } else {
        return fn(std::size_t{row});
    }
}

/// The RngSource comes after the columns of the components.
template <class Fn, class Result>
void generate_rows(std::byte* closure, const Rows& rows) {
    const auto* const source =
        typed<const RngSource>(rows.columns[Generated<Result>::shape.types.size()]);
    for (std::size_t row = rows.first, end = row + rows.count; row < end; ++row) {
        Result result = generate_row(*typed<const Fn>(closure), row, source);
        Generated<Result>::put(rows.columns, row, Generated<Result>::parts(result));
        keep_iterations_apart();
    }
}

template <class Fn, class Result>
inline constexpr Kernel generator_kernel{
    .parameters = {&ParameterTraits<Rng>::description, DrawingGenerator<Fn> ? 1U : 0U},
    .dense = &generate_rows<Fn, Result>};

} // namespace detail

/// Creates `count` entities. `generate(i)` returns the components of the i-th: one, or a pair or
/// tuple of them. It may take an Rng after `i`. It is a closure like that of a pass; if it throws,
/// no entity is created.
template <class Fn>
IdSet spawn_n(World& world, std::size_t count, Fn generate) {
    static_assert(std::is_invocable_v<const Fn&, std::size_t> || detail::DrawingGenerator<Fn>,
                  "weft: a generator takes a std::size_t, and workers would race on a 'mutable' "
                  "one; compute each entity from its number");
    using Result = decltype(detail::generate_row(generate, 0, nullptr));
    return detail::spawn_generated(
        world, detail::Generated<Result>::shape, count,
        {&detail::generator_kernel<Fn, Result>, detail::bytes_of(generate)});
}

/// Creates an entity for each index of some spans, vectors or arrays, with a copy of that element
/// from each. Throws Error if their lengths differ.
template <class First, class... More>
IdSet spawn_from(World& world, const First& first, const More&... more) {
    const auto copy = [&](std::size_t i) {
        return std::make_tuple(std::data(first)[i], std::data(more)[i]...);
    };
    const std::size_t count = detail::common_size(detail::Generated<decltype(copy(0))>::shape.types,
                                                  {std::size(first), std::size(more)...});
    return spawn_n(world, count, copy);
}

/// Creates `count` copies of an entity, each a root of the hierarchy, without its local components
/// and its GlobalId. Weft never assumes that a type can be copied, so name in `Copyable` those
/// components that are not trivially copyable.
/// Throws Error if one is not named, or if `original` is dead.
template <class... Copyable>
IdSet clone(World& world, Entity original, std::size_t count) {
    const std::array<detail::Construct, sizeof...(Copyable)> copies{
        &detail::construct<const Copyable&>...};
    return detail::spawn_clones(world, original, count, detail::component_types<Copyable...>,
                                copies);
}

} // namespace weft

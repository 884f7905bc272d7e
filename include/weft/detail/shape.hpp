#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/entity.hpp>

#include <atomic>
#include <cstdint>

namespace weft::detail {

/// The component types of a new entity, in the order that the caller wrote them.
struct Shape {
    ComponentTypes types;
    std::uint64_t fingerprint; ///< Staging recognises a shape by its address and by this.
};

template <class... Ts>
constexpr Shape make_shape() {
    static_assert(all_distinct<Ts...>, "weft: an entity holds one component of each type; give the "
                                       "second one a type of its own");
    Fingerprint all;
    (all.add(type_fingerprint<Ts>), ...);
    return {component_types<Ts...>, all.value};
}

template <class... Ts>
inline constexpr Shape shape_of = make_shape<Ts...>();

/// Whether these arguments are what a `T` is made from, as EnTT's `emplace` takes them, and no `T`.
template <class T, class... Arguments>
inline constexpr bool are_parts_of = true;
template <class T, class Only>
inline constexpr bool are_parts_of<T, Only> = !std::is_convertible_v<Only, T>;
template <class T, class First, class Second, class... More>
inline constexpr bool are_parts_of<T, First, Second, More...> =
    !std::is_same_v<std::remove_cvref_t<First>, T>;

template <class T>
void refuse_parts() {
    static_assert(sizeof(T) == 0, "weft: attach takes the component itself; write 'attach(e, "
                                  "Vel{1, 2})', or for a tag 'attach(e, Frozen{})'");
}

using Construct = void (*)(std::byte* to, std::byte* from);

/// A caller's argument, and the way to copy or move it into place.
struct Value {
    std::byte* source;
    Construct construct; ///< Null for a value that was given by name: the world copies that.
};

template <class Source>
Value value_of(Source&& source) {
    return {bytes_of(source), &construct<Source>};
}

/// A caller's place for a value that leaves a table. Null if nobody wants it.
struct Receiver {
    std::byte* place = nullptr;
    ComponentType::Move take = nullptr;
};

/// Whether staging this argument runs no code of the user's, and so cannot throw or re-enter.
template <class Source>
inline constexpr bool is_bitwise =
    std::is_trivially_constructible_v<std::remove_cvref_t<Source>, Source>;

/// Builds such arguments in a row. `columns` are in their order.
template <class... Sources>
void fill_row([[maybe_unused]] std::byte* const* columns, [[maybe_unused]] std::size_t row,
              Sources&&... sources) {
    [[maybe_unused]] const auto put = [row]<class Source>(std::byte* column, Source&& source) {
        using T = std::remove_cvref_t<Source>;
        if constexpr (!is_tag<T>) {
            ::new (static_cast<void*>(column + row * sizeof(T))) T(std::forward<Source>(source));
        }
    };
    (put(*columns++, std::forward<Sources>(sources)), ...);
}

/// The row of an entity that is being spawned.
struct NewRow {
    Entity entity; ///< Null if nothing has been done.
    std::uint32_t row = 0;
    bool holds_claim = false;
};

/// Room for one staged entity, which no other thread sees before `publish`.
struct StagedRow {
    std::byte* const* columns; ///< In the order of the shape.
    std::atomic<std::uint32_t>* row_count;
    std::uint32_t row;
    Entity provisional;

    void publish() const {
        // Pairs with the acquire load in CommandBuffer::published.
        row_count->store(row + 1, std::memory_order_release);
    }
};

/// Where a thread's next rows of one shape go.
struct RowSink {
    std::byte* const* columns = nullptr;
    std::atomic<std::uint32_t>* row_count = nullptr;
    Entity first_provisional;

    [[nodiscard]] std::uint32_t rows_written() const {
        // Pairs with nothing: only this thread stores to it.
        return row_count->load(std::memory_order_relaxed);
    }

    [[nodiscard]] StagedRow next_row() const {
        const std::uint32_t row = rows_written();
        return {columns, row_count, row, Entity::from_bits(first_provisional.bits() + row)};
    }
};

} // namespace weft::detail

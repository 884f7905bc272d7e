#pragma once

#include <weft/detail/signature.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::detail {

/// The rows that one block of a row bitmap covers, and so the most that a capturing loop gets.
inline constexpr std::size_t block_rows = 1024;

/// Some rows of one table: `count` of them from `first` on, or those at `first + picks[i]`.
struct Rows {
    std::byte* const* columns; ///< One per parameter; null for an absent optional component.
    std::size_t first;
    std::size_t count;
    std::size_t grouped = 0; ///< How many of them, from the first, go through the vector loop.
    const std::uint16_t* picks = nullptr;
    std::uint8_t* flags =
        nullptr;            ///< Capture `c` of row `first + i` is `flags[c * block_rows + i]`.
    std::size_t number = 0; ///< In fixed pieces: the first row's place in the pass,
    std::size_t piece = 0;  ///< and the piece's.
};

/// Where the rows of a pass may be cut.
enum class Cuts : std::uint8_t {
    anywhere,
    between_groups, ///< Which rows form groups must follow from the world alone.
    fixed_pieces,   ///< The loop is called once a piece, and the pieces follow from the world.
    fixed_blocks,   ///< The same, with pieces of `block_rows` however short the pass.
};

/// A closure with its type erased.
struct Kernel {
    using Loop = void (*)(std::byte* closure, const Rows& rows);

    std::span<const Parameter> parameters;
    Loop dense = nullptr;
    Loop sparse = nullptr; ///< For picks. Null if there will be none, or `dense` takes them.
    Cuts cuts = Cuts::anywhere;
    std::size_t captures = 0;
    std::size_t group_rows = 1; ///< The vector loop takes this many at a time: a power of two.
    /// For fixed cuts: called first, with the size of the pass.
    void (*prepare)(std::byte* closure, std::size_t rows, std::size_t pieces) = nullptr;
    /// For fixed cuts: called last, on the caller, while the pass can still fail.
    void (*finish)(std::byte* closure) = nullptr;
};

// g++ 12 fuses multiply-add in some vector loops, such as a 2-D rotation, even under
// -ffp-contract=off. A row's result then depends on which loop it ran in, so that must not depend
// on where the pass was split.
#if defined(__GNUC__) && __GNUC__ == 12 && !defined(__clang__) && defined(__FP_FAST_FMAF)
inline constexpr bool vector_loops_may_fuse = true;
#else
inline constexpr bool vector_loops_may_fuse = false;
#endif

/// Where it matters, keeps the compiler from vectorising the loop that calls this.
inline void keep_iterations_apart() {
    if constexpr (vector_loops_may_fuse) {
        asm volatile("" ::: "memory");
    }
}

/// The parameters of `Fn`, on the way in and out of the core.
template <class Fn, class Parameters = typename Signature<Fn>::Parameters>
struct Arguments;

template <class Fn, class... Ps>
struct Arguments<Fn, TypeList<Ps...>> {
    static constexpr std::array<Parameter, sizeof...(Ps)> parameters{
        ParameterTraits<Ps>::description...};

    /// Calls `use` with a typed pointer to each column.
    template <class Use>
    static decltype(auto) with_columns(const Rows& rows, Use use) {
        return [&]<std::size_t... I>(std::index_sequence<I...>) -> decltype(auto) {
            return use(typed<ElementOf<Ps>>(rows.columns[I])...);
        }(std::index_sequence_for<Ps...>{});
    }

    static decltype(auto) call(Fn& fn, [[maybe_unused]] std::size_t row,
                               ElementOf<Ps>*... columns) {
        return fn(ParameterTraits<Ps>::at(columns, row)...);
    }

    /// Calls `fn` for the `i`-th of the rows.
    static decltype(auto) call_nth(Fn& fn, const Rows& rows, std::size_t i) {
        const std::size_t row = rows.first + (rows.picks != nullptr ? rows.picks[i] : i);
        return with_columns(
            rows, [&](auto*... columns) -> decltype(auto) { return call(fn, row, columns...); });
    }
};

} // namespace weft::detail

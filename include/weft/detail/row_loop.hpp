#pragma once

// The inner loops of a pass: the only code that is compiled anew for each closure.

#include <weft/detail/parameter.hpp>
#include <weft/detail/signature.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::detail {

/// The rows that one block of a row bitmap covers, and so the most that a capturing loop gets.
inline constexpr std::size_t block_rows = 1024;

// g++ 12 fuses multiply-add in some vector loops, such as a 2-D rotation, even under
// -ffp-contract=off. A row's result then depends on which loop it ran in, so that must not depend
// on where the pass was split. See `Kernel::indivisible_groups`.
#if defined(__GNUC__) && __GNUC__ == 12 && !defined(__clang__) && defined(__FP_FAST_FMAF)
inline constexpr bool vector_loops_may_fuse = true;
#else
inline constexpr bool vector_loops_may_fuse = false;
#endif

/// Some rows of one table: `count` of them from `first` on, or those at `first + picks[i]`.
struct Rows {
    std::byte* const* columns; ///< One per parameter; null for an absent optional component.
    std::size_t first;
    std::size_t count;
    std::size_t grouped = 0; ///< How many of them, from the first, go through the vector loop.
    const std::uint16_t* picks = nullptr;
    std::uint8_t* flags =
        nullptr; ///< Capture `c` of row `first + i` goes to `flags[c * block_rows + i]`.
};

/// A closure with its type erased.
struct Kernel {
    using Loop = void (*)(std::byte* closure, const Rows& rows);

    std::span<const Parameter> parameters;
    std::size_t captures;
    std::size_t group_rows;  ///< The vector loop takes this many at a time: a power of two.
    bool indivisible_groups; ///< If so, which rows form groups must follow from the world alone.
    Loop dense;
    Loop sparse; ///< Null for a pass that is never confined to a set.
};

template <class Fn, class Parameters = typename Signature<Fn>::Parameters>
class RowLoop;

template <class Fn, class... Ps>
class RowLoop<Fn, TypeList<Ps...>> {
    using Result = typename Signature<Fn>::Result;
    using Indices = std::index_sequence_for<Ps...>;

    static void visit(Fn& fn, [[maybe_unused]] std::uint8_t* flag, [[maybe_unused]] std::size_t row,
                      ElementOf<Ps>*... columns) {
        if constexpr (std::is_void_v<Result>) {
            fn(ParameterTraits<Ps>::at(columns, row)...);
        } else if constexpr (std::is_same_v<Result, bool>) {
            *flag = fn(ParameterTraits<Ps>::at(columns, row)...);
        } else {
            store(fn(ParameterTraits<Ps>::at(columns, row)...), flag,
                  std::make_index_sequence<capture_count<Result>>{});
        }
    }

    template <class Bools, std::size_t... C>
    static void store(const Bools& bools, std::uint8_t* flag,
                      std::index_sequence<C...> /*unused*/) {
        ((flag[C * block_rows] = std::get<C>(bools)), ...);
    }

    static std::uint8_t* flag_at(std::uint8_t* flags, std::size_t offset) {
        return std::is_void_v<Result> ? nullptr : flags + offset;
    }

    // A vector of flags spans more rows than one of values.
    static constexpr std::size_t group_rows = std::is_void_v<Result> ? 16 : 64;

    /// Where it matters, keeps the compiler from vectorising the loop that calls this.
    static void keep_iterations_apart() {
        if constexpr (vector_loops_may_fuse) {
            asm volatile("" ::: "memory");
        }
    }

    // g++ forgets `__restrict` when it inlines, and at -O2 it vectorises only a loop that leaves
    // no rows over: hence `noinline`, and the groups.
    [[gnu::noinline]] static void run(Fn& fn, const Rows& rows, std::uint8_t* __restrict flags,
                                      ElementOf<Ps>* __restrict... columns) {
        const std::size_t first = rows.first;
        const std::size_t count = rows.count;
        const std::size_t grouped = rows.grouped;
        for (std::size_t group = 0; group < grouped; group += group_rows) {
#if !defined(__clang__)
#pragma GCC unroll 1 // Or g++ would unroll it before it tried to vectorise it.
#endif
            for (std::size_t i = 0; i < group_rows; ++i) { // The vector loop.
                visit(fn, flag_at(flags, group + i), first + group + i, columns...);
            }
            keep_iterations_apart();
        }
        for (std::size_t i = grouped; i < count; ++i) {
            visit(fn, flag_at(flags, i), first + i, columns...);
            keep_iterations_apart();
        }
    }

    [[gnu::noinline]] static void pick(Fn& fn, std::size_t first,
                                       std::span<const std::uint16_t> picks,
                                       std::uint8_t* __restrict flags,
                                       ElementOf<Ps>* __restrict... columns) {
        for (const std::size_t offset : picks) {
            visit(fn, flag_at(flags, offset), first + offset, columns...);
        }
    }

    static void dense(std::byte* closure, const Rows& rows) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            run(*typed<Fn>(closure), rows, rows.flags, typed<ElementOf<Ps>>(rows.columns[I])...);
        }(Indices{});
    }

    static void sparse(std::byte* closure, const Rows& rows) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            pick(*typed<Fn>(closure), rows.first, {rows.picks, rows.count}, rows.flags,
                 typed<ElementOf<Ps>>(rows.columns[I])...);
        }(Indices{});
    }

    static constexpr std::array<Parameter, sizeof...(Ps)> parameters{
        ParameterTraits<Ps>::description...};

public:
    template <bool OverSet>
    static constexpr Kernel make_kernel() {
        Kernel kernel{parameters, capture_count<Result>, group_rows, vector_loops_may_fuse, &dense,
                      nullptr};
        if constexpr (OverSet) {
            kernel.sparse = &sparse;
        }
        return kernel;
    }
};

template <class Fn, bool OverSet>
inline constexpr Kernel kernel_of = RowLoop<Fn>::template make_kernel<OverSet>();

} // namespace weft::detail

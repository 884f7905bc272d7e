#pragma once

// The inner loops of a pass: the only code that is compiled anew for each closure.

#include <weft/detail/kernel.hpp>

namespace weft::detail {

/// A column that the loop reaches through this pointer alone, unless its values point to
/// themselves.
template <class T, bool = std::is_trivially_copyable_v<T>>
struct ColumnPointer {
    using Type = T*;
};
template <class T>
struct ColumnPointer<T, true> {
    using Type = T* __restrict;
};
template <class T>
using Unaliased = typename ColumnPointer<T>::Type;

template <class Fn, class Parameters = typename Signature<Fn>::Parameters>
class RowLoop;

template <class Fn, class... Ps>
class RowLoop<Fn, TypeList<Ps...>> {
    using Args = Arguments<Fn>;
    using Result = ResultOf<Fn>;

    // A vector of flags spans more rows than one of values. But to sort values into several wide
    // vectors of flags takes shuffles across lanes, which cost more than they save.
    static constexpr std::size_t group_rows = capture_count<Result> == 1 ? 64 : 16;

    static void visit(Fn& fn, [[maybe_unused]] std::uint8_t* flags, std::size_t first,
                      std::size_t offset, ElementOf<Ps>*... columns) {
        if constexpr (std::is_void_v<Result>) {
            Args::call(fn, first + offset, columns...);
        } else if constexpr (std::is_same_v<Result, bool>) {
            flags[offset] = Args::call(fn, first + offset, columns...);
        } else {
            store(Args::call(fn, first + offset, columns...), flags + offset,
                  std::make_index_sequence<capture_count<Result>>{});
        }
    }

    template <class Bools, std::size_t... C>
    static void store(const Bools& bools, std::uint8_t* flag,
                      std::index_sequence<C...> /*unused*/) {
        ((flag[C * block_rows] = std::get<C>(bools)), ...);
    }

    // g++ forgets `__restrict` when it inlines, and at -O2 it vectorises only a loop that leaves
    // no rows over: hence `noinline`, and the groups.
    [[gnu::noinline]] static void run(Fn& fn, const Rows& rows, std::uint8_t* __restrict flags,
                                      Unaliased<ElementOf<Ps>>... columns) {
        const std::size_t first = rows.first;
        const std::size_t count = rows.count;
        const std::size_t grouped = rows.grouped;
        for (std::size_t group = 0; group < grouped; group += group_rows) {
#if !defined(__clang__)
#pragma GCC unroll 1 // Or g++ would unroll it before it tried to vectorise it.
#endif
            for (std::size_t i = 0; i < group_rows; ++i) { // The vector loop.
                visit(fn, flags, first, group + i, columns...);
            }
            keep_iterations_apart();
        }
        for (std::size_t i = grouped; i < count; ++i) {
            visit(fn, flags, first, i, columns...);
            keep_iterations_apart();
        }
    }

    static void dense(std::byte* closure, const Rows& rows) {
        Args::with_columns(rows, [&](auto*... columns) {
            run(*typed<Fn>(closure), rows, rows.flags, columns...);
        });
    }

    /// Makes no promise that the columns are reached only through the parameters.
    static void plain(std::byte* closure, const Rows& rows) {
        Args::with_columns(rows, [&fn = *typed<Fn>(closure), rows](auto*... columns) {
            for (std::size_t i = 0; i < rows.count; ++i) {
                visit(fn, rows.flags, rows.first, rows.picks != nullptr ? rows.picks[i] : i,
                      columns...);
            }
        });
    }

public:
    template <Threading How, bool OverSet>
    static constexpr Kernel make_kernel() {
        Kernel kernel{.parameters = Args::parameters, .captures = capture_count<Result>};
        if constexpr (How == Threading::serial) {
            kernel.dense = &plain;
        } else {
            kernel.dense = &dense;
            kernel.cuts = vector_loops_may_fuse ? Cuts::between_groups : Cuts::anywhere;
            kernel.group_rows = group_rows;
        }
        if constexpr (OverSet) {
            kernel.sparse = &plain;
        }
        return kernel;
    }
};

template <class Fn, Threading How, bool OverSet = true>
inline constexpr Kernel kernel_of = RowLoop<Fn>::template make_kernel<How, OverSet>();

} // namespace weft::detail

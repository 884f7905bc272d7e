#pragma once

// The inner loops of a pass: the only code that is compiled anew for each closure.

#include <weft/detail/compiler.hpp>
#include <weft/detail/directory.hpp>
#include <weft/detail/signature.hpp>
#include <weft/error.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::detail {

/// The rows that are left after a table's last whole group go this many at a time.
inline constexpr std::size_t small_group_rows = 4;

/// Some rows of one table: `count` of them from `first` on, or those at `first + indices[i]`.
struct Rows {
    /// One per parameter; null for an absent optional component. In a system, the handles follow.
    std::byte* const* columns = nullptr;
    std::size_t first = 0;
    std::size_t count = 0;
    std::size_t grouped = 0; ///< How many of them, from the first, go through the vector loops.
    const std::uint16_t* indices = nullptr;
    /// Capture `c` of row `first + i` is `flags[c * block_rows + i]`.
    std::uint8_t* flags = nullptr;
    std::size_t number = 0; ///< In fixed pieces: the first row's place in the pass,
    std::size_t piece = 0;  ///< and the piece's.
    /// By parameter: the bitmap of the rows that have an optional component, or null if its column
    /// says it for all of them. With this, columns and rows start at their block.
    const std::uint64_t* const* presence = nullptr;
};

/// Calls `visit(first, count)` for each run of consecutive rows among these.
template <class Visit>
void for_each_run(const Rows& rows, Visit visit) {
    if (rows.indices == nullptr) {
        return visit(rows.first, rows.count);
    }
    for (std::size_t begin = 0, end = 1; begin < rows.count; ++end) {
        if (end == rows.count || rows.indices[end] != rows.indices[end - 1] + 1) {
            visit(rows.first + rows.indices[begin], end - begin);
            begin = end;
        }
    }
}

/// Where the rows of a pass may be cut.
enum class SplitPolicy : std::uint8_t {
    anywhere,
    between_groups, ///< Which rows form groups must follow from the world alone.
    fixed_pieces,   ///< The loop is called once a piece, and the pieces follow from the world.
    fixed_blocks,   ///< The same, with pieces of `block_rows` however short the pass.
    /// At most 64 pieces, which follow from the world and may span tables. One thread calls the
    /// loop for the parts of a piece, in order.
    few_pieces,
};

/// A closure with its type erased.
struct Kernel {
    using Loop = void (*)(std::byte* closure, const Rows& rows);

    /// Whether its loop is all that a pass has to call, and leaves no result.
    [[nodiscard]] constexpr bool is_plain() const {
        return captures == 0 && prepare == nullptr && finish == nullptr;
    }

    std::span<const Parameter> parameters;
    Loop dense = nullptr;
    Loop sparse = nullptr; ///< For indices or presence. Null if `dense` takes them.
    SplitPolicy cuts = SplitPolicy::anywhere;
    std::size_t captures = 0;
    std::size_t group_rows = 1; ///< The vector loop takes this many at a time: a power of two.
    /// For fixed cuts: called first, with the size of the pass.
    void (*prepare)(std::byte* closure, std::size_t rows, std::size_t pieces) = nullptr;
    /// For fixed cuts: called last, on the caller, while the pass can still fail.
    void (*finish)(std::byte* closure) = nullptr;

    /// For a loop that can end a pass early: whether it has.
    bool (*has_stopped)(std::byte* closure) = nullptr;

    bool calls_pointer = false; ///< Whether the closure starts with a pointer to its function.
    std::uint64_t fingerprint = fingerprint_of(parameters);
};

/// Where vector loops may fuse, a row's result depends on which loop it ran in, so that must not
/// depend on where the pass was split. This keeps the loop that calls it from being vectorised.
inline void keep_iterations_apart() {
    if constexpr (vector_loops_may_fuse) {
        std::atomic_signal_fence(std::memory_order_seq_cst);
    }
}

/// For an Error that is being handled: throws it again, and names the entity unless `handles` is
/// null.
[[noreturn]] WEFT_COLD void rethrow_at(const Error& error, const std::byte* handles,
                                       std::size_t row);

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

    [[noreturn]] static void rethrow(const Error& error, const Rows& rows, std::size_t row) {
        rethrow_at(error, rows.columns[sizeof...(Ps)], row);
    }

    /// The column of parameter `P`, which is the `I`-th; or null if it is optional, and the row
    /// lacks it.
    template <class P, std::size_t I>
    static ElementOf<P>* if_present(ElementOf<P>* column, [[maybe_unused]] const Rows& rows,
                                    [[maybe_unused]] std::size_t row) {
        if constexpr (ParameterTraits<P>::description.role == Role::optional) {
            if (rows.presence != nullptr && rows.presence[I] != nullptr) {
                return has_bit(rows.presence[I], row) ? column : nullptr;
            }
        }
        return column;
    }

    /// Calls `fn` for the `i`-th of the rows.
    static decltype(auto) call_nth(Fn& fn, const Rows& rows, std::size_t i) {
        const std::size_t row = rows.first + (rows.indices != nullptr ? rows.indices[i] : i);
        try {
            return [&]<std::size_t... I>(std::index_sequence<I...>) -> decltype(auto) {
                return call(fn, row,
                            if_present<Ps, I>(typed<ElementOf<Ps>>(rows.columns[I]), rows, row)...);
            }(std::index_sequence_for<Ps...>{});
        } catch (const Error& error) {
            rethrow(error, rows, row);
        }
    }

    /// Calls `use(i, result)` with what `fn` returns for each of the rows. For consecutive rows, it
    /// finds the columns only once.
    template <class Use>
    static void for_each_result(Fn& fn, const Rows rows, Use use) {
        if (rows.indices != nullptr || rows.presence != nullptr) {
            for (std::size_t i = 0; i < rows.count; ++i) {
                use(i, call_nth(fn, rows, i));
            }
            return;
        }
        with_columns(rows, [&](ElementOf<Ps>*... columns) {
            std::size_t i = 0;
            try {
                for (; i < rows.count; ++i) {
                    use(i, call(fn, rows.first + i, columns...));
                }
            } catch (const Error& error) {
                rethrow(error, rows, rows.first + i);
            }
        });
    }
};

/// A column that the loop reaches through this pointer alone, unless its values point to
/// themselves.
template <class T, bool = std::is_trivially_copyable_v<T>>
struct ColumnPointer {
    using Type = T*;
};
template <class T>
struct ColumnPointer<T, true> {
    using Type = T* WEFT_RESTRICT;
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

    // g++ forgets `restrict` when it inlines, and at -O2 it vectorises only a loop that leaves
    // no rows over: hence `noinline`, and the groups.
    WEFT_NOINLINE static void run(Fn& fn, const Rows& rows, std::uint8_t* WEFT_RESTRICT flags,
                                  Unaliased<ElementOf<Ps>>... columns) {
        const std::size_t first = rows.first;
        const std::size_t count = rows.count;
        const std::size_t grouped = rows.grouped;
        std::size_t offset = 0; // Only a closure that may throw has to keep this.
        try {
            std::size_t group = 0;
            for (; group < grouped / group_rows * group_rows; group += group_rows) {
                WEFT_UNROLL(1) // Or g++ would unroll it before it tried to vectorise it.
                for (std::size_t i = 0; i < group_rows; ++i) { // The vector loop.
                    offset = group + i;
                    visit(fn, flags, first, offset, columns...);
                }
                keep_iterations_apart();
            }
            for (; group < grouped; group += small_group_rows) {
                WEFT_UNROLL(1)
                for (std::size_t i = 0; i < small_group_rows; ++i) {
                    offset = group + i;
                    visit(fn, flags, first, offset, columns...);
                }
                keep_iterations_apart();
            }
            for (offset = grouped; offset < count; ++offset) {
                visit(fn, flags, first, offset, columns...);
                keep_iterations_apart();
            }
        } catch (const Error& error) {
            Args::rethrow(error, rows, first + offset);
        }
    }

    static void dense(std::byte* closure, const Rows& rows) {
        Args::with_columns(rows, [&](auto*... columns) {
            run(*typed<Fn>(closure), rows, rows.flags, columns...);
        });
    }

    /// Makes no promise that the columns are reached only through the parameters.
    static void plain(std::byte* closure, const Rows& rows) {
        [&fn = *typed<Fn>(closure), rows]<std::size_t... I>(std::index_sequence<I...>) {
            [[maybe_unused]] const std::array<std::byte*, sizeof...(Ps)> columns{
                rows.columns[I]...};
            for (std::size_t i = 0; i < rows.count; ++i) {
                const std::size_t offset = rows.indices != nullptr ? rows.indices[i] : i;
                try {
                    visit(fn, rows.flags, rows.first, offset,
                          Args::template if_present<Ps, I>(typed<ElementOf<Ps>>(columns[I]), rows,
                                                           rows.first + offset)...);
                } catch (const Error& error) {
                    Args::rethrow(error, rows, rows.first + offset);
                }
            }
        }(std::index_sequence_for<Ps...>{});
    }

public:
    template <Threading How>
    static constexpr Kernel make_kernel() {
        Kernel kernel{.parameters = Args::parameters,
                      .sparse = &plain,
                      .captures = capture_count<Result>,
                      .calls_pointer = std::is_pointer_v<Fn>};
        if constexpr (How == Threading::serial) {
            kernel.dense = &plain;
        } else {
            kernel.dense = &dense;
            kernel.cuts =
                vector_loops_may_fuse ? SplitPolicy::between_groups : SplitPolicy::anywhere;
            kernel.group_rows = group_rows;
        }
        return kernel;
    }
};

template <class Fn, Threading How>
inline constexpr Kernel kernel_of = RowLoop<Fn>::template make_kernel<How>();

/// A serial loop that ends when the closure returns `Stop`.
template <class Fn, ResultOf<Fn> Stop>
struct StoppingLoop {
    static void run(std::byte* erased, const Rows& rows) {
        StoppingLoop& loop = *typed<StoppingLoop>(erased);
        for (std::size_t i = 0; i < rows.count && !loop.has_stopped; ++i) {
            loop.has_stopped = Arguments<Fn>::call_nth(*loop.fn, rows, i) == Stop;
        }
    }

    static bool stopped(std::byte* erased) { return typed<StoppingLoop>(erased)->has_stopped; }

    static constexpr Kernel kernel{.parameters = Arguments<Fn>::parameters,
                                   .dense = &run,
                                   .sparse = &run,
                                   .has_stopped = &stopped};

    Fn* fn;
    bool has_stopped = false;
};

} // namespace weft::detail

#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/piece_loops.hpp>

namespace weft::detail {

/// The loop of `fold`. It can run again and again, and `take` has each run's result.
template <class T, class Add, class Merge, class Parameters = typename Signature<Add>::Parameters>
class FoldLoop;

template <class T, class Add, class Merge, class First, class... Ps>
class FoldLoop<T, Add, Merge, TypeList<First, Ps...>> {
public:
    /// `add` with its total, as the closure of a pass.
    struct Row {
        void operator()(Ps... arguments) const { (*add)(*total, arguments...); }

        Add* add;
        T* total;
    };

    FoldLoop(T empty, Add add, Merge merge)
        : empty_(std::move(empty)), add_(std::move(add)), merge_(std::move(merge)) {}

    static constexpr const Kernel* kernel() {
        return &PieceKernel<FoldLoop, Row, SplitPolicy::few_pieces>::kernel;
    }

    void prepare(std::size_t /*rows*/, std::size_t pieces) {
        pieces_.clear();
        pieces_.resize(pieces);
    }

    void run(const Rows& rows) {
        std::optional<T>& total = pieces_[rows.piece].total;
        if (!total) {
            total.emplace(empty_);
        }
        if constexpr (std::is_trivially_copyable_v<T> && sizeof(T) <= 64) {
            T in_registers = *total;
            add_rows(in_registers, rows);
            total.emplace(in_registers);
        } else {
            add_rows(*total, rows);
        }
    }

    void finish() {
        for (std::size_t i = 1; i < pieces_.size(); ++i) {
            merge_(*pieces_[0].total, std::as_const(*pieces_[i].total));
        }
    }

    T take() {
        T result = pieces_.empty() ? empty_ : std::move(*pieces_[0].total);
        pieces_.clear();
        return result;
    }

private:
    struct alignas(std::max<std::size_t>(alignof(T), 64)) Piece { // Threads share no cache line.
        Piece() : total(std::nullopt) {} // Or a vector would fill it with zeros first.

        std::optional<T> total;
    };

    void add_rows(T& total, const Rows rows) {
        Row row{&add_, &total};
        if (rows.indices != nullptr || rows.presence != nullptr) {
            for (std::size_t i = 0; i < rows.count; ++i) {
                Arguments<Row>::call_nth(row, rows, i);
            }
            return;
        }
        Arguments<Row>::with_columns(rows, [&](ElementOf<Ps>*... columns) {
            WEFT_UNROLL(4) // It is often one instruction long.
            for (std::size_t i = rows.first; i < rows.first + rows.count; ++i) {
                Arguments<Row>::call(row, i, columns...);
            }
        });
    }

    T empty_;
    Add add_;
    Merge merge_;
    std::vector<Piece> pieces_;
};

template <class T, class Parameters>
inline constexpr bool starts_with_total = false;
template <class T, class... Ps>
inline constexpr bool starts_with_total<T, TypeList<T&, Ps...>> = true;

template <class T, class Add, class Merge, Threading How>
constexpr bool check_fold() {
    constexpr bool adds = requires {
        requires starts_with_total<T, typename Signature<Add>::Parameters>;
        requires std::is_void_v<ResultOf<Add>>;
    };
    static_assert(adds, "weft: the 'add' of fold takes the total first, by reference and not as "
                        "'auto', and returns nothing");
    // One that returned its result, as std::plus does, would drop all pieces but the first.
    constexpr bool merges = requires(Merge& merge, T& into, const T& from) {
        requires !std::is_invocable_v<Merge&, T&&, const T&>;
        requires std::is_void_v<decltype(merge(into, from))> ||
                     std::is_same_v<decltype(merge(into, from)), T&>;
    };
    static_assert(merges, "weft: the 'merge' of fold takes 'T& into, const T& from', and works in "
                          "place");
    if constexpr (adds && merges) {
        constexpr bool is_safe = How == Threading::serial || !Signature<Add>::is_mutable;
        static_assert(is_safe, "weft: workers would race on a 'mutable' closure; remove "
                               "'mutable', or use query().serial()");
        return is_safe && check_closure<typename FoldLoop<T, Add, Merge>::Row, How>();
    }
    return false;
}

} // namespace weft::detail

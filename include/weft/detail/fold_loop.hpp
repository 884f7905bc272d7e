#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/piece_loops.hpp>

#include <concepts>
#include <cstring>

namespace weft::detail {

template <class T>
constexpr bool can_compare() {
    if constexpr (std::is_trivially_copyable_v<T>) {
        return true;
    } else if constexpr (requires { typename T::value_type; }) { // Its `==` claims to fit any.
        return std::equality_comparable<T> && std::equality_comparable<typename T::value_type> &&
               can_compare<typename T::value_type>();
    } else if constexpr (requires { typename T::second_type; }) {
        return std::equality_comparable<typename T::first_type> &&
               std::equality_comparable<typename T::second_type> &&
               can_compare<typename T::second_type>();
    } else {
        return std::equality_comparable<T> && !requires { std::tuple_size<T>::value; };
    }
}

/// Whether it is known that each piece of a fold may begin with `start`, and that still counts
/// once.
template <class T, class Merge>
bool is_neutral(const T& start, Merge& merge) {
    if constexpr (std::is_trivially_copyable_v<T>) {
        // Copies of the bytes, so that the padding is equal too.
        alignas(T) std::array<std::byte, sizeof(T)> twice{};
        const auto bytes = std::as_bytes(std::span(std::addressof(start), 1));
        if (!std::ranges::equal(twice, bytes)) {
            std::memcpy(twice.data(), std::addressof(start), sizeof(T));
            merge(*typed<T>(twice.data()), start);
        }
        return std::ranges::equal(twice, bytes);
    } else if constexpr (can_compare<T>()) {
        T twice = start;
        merge(twice, start);
        return twice == start;
    } else {
        return false;
    }
}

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

    FoldLoop(T start, Add add, Merge merge)
        : start_(std::move(start)), add_(std::move(add)), merge_(std::move(merge)),
          can_split_(is_neutral(start_, merge_)) {}

    /// If not, it must run on one thread, and all rows go into one total.
    [[nodiscard]] bool can_split() const { return can_split_; }

    [[nodiscard]] Add& add() { return add_; }

    static constexpr const Kernel* kernel() {
        return &PieceKernel<FoldLoop, Row, SplitPolicy::few_pieces>::kernel;
    }

    void prepare(std::size_t /*rows*/, std::size_t pieces) {
        pieces_.clear();
        pieces_.resize(can_split_ || pieces == 0 ? pieces : 1);
    }

    void run(const Rows& rows) {
        std::optional<T>& total = pieces_[can_split_ ? rows.piece : 0].total;
        if (!total) {
            total.emplace(start_);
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
        T result = pieces_.empty() ? start_ : std::move(*pieces_[0].total);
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
            std::size_t i = rows.first;
            try {
                WEFT_UNROLL(4) // It is often one instruction long.
                for (; i < rows.first + rows.count; ++i) {
                    Arguments<Row>::call(row, i, columns...);
                }
            } catch (const Error& error) {
                Arguments<Row>::rethrow(error, rows, i);
            }
        });
    }

    T start_;
    Add add_;
    Merge merge_;
    bool can_split_;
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
        constexpr bool is_mutable = How == Threading::parallel && Signature<Add>::is_mutable;
        return check_race < is_mutable
                   ? Race::is_mutable
                   : Race::none > () && check_closure<typename FoldLoop<T, Add, Merge>::Row, How>();
    }
    return false;
}

} // namespace weft::detail

#pragma once

// The passes whose results could show where they were cut. They run in fixed pieces, inline too:
// TBB's deterministic reduction would not agree with a pass that stays on its caller.

#include <weft/detail/compiler.hpp>
#include <weft/detail/pass.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace weft::detail {

/// For a class with `prepare(rows, pieces)`, `run(rows)` and `finish()`.
template <class Loop, class Fn, SplitPolicy Where>
struct PieceKernel {
    static void run(std::byte* loop, const Rows& rows) { typed<Loop>(loop)->run(rows); }
    static void prepare(std::byte* loop, std::size_t rows, std::size_t pieces) {
        typed<Loop>(loop)->prepare(rows, pieces);
    }
    static void finish(std::byte* loop) { typed<Loop>(loop)->finish(); }

    static constexpr Kernel kernel{.parameters = Arguments<Fn>::parameters,
                                   .dense = &run,
                                   .cuts = Where,
                                   .prepare = &prepare,
                                   .finish = &finish};
};

template <class Fn>
class CollectLoop {
    using Result = ResultOf<Fn>;
    // Workers need a place each that is there before its value, and is not a bit of a shared word.
    static constexpr bool in_place = std::is_default_constructible_v<Result> &&
                                     std::is_move_assignable_v<Result> &&
                                     !std::is_same_v<Result, bool>;

public:
    CollectLoop(Fn& fn, std::vector<Result>& results) : fn_(&fn), results_(&results) {}
    /// For a loop that runs again and again, each time after `redirect`.
    explicit CollectLoop(Fn& fn) : fn_(&fn), results_(nullptr) {}

    void redirect(std::vector<Result>& results) { results_ = &results; }

    Closure closure() {
        return {&PieceKernel<CollectLoop, Fn, SplitPolicy::fixed_pieces>::kernel, bytes_of(*this)};
    }

    void prepare(std::size_t rows, std::size_t /*pieces*/) {
        if constexpr (in_place) {
            results_->resize(rows);
        } else {
            places_.clear();
            places_.resize(rows);
        }
    }

    void run(Rows rows) {
        for (std::size_t i = 0; i < rows.count; ++i) {
            if constexpr (in_place) {
                (*results_)[rows.number + i] = Arguments<Fn>::call_nth(*fn_, rows, i);
            } else {
                places_[rows.number + i].emplace(Arguments<Fn>::call_nth(*fn_, rows, i));
            }
        }
    }

    void finish() {
        if constexpr (!in_place) {
            results_->clear();
            results_->reserve(places_.size());
            for (std::optional<Result>& place : places_) {
                results_->push_back(std::move(*place));
            }
        }
    }

private:
    using Optionals = std::vector<std::optional<Result>>;

    Fn* fn_;
    std::vector<Result>* results_;
    Optionals places_;
};

/// A closure like `fn`, whose result is converted to `To`.
template <class To, Threading How, class Fn>
auto converted(Fn& fn) {
    if constexpr (check_closure<Fn, How>()) {
        return [&fn]<class... Ps>(TypeList<Ps...> /*parameters*/) {
            return [&fn](Ps... arguments) -> To { return fn(arguments...); };
        }(typename Signature<Fn>::Parameters{});
    }
}

template <class T, class Value, class Combine>
constexpr void check_reduce() {
    static_assert(!narrows<Value, T> && !truncates<std::invoke_result_t<const Combine&, T, T>, T>,
                  "weft: reduce would narrow each value to the type of its start; start from 0.0 "
                  "or std::size_t{0}, or convert the value in the closure");
}

template <class T, class Fn, class Combine>
class ReduceLoop {
public:
    ReduceLoop(T& total, Fn& fn, const Combine& combine)
        : total_(&total), fn_(&fn), combine_(&combine) {}

    Closure closure() {
        return {&PieceKernel<ReduceLoop, Fn, SplitPolicy::fixed_pieces>::kernel, bytes_of(*this)};
    }

    void prepare(std::size_t /*rows*/, std::size_t pieces) {
        partials_ = std::vector<std::optional<T>>(pieces);
    }

    void run(Rows rows) {
        const auto value = [&](std::size_t i) {
            return static_cast<T>(Arguments<Fn>::call_nth(*fn_, rows, i));
        };
        T partial = value(0);
        for (std::size_t i = 1; i < rows.count; ++i) {
            partial = (*combine_)(std::move(partial), value(i));
        }
        partials_[rows.piece].emplace(std::move(partial));
    }

    void finish() {
        for (std::optional<T>& partial : partials_) {
            *total_ = (*combine_)(std::move(*total_), std::move(*partial));
        }
    }

private:
    T* total_;
    Fn* fn_;
    const Combine* combine_;
    std::vector<std::optional<T>> partials_;
};

template <class Fn, class Parameters = typename Signature<Fn>::Parameters>
class SpanLoop;

template <class Fn, class... Ps>
class SpanLoop<Fn, TypeList<Ps...>> {
public:
    explicit SpanLoop(Fn& fn) : fn_(&fn) {}

    Closure closure() {
        return {&PieceKernel<SpanLoop, Fn, SplitPolicy::fixed_blocks>::kernel, bytes_of(*this)};
    }

    void prepare(std::size_t /*rows*/, std::size_t /*pieces*/) {}
    void finish() {}

    void run(const Rows& rows) {
        for_each_run(rows, [&](std::size_t first, std::size_t count) { call(rows, first, count); });
    }

private:
    template <class P>
    static auto argument(ElementOf<P>* column, std::size_t first, std::size_t count) {
        if constexpr (ParameterTraits<P>::form == Form::span) {
            return std::span(column + first, count);
        } else {
            return ParameterTraits<P>::at(column, first);
        }
    }

    void call(const Rows& rows, std::size_t first, std::size_t count) {
        Arguments<Fn>::with_columns(rows, [&](ElementOf<Ps>*... columns) {
            (*fn_)(argument<Ps>(columns, first, count)...);
        });
    }

    Fn* fn_;
};

class Pass;

/// Runs a key closure over the entities of a pass that is being sorted.
void read_keys(Pass& sorted, Closure key);

/// The numbers from 0 up, one for each entity of a pass that is being sorted.
std::vector<std::uint32_t> storage_order(const Pass& sorted);

/// Those numbers in random order, drawn as an Rng parameter of the pass would.
std::vector<std::uint32_t> random_order(const Pass& sorted);

/// The key closure of a sorted query, with its type erased.
class Sorter {
public:
    virtual ~Sorter() = default;

    [[nodiscard]] virtual std::span<const Parameter> parameters() const = 0;

    /// The entities' places in storage order, in order of their keys.
    [[nodiscard]] virtual std::vector<std::uint32_t> order(Pass& pass) const = 0;

    [[nodiscard]] virtual bool is_shuffle() const { return false; }

    /// Whether it calls `random_order`.
    [[nodiscard]] virtual bool draws() const = 0;

    [[nodiscard]] virtual bool holds_address() const { return false; }
};

/// A strict weak order even for floating-point keys: NaN goes last.
template <class K>
bool key_less(const K& a, const K& b) {
    if constexpr (std::is_floating_point_v<K>) {
        return a < b || (is_nan(b) && !is_nan(a));
    } else {
        return a < b;
    }
}

template <class Fn>
class SorterOf final : public Sorter {
public:
    /// If the sorter that it replaces is a shuffle, ties go in that order.
    explicit SorterOf(Fn key, const std::shared_ptr<const Sorter>& replaced = nullptr)
        : key_(std::move(key)),
          shuffle_(replaced != nullptr && replaced->is_shuffle() ? replaced : nullptr) {}

    [[nodiscard]] std::span<const Parameter> parameters() const override {
        return Arguments<Fn>::parameters;
    }

    [[nodiscard]] std::vector<std::uint32_t> order(Pass& pass) const override {
        std::vector<ResultOf<Fn>> keys;
        CollectLoop<Fn> loop(as_object(key_), keys);
        read_keys(pass, loop.closure());

        std::vector<std::uint32_t> places = shuffle_ ? shuffle_->order(pass) : storage_order(pass);
        std::stable_sort(places.begin(), places.end(), [&](std::uint32_t a, std::uint32_t b) {
            return key_less<ResultOf<Fn>>(keys[a], keys[b]);
        });
        return places;
    }

    [[nodiscard]] bool draws() const override { return shuffle_ && shuffle_->draws(); }

    [[nodiscard]] bool holds_address() const override { return may_hold_address<Fn>(); }

private:
    Fn key_;
    std::shared_ptr<const Sorter> shuffle_;
};

/// A random order, which follows from the world's seed.
std::shared_ptr<const Sorter> make_shuffler();

/// A random order, which follows from `seed` and from how often it has been used.
std::shared_ptr<const Sorter> make_shuffler(Core& core, std::uint64_t seed);

} // namespace weft::detail

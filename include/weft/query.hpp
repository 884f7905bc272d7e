#pragma once

#include <weft/detail/fold_loop.hpp>
#include <weft/detail/world_link.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/sim/rng.hpp>

#include <concepts>
#include <memory>
#include <optional>
#include <vector>

namespace weft {

namespace detail {

struct Weighted {
    Entity entity;
    double weight = 0;
};

/// What a query has been told.
struct QueryTerms {
    explicit QueryTerms(const World& owner) : world(owner) {}

    template <class AnyQuery>
    static const QueryTerms& of(const AnyQuery& query) {
        return query.terms_;
    }

    [[nodiscard]] Core& core() const { return world.core("Query"); }
    [[nodiscard]] Key key_for(ComponentTypes types) const;
    void add_key(ComponentMask QueryDescription::*side, const Key& key);
    void confine_to(const IdSet& ids);

    [[nodiscard]] PassArguments arguments(Threading threading) const {
        return {
            .query = &description, .within = within ? &*within : nullptr, .threading = threading};
    }
    [[nodiscard]] std::size_t count(Threading threading) const;
    [[nodiscard]] IdSet ids(Threading threading) const;
    [[nodiscard]] IdSet sample(Threading threading, std::size_t count, Rng& rng) const;
    [[nodiscard]] IdSet sample(std::vector<Weighted> all, std::size_t count, Rng& rng) const;
    [[nodiscard]] IdSet::Iterator handles(Threading threading) const;
    [[nodiscard]] Entity first(Threading threading) const;

    WorldLink world;
    QueryDescription description;
    std::optional<IdSet> within;
};

} // namespace detail

template <detail::Threading How>
class BasicQuery;

/// The general form of a pass, from `World::query`. It runs on TBB workers.
using Query = BasicQuery<detail::Threading::parallel>;

/// A query that runs on the calling thread, in storage order unless it is sorted. Its closures may
/// be `mutable`, and may write through a Res or a View.
using SerialQuery = BasicQuery<detail::Threading::serial>;

/// A query is a value: it owns copies of its sets, its modifiers return a new one, and many
/// threads may use one at once. It visits the entities that have what `with` names and what the
/// closure requires. Its calls throw Error once its world is gone.
template <detail::Threading How>
class BasicQuery {
public:
    /// Only entities that have all of these.
    template <class... Ts>
    [[nodiscard]] BasicQuery with() const {
        return with(terms_.key_for(detail::component_types<std::remove_const_t<Ts>...>));
    }
    /// \copydoc with
    [[nodiscard]] BasicQuery with(const Key& key) const {
        BasicQuery result = *this;
        result.terms_.add_key(&detail::QueryDescription::with, key);
        return result;
    }

    /// Only entities that have none of these.
    template <class... Ts>
    [[nodiscard]] BasicQuery without() const {
        return without(terms_.key_for(detail::component_types<std::remove_const_t<Ts>...>));
    }
    /// \copydoc without
    [[nodiscard]] BasicQuery without(const Key& key) const {
        BasicQuery result = *this;
        result.terms_.add_key(&detail::QueryDescription::without, key);
        return result;
    }

    /// Also the entities that are a Ghost. The query's closures may then not write components.
    [[nodiscard]] BasicQuery with_ghosts() const {
        BasicQuery result = *this;
        result.terms_.description.hidden = detail::Hidden::included;
        return result;
    }

    /// Only members of `ids`, and of any set given before.
    [[nodiscard]] BasicQuery in(const IdSet& ids) const {
        BasicQuery result = *this;
        result.terms_.confine_to(ids);
        return result;
    }

    /// Only entities for which `predicate` is true. It takes parameters as a parallel pass does,
    /// and is called for all of them first, under the same claim.
    template <class Fn>
    [[nodiscard]] BasicQuery filter(Fn predicate) const {
        using detail::Threading;
        BasicQuery result = *this;
        if constexpr (detail::check_closure<Fn, Threading::parallel>()) {
            if constexpr (detail::check_returns_bool<Fn>()) {
                result.terms_.description.filters.push_back(
                    {&detail::kernel_of<Fn, Threading::serial>,
                     &detail::kernel_of<Fn, Threading::parallel>, detail::Race::none,
                     std::make_shared<Fn>(std::move(predicate))});
            }
        }
        return result;
    }

    /// On the calling thread, in storage order unless it is sorted.
    [[nodiscard]] SerialQuery serial() const { return SerialQuery(terms_); }

    /// On the calling thread, in ascending order of what `key` returns; ties in storage order, NaN
    /// last. `key` takes parameters as a pass does, and is called first, once for each entity.
    template <class Fn>
    [[nodiscard]] SerialQuery sorted_by(Fn key) const {
        SerialQuery result(terms_);
        if constexpr (check_value_closure<Fn, detail::Threading::parallel>()) {
            result.terms_.description.sorter =
                std::make_shared<detail::SorterOf<Fn>>(std::move(key), terms_.description.sorter);
        }
        return result;
    }

    /// On the calling thread, in a new random order at each use, which follows from the world's
    /// seed. A `sorted_by` after it breaks its ties in that order.
    [[nodiscard]] SerialQuery shuffled() const {
        SerialQuery result(terms_);
        result.terms_.description.sorter = detail::make_shuffler();
        return result;
    }

    /// As `shuffled()`, with orders that follow from one draw of `rng`, which it makes now.
    [[nodiscard]] SerialQuery shuffled(Rng& rng) const {
        SerialQuery result(terms_);
        result.terms_.description.sorter = detail::make_shuffler(terms_.core(), rng());
        return result;
    }
    /// \copydoc shuffled(Rng&) const
    [[nodiscard]] SerialQuery shuffled(Rng&& rng) const { return shuffled(rng); }

    /// Pass: as `World::iterate`. The closure of a SerialQuery may also return a Next, to stop
    /// early.
    template <class Fn>
    WEFT_KEEP_CAPTURE auto each(Fn&& fn) const {
        return detail::iterate<How>(terms_.core(), terms_.arguments(How), fn);
    }

    /// Does not compile, and says what to write in place of `for (auto [e, p] : query.each())`.
    template <class Nothing = void>
    auto each() const {
        static_assert(
            !std::is_void_v<Nothing>,
            "weft: each takes a closure, as in 'query.each([](weft::Entity e, Pos& p) { ... })'");
    }

    /// Pass: a std::vector of what `fn` returns for each entity, in the query's order.
    template <class Fn>
    [[nodiscard]] auto collect(Fn fn) const {
        if constexpr (check_value_closure<Fn, How>()) {
            std::vector<detail::ResultOf<Fn>> results;
            collect_into(results, std::move(fn));
            return results;
        }
    }

    /// Pass: as `collect`, in the memory of a vector whose contents it replaces.
    template <class Result, class Fn>
    void collect_into(std::vector<Result>& results, Fn fn) const {
        if constexpr (check_value_closure<Fn, How>()) {
            static_assert(std::is_same_v<Result, detail::ResultOf<Fn>>,
                          "weft: collect_into needs a vector of what the closure returns");
            detail::CollectLoop<Fn> loop(fn, results);
            run(loop.closure());
        }
    }

    /// Pass: folds `start` and what `fn` returns for each entity, as a `T`, with `combine`. That
    /// should be associative, and need not be commutative. The grouping follows from the world
    /// alone, so the bits are the same on any thread count.
    template <class T, class Fn, class Combine>
    [[nodiscard]] T reduce(T start, Fn fn, const Combine& combine) const {
        if constexpr (check_value_closure<Fn, How>()) {
            detail::check_reduce<T, detail::ResultOf<Fn>, Combine>();
            detail::ReduceLoop<T, Fn, Combine> loop(start, fn, combine);
            run(loop.closure());
        }
        return start;
    }

    /// Pass: for a total that is large, such as a histogram. The rows are cut into at most 64
    /// pieces. `add(T& total, ...)` takes parameters as a pass does after the first, and works in
    /// place on a piece's copy of `start`. `merge(T& into, const T& from)` then joins those in
    /// order. The pieces follow from the world alone, so the bits are the same on any thread count.
    ///
    /// `start` counts once. If merging it with itself changes it, or `T` has neither `==` nor a
    /// trivial copy to tell, all rows are one piece, on the calling thread.
    template <class T, class Add, class Merge>
    [[nodiscard]] T fold(T start, Add add, Merge merge) const {
        if constexpr (detail::check_fold<T, Add, Merge, How>()) {
            detail::FoldLoop<T, Add, Merge> loop(std::move(start), std::move(add),
                                                 std::move(merge));
            detail::run_pass(terms_.core(),
                             terms_.arguments(loop.can_split() ? How : detail::Threading::serial),
                             {loop.kernel(), detail::bytes_of(loop)});
            return loop.take();
        } else {
            return start;
        }
    }

    /// Pass: calls `fn` with a `std::span<T>` or `std::span<const T>` of each component, or of
    /// `const Entity`, for runs of consecutive rows. Runs end at every 1,024th row of a table and
    /// where a set or a toggled component leaves rows out, whatever the thread count. A sorted
    /// query gives one row at a time.
    template <class Fn>
    void spans(Fn fn) const {
        if constexpr (detail::check_closure<Fn, How, detail::Form::span>()) {
            if constexpr (detail::check_returns_nothing<Fn>()) {
                detail::SpanLoop<Fn> loop(fn);
                run(loop.closure());
            }
        }
    }

    /// Glance, or with a filter a pass: how many entities match.
    [[nodiscard]] std::size_t count() const { return terms_.count(How); }

    /// Glance, or with a filter a pass: the entities that match.
    [[nodiscard]] IdSet ids() const { return terms_.ids(How); }

    /// Glance, or with a filter a pass: `count` of the entities that match, drawn from an Rng with
    /// each choice equally likely; or all, if there are no more.
    [[nodiscard]] IdSet sample(std::size_t count, Rng& rng) const {
        return terms_.sample(How, count, rng);
    }
    /// \copydoc sample(std::size_t, Rng&) const
    [[nodiscard]] IdSet sample(std::size_t count, Rng&& rng) const { return sample(count, rng); }

    /// Pass: `count` entities, drawn one after another, each with a chance in proportion to what
    /// `weight` returns for it. That takes parameters as a pass does. One of weight 0 is never
    /// drawn. Throws Error for a weight that is negative or not finite.
    template <class Fn>
    [[nodiscard]] IdSet sample(std::size_t count, Rng& rng, Fn weight) const {
        if constexpr (check_value_closure<Fn, detail::Threading::parallel>()) {
            return terms_.sample(
                collect(weigher(weight, typename detail::Signature<Fn>::Parameters{})), count, rng);
        } else {
            return {};
        }
    }
    /// \copydoc sample(std::size_t, Rng&, Fn) const
    template <class Fn>
    [[nodiscard]] IdSet sample(std::size_t count, Rng&& rng, Fn weight) const {
        return sample(count, rng, std::move(weight));
    }

    /// Glance, or if it is filtered or sorted a pass: for range-for, which walks a copy of the
    /// handles in the query's order. So its body may change the world, and meet entities that have
    /// died or stopped matching since.
    [[nodiscard]] IdSet::Iterator begin() const { return terms_.handles(How); }
    /// The end of the walk that `begin` starts. Never waits.
    [[nodiscard]] IdSet::Iterator end() const { return {}; }

    /// Glance, or if it is filtered or sorted a pass: the first entity in the query's order, or
    /// null.
    [[nodiscard]] Entity first() const { return terms_.first(How); }

    /// Pass: the first entity in the query's order for which `predicate` is true, or null. That
    /// takes parameters as a serial pass does, runs on this thread, and is called for no later
    /// entity.
    template <class Fn>
    [[nodiscard]] Entity find(Fn predicate) const {
        Entity found;
        if constexpr (detail::check_closure<Fn, detail::Threading::serial>()) {
            if constexpr (detail::check_returns_bool<Fn>()) {
                auto search =
                    searcher(predicate, found, typename detail::Signature<Fn>::Parameters{});
                detail::StoppingLoop<decltype(search), true> loop{&search};
                detail::run_pass(terms_.core(), terms_.arguments(detail::Threading::serial),
                                 {&loop.kernel, detail::bytes_of(loop)});
            }
        }
        return found;
    }

private:
    friend class World;
    friend Query;
    friend struct detail::QueryTerms;

    explicit BasicQuery(detail::QueryTerms terms) : terms_(std::move(terms)) {}

    template <class Fn, detail::Threading Checked>
    static constexpr bool check_value_closure() {
        if constexpr (detail::check_closure<Fn, Checked>()) {
            return detail::check_returns_value<Fn>();
        }
        return false;
    }

    template <class Fn, class... Ps>
    static auto searcher(Fn& predicate, Entity& found, detail::TypeList<Ps...> /*parameters*/) {
        return [&](Entity entity, Ps... arguments) {
            found = predicate(arguments...) ? entity : Entity{};
            return static_cast<bool>(found);
        };
    }

    template <class Fn, class... Ps>
    static auto weigher(const Fn& weight, detail::TypeList<Ps...> /*parameters*/) {
        return [&](Entity entity, Ps... arguments) {
            return detail::Weighted{entity, static_cast<double>(weight(arguments...))};
        };
    }

    void run(detail::Closure closure) const {
        detail::run_pass(terms_.core(), terms_.arguments(How), closure);
    }

    detail::QueryTerms terms_;
};

} // namespace weft

#pragma once

#include <weft/detail/index_stamp.hpp>
#include <weft/detail/sim/key_index.hpp>
#include <weft/next.hpp>
#include <weft/query.hpp>

#include <span>
#include <utility>
#include <vector>

namespace weft {

/// A copy of one value for each entity of a query, grouped by a key: a cell of a sparse or
/// unbounded space, a team, an owner. It does not follow the world; build it again for that.
///
/// A lookup throws Error before the first build. Many threads may read it at once, while nobody
/// builds it. Keys and values need a default constructor, and keys `==`.
template <class K, class Value = Entity, class Hash = detail::DefaultHash<K>>
class GroupBy : public detail::IndexStamp {
    static_assert(!std::is_same_v<Value, bool>, "weft: a GroupBy cannot hold bools; use a struct");

public:
    /// Pass: `fn` takes parameters as any closure does, and returns a pair of a key and a value.
    /// If `fn` throws, the old contents stay.
    template <detail::Threading How, class Fn>
    void build(const BasicQuery<How>& query, Fn fn) {
        if constexpr (check_sampler<Fn, How>()) {
            query.collect_into(pairs_, sampler(fn, typename detail::Signature<Fn>::Parameters{}));
            index_samples(detail::QueryTerms::of(query).core(), pairs_);
        }
    }

    /// The values with this key, in the query's order. Good until the next build.
    [[nodiscard]] std::span<const Value> operator[](const K& key) const {
        return values_of(index().find(checked(key)));
    }

    /// Whether any value has this key.
    [[nodiscard]] bool contains(const K& key) const { return index().find(checked(key)).size > 0; }

    /// The number of values.
    [[nodiscard]] std::size_t size() const {
        require_fresh();
        return index_.size();
    }

    /// Calls `visit(key, values)` for each group, on this thread. The order follows from the keys
    /// and their hashes, not from the thread count. `visit` returns nothing, or a Next.
    template <class Visit>
    void each(Visit visit) const {
        bool has_stopped = false;
        index().for_each(nullptr, [&](const K& key, Group group) {
            has_stopped = has_stopped || detail::stops(visit, key, values_of(group));
        });
    }

private:
    friend detail::IndexAccess;

    using Group = typename detail::KeyIndex<K, Hash>::Group;

    static constexpr detail::Hidden hidden = detail::Hidden::left_out;

    template <class Fn, detail::Threading How>
    static constexpr bool check_sampler() {
        return detail::check_closure<Fn, How>();
    }

    template <class Fn, class... Ps>
    static auto sampler(Fn& fn, detail::TypeList<Ps...> /*parameters*/) {
        return [&fn](Ps... arguments) -> std::pair<K, Value> { return fn(arguments...); };
    }

    void index_samples(const detail::Core& core, std::vector<std::pair<K, Value>>& pairs) {
        stamp();
        index_.clear();
        values_.resize(pairs.size());
        index_.build(
            &core, pairs.size(), [&](std::size_t i) -> const K& { return pairs[i].first; },
            [&](std::size_t to, std::size_t from) { values_[to] = std::move(pairs[from].second); });
    }

    [[nodiscard]] const detail::KeyIndex<K, Hash>& index() const {
        require_built();
        return index_;
    }

    static const K& checked(const K& key) {
        if constexpr (std::is_same_v<K, Entity>) {
            if (detail::is_provisional(key)) {
                throw Error(
                    "weft: a GroupBy knows only real handles; resolve a provisional one first");
            }
        }
        return key;
    }

    [[nodiscard]] std::span<const Value> values_of(Group group) const {
        return std::span(values_).subspan(group.begin, group.size);
    }

    std::vector<std::pair<K, Value>> pairs_;
    detail::KeyIndex<K, Hash> index_;
    std::vector<Value> values_;
};

} // namespace weft

#pragma once

#include <weft/detail/piece_loops.hpp>

#include <algorithm>
#include <vector>

namespace weft::detail {

/// The key closure of a sorted query, with its type erased.
class Sorter {
public:
    /// Runs a closure over the entities of the pass that is being sorted.
    class Visitor {
    public:
        virtual void visit(Closure closure) = 0;

    protected:
        ~Visitor() = default;
    };

    virtual ~Sorter() = default;

    [[nodiscard]] virtual std::span<const Parameter> parameters() const = 0;

    /// The entities' places in storage order, in order of their keys.
    [[nodiscard]] virtual std::vector<std::uint32_t> order(Visitor& entities) const = 0;
};

/// A strict weak order even for floating-point keys: NaN goes last.
template <class K>
bool key_less(const K& a, const K& b) {
    if constexpr (std::is_floating_point_v<K>) {
        return a < b || (__builtin_isnan(b) && !__builtin_isnan(a));
    } else {
        return a < b;
    }
}

template <class Fn>
class SorterOf final : public Sorter {
public:
    explicit SorterOf(Fn key) : key_(std::move(key)) {}

    [[nodiscard]] std::span<const Parameter> parameters() const override {
        return Arguments<Fn>::parameters;
    }

    [[nodiscard]] std::vector<std::uint32_t> order(Visitor& entities) const override {
        std::vector<ResultOf<Fn>> keys;
        CollectLoop<Fn> loop(as_object(key_), keys);
        entities.visit(loop.closure());

        std::vector<std::uint32_t> places(keys.size());
        for (std::uint32_t next = 0; std::uint32_t & place : places) {
            place = next++;
        }
        std::stable_sort(places.begin(), places.end(), [&](std::uint32_t a, std::uint32_t b) {
            return key_less<ResultOf<Fn>>(keys[a], keys[b]);
        });
        return places;
    }

private:
    Fn key_;
};

} // namespace weft::detail

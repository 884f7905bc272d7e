#pragma once

#include <weft/detail/sim/buckets.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {

constexpr std::uint64_t absorb(std::uint64_t hash, std::uint64_t word) {
    return std::rotl((hash ^ word) * 0xd6e8'feb8'6659'fd93, 32);
}

/// `std::hash` if the key has one, and otherwise a hash of its parts or its bytes.
template <class K>
struct DefaultHash {
    std::size_t operator()(const K& key) const {
        if constexpr (std::is_default_constructible_v<std::hash<K>>) {
            return std::hash<K>{}(key);
        } else if constexpr (requires { std::tuple_size<K>::value; }) {
            return std::apply(
                []<class... Ts>(const Ts&... parts) {
                    std::uint64_t hash = 0;
                    return ((hash = absorb(hash, DefaultHash<Ts>{}(parts))), ..., hash);
                },
                key);
        } else {
            static_assert(std::has_unique_object_representations_v<K>,
                          "weft: a key needs a std::hash or a Hash argument, unless it is made of "
                          "integers with no padding");
            using Word = std::conditional_t<sizeof(K) % 4 == 0, std::uint32_t, std::uint8_t>;
            std::uint64_t hash = 0;
            for (const Word word : std::bit_cast<std::array<Word, sizeof(K) / sizeof(Word)>>(key)) {
                hash = absorb(hash, word);
            }
            return hash;
        }
    }
};

/// False for a key with a NaN in it, which no lookup finds.
template <class K>
bool equals_itself(const K& key) {
    if constexpr (std::has_unique_object_representations_v<K>) {
        return true;
    } else {
        return std::equal_to{}(key, key);
    }
}

/// Puts numbered items in an order in which equal keys lie together, each group ascending, and
/// finds a key's group. It is a hash table whose buckets come from a counting sort.
template <class K, class Hash>
class KeyIndex {
public:
    /// Places in the order.
    struct Group {
        std::size_t begin = 0;
        std::size_t size = 0;
    };

    /// Calls `place(to, number)` for each item, in parallel. If that throws, the index is empty.
    template <class KeyOf, class Place>
    void build(const Core* core, std::size_t count, KeyOf key_of, Place place) {
        clear();
        const std::span<std::uint32_t> bucket_of = buckets_.prepare(count);
        shift_ = 64 - std::clamp(static_cast<int>(std::bit_width(count)), 1, 31);
        for_indices(core, count, [&](std::size_t i) {
            // Keys that equal nothing are each a group, and must not all fall into one bucket.
            bucket_of[i] = bucket_for(equals_itself(key_of(i)) ? Hash{}(key_of(i)) : i);
        });
        const std::size_t buckets = std::size_t{1} << (64 - shift_);
        buckets_.sort(core, buckets);

        std::vector<Slot> filled = std::move(spare_);
        filled.resize(count);
        const std::span<std::uint32_t> order = buckets_.order();
        for_indices(core, buckets, [&](std::size_t bucket) {
            const auto last = order.begin() + buckets_.starts()[bucket + 1];
            for (auto first = order.begin() + buckets_.starts()[bucket]; first != last;) {
                Slot& slot = filled[static_cast<std::size_t>(first - order.begin())];
                slot.key = key_of(*first);
                const auto end =
                    gather(first + 1, last, [&](auto i) { return key_of(i) == slot.key; });
                slot.size = static_cast<std::uint32_t>(end - first);
                first = end;
            }
        });
        for_indices(core, count, [&](std::size_t i) { place(i, std::size_t{order[i]}); });
        slots_ = std::move(filled);
    }

    void clear() noexcept {
        if (!slots_.empty()) {
            spare_ = std::exchange(slots_, {});
        }
    }
    [[nodiscard]] std::size_t size() const { return slots_.size(); }

    /// Empty if no item has the key.
    [[nodiscard]] Group find(const K& key) const {
        if (size() > 0) {
            const std::uint32_t* const start = &buckets_.starts()[bucket_for(Hash{}(key))];
            for (std::size_t at = start[0]; at < start[1]; at += slots_[at].size) {
                if (slots_[at].key == key) {
                    return {at, slots_[at].size};
                }
            }
        }
        return {};
    }

    /// Calls `visit(key, Group)` for each group: in the order, unless it is given a Core.
    template <class Visit>
    void for_each(const Core* core, Visit visit) const {
        const std::span<const std::uint32_t> starts = buckets_.starts();
        for_indices(core, size() > 0 ? starts.size() - 1 : 0, [&](std::size_t bucket) {
            for (std::size_t at = starts[bucket]; at < starts[bucket + 1]; at += slots_[at].size) {
                visit(slots_[at].key, Group{at, slots_[at].size});
            }
        });
    }

private:
    /// Only that of a group's first item is used.
    struct Slot {
        K key{};
        std::uint32_t size = 0;
    };

    [[nodiscard]] std::uint32_t bucket_for(std::uint64_t hash) const {
        return static_cast<std::uint32_t>((hash ^ hash >> 32) * 0x9e37'79b9'7f4a'7c15 >> shift_);
    }

    /// A stable partition of ascending numbers that allocates nothing.
    template <class Iterator, class Test>
    static Iterator gather(Iterator first, Iterator last, Test test) {
        Iterator end = first;
        for (; first != last; ++first) {
            if (test(*first)) {
                std::iter_swap(end++, first);
            }
        }
        if (last - end > 1) {
            std::sort(end, last);
        }
        return end;
    }

    Buckets buckets_;
    std::vector<Slot> slots_;
    std::vector<Slot> spare_;
    int shift_ = 63;
};

} // namespace weft::detail

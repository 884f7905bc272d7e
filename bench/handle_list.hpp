#pragma once

// The peers have no set of entities, so their users keep lists of handles, or bitsets. These are
// the fastest that we could write: no allocation once warm, no branch on the data, and no sorting.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

template <class Handle>
class HandleList {
public:
    /// Empties the list, and makes room for `most` offers.
    void reset(std::size_t most) {
        handles_.resize(std::max(handles_.size(), most + 1));
        end_ = handles_.data();
    }

    void offer(Handle handle, bool keep) {
        *end_ = handle;
        end_ += keep ? 1 : 0;
    }

    [[nodiscard]] Handle* begin() { return handles_.data(); }
    [[nodiscard]] Handle* end() { return end_; }
    [[nodiscard]] std::size_t size() const { return std::size_t(end_ - handles_.data()); }

private:
    std::vector<Handle> handles_;
    Handle* end_ = nullptr;
};

/// Two sets of entities, each as a bit for every slot.
class SlotSets {
public:
    void reset(std::size_t slots) { words_.assign(slots / 64 + 1, {}); }

    /// Adds `count` entities to the sets for which `member(i)` gives true.
    template <class SlotOf, class Member>
    void add(std::size_t count, SlotOf slot_of, Member member) {
        // Neighbours mostly share a word, which then stays in a register.
        std::size_t place = 0;
        Words words = words_[place];
        for (std::size_t i = 0; i < count; ++i) {
            const std::size_t slot = slot_of(i);
            if (slot / 64 != place) {
                words_[place] = words;
                place = slot / 64;
                words = words_[place];
            }
            const auto [in_a, in_b] = member(i);
            words.a |= std::uint64_t{in_a} << slot % 64;
            words.b |= std::uint64_t{in_b} << slot % 64;
        }
        words_[place] = words;
    }

    [[nodiscard]] std::size_t union_size() const {
        std::size_t size = 0;
        for (const auto [a, b] : words_) {
            size += static_cast<std::size_t>(std::popcount(a | b));
        }
        return size;
    }

    /// Lists the intersection, so that the loop over it has no branch to mispredict.
    template <class Handle, class HandleOf>
    void list_both(HandleList<Handle>& list, HandleOf handle_of) const {
        list.reset(64 * words_.size());
        for (std::size_t first = 0; const auto [a, b] : words_) {
            for (std::uint64_t both = a & b; both != 0; both &= both - 1) {
                list.offer(handle_of(first + static_cast<std::size_t>(std::countr_zero(both))),
                           true);
            }
            first += 64;
        }
    }

private:
    struct Words {
        std::uint64_t a = 0;
        std::uint64_t b = 0;
    };

    std::vector<Words> words_;
};

} // namespace bench

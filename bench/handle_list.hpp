#pragma once

// The peers have no set of entities, so their users keep lists of handles. These are the fastest
// that we could write: no allocation once warm, no branch on the data, and no sorting.

#include <algorithm>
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

/// Two lists, with their union and intersection.
template <class Handle>
struct ListAlgebra {
    HandleList<Handle> a, b, either, both;

    /// `slot_of` gives each handle a number of its own below `slots`.
    template <class SlotOf>
    void combine(std::size_t slots, SlotOf slot_of) {
        in_a_.assign(slots, Mark::no);
        either.reset(a.size() + b.size());
        both.reset(b.size());
        for (const Handle handle : a) {
            in_a_[slot_of(handle)] = Mark::yes;
            either.offer(handle, true);
        }
        for (const Handle handle : b) {
            const bool shared = in_a_[slot_of(handle)] == Mark::yes;
            either.offer(handle, !shared);
            both.offer(handle, shared);
        }
    }

private:
    enum class Mark : std::uint8_t { no, yes }; // Unlike a byte, it aliases nothing.

    std::vector<Mark> in_a_;
};

} // namespace bench

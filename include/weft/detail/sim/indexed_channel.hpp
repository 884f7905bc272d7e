#pragma once

#include <weft/detail/sim/key_index.hpp>
#include <weft/sim/sent_items.hpp>

#include <atomic>
#include <mutex>

namespace weft::detail {

/// A channel whose items are looked up by their targets. `Index` has `build(core, items)`, and
/// `add(items, i)` for an item that came after those.
///
/// The index is of the messages that are shown. It is built in parallel before a step reads it, and
/// after a large delivery outside a frame. After a small one, the first reader adds its items one
/// by one, until there are enough of those to pay for building again.
template <class Sent, class Index>
class IndexedChannel : public SentItems<Sent> {
public:
    IndexedChannel() = default;
    IndexedChannel(const IndexedChannel& other) : SentItems<Sent>(other) {}
    IndexedChannel(IndexedChannel&& other) noexcept : SentItems<Sent>(std::move(other)) {}
    IndexedChannel& operator=(const IndexedChannel& other) { return *this = IndexedChannel(other); }
    IndexedChannel& operator=(IndexedChannel&& other) noexcept {
        SentItems<Sent>::operator=(std::move(other));
        forget_index();
        return *this;
    }
    ~IndexedChannel() = default;

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        this->serialize_items(archive);
    }

protected:
    [[nodiscard]] std::span<const Sent> shown() const { return {this->begin(), this->end()}; }

    /// For a channel that is not empty.
    [[nodiscard]] const Index& index() const {
        if (first_indexed_ != this->first_shown() || indexed_ != this->size()) {
            const std::lock_guard lock(mutex_);
            update_index(nullptr);
        }
        return index_;
    }

private:
    friend ChannelAccess;

    void received(const Core& core, std::size_t count) {
        if (!is_in_frame(core) && 4 * count >= this->size()) {
            prepare(core);
        }
    }

    void prepare(const Core& core) noexcept {
        try {
            update_index(&core);
        } catch (...) { // The first reader tries again.
        }
    }

    void forget_index() noexcept { indexed_ = 0; }

    void update_index(const Core* core) const {
        const std::span<const Sent> all = shown();
        if (first_indexed_ != this->first_shown() || indexed_ > all.size()) {
            indexed_ = 0; // First, so that no reader finds both numbers right too soon.
            first_indexed_ = this->first_shown();
        }
        if (indexed_ == all.size()) {
            return;
        }
        std::size_t built = indexed_ > 0 ? built_ : 0;
        built_ = 0; // If this throws, the next call builds.
        if (4 * (all.size() - built) >= all.size()) {
            index_.build(core, all);
            built = all.size();
        } else {
            for (std::size_t i = indexed_; i < all.size(); ++i) {
                index_.add(all, i);
            }
        }
        built_ = built;
        indexed_ = all.size();
    }

    mutable Index index_;
    mutable std::atomic<MessageNumber> first_indexed_ = 0;
    mutable std::atomic<std::size_t> indexed_ = 0;
    mutable std::size_t built_ = 0; ///< How many of those were there at the last `build`.
    mutable std::mutex mutex_;
};

} // namespace weft::detail

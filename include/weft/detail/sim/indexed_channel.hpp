#pragma once

#include <weft/detail/sim/key_index.hpp>
#include <weft/sim/sent_items.hpp>

#include <atomic>
#include <mutex>

namespace weft::detail {

/// A channel whose items are looked up by their targets. `Index` has `build(core, items)`, and
/// `add(items, i)` for an item that came after those.
///
/// A large delivery is indexed at once, in parallel. After a small one, the first reader adds its
/// items one by one, until there are enough of those to pay for building again.
template <class Sent, class Index>
class IndexedChannel : public SentItems<Sent> {
public:
    IndexedChannel() = default;
    IndexedChannel(const IndexedChannel& other) : SentItems<Sent>(other) {}
    IndexedChannel(IndexedChannel&& other) noexcept {
        items().swap(other.items());
        other.clear();
    }
    IndexedChannel& operator=(IndexedChannel other) noexcept {
        clear();
        items().swap(other.items());
        return *this;
    }
    ~IndexedChannel() = default;

    void clear() noexcept {
        items().clear();
        ChannelAccess::settled(*this) = 0;
        indexed_ = 0;
    }

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (Archive::is_loading::value) {
            clear();
        }
        archive(items());
    }

protected:
    /// For a channel that is not empty.
    [[nodiscard]] const Index& index() const {
        if (indexed_ != this->size()) {
            const std::lock_guard lock(mutex_);
            update_index(nullptr);
        }
        return index_;
    }

private:
    friend ChannelAccess;

    void received(const Core& core, std::size_t count) {
        if (4 * count >= this->size()) {
            try {
                update_index(&core);
            } catch (...) { // The items have arrived, so the first reader tries again.
            }
        }
    }

    void renamed() noexcept { indexed_ = 0; }

    void update_index(const Core* core) const {
        const ChannelItems<Sent>& all = ChannelAccess::items(*this);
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

    ChannelItems<Sent>& items() { return ChannelAccess::items(*this); }

    mutable Index index_;
    mutable std::atomic<std::size_t> indexed_ = 0;
    mutable std::size_t built_ = 0; ///< How many of those were there at the last `build`.
    mutable std::mutex mutex_;
};

} // namespace weft::detail

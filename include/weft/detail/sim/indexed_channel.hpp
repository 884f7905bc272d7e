#pragma once

#include <weft/detail/sim/key_index.hpp>
#include <weft/sim/sender.hpp>

#include <atomic>
#include <mutex>

namespace weft::detail {

/// A channel whose items are looked up by their targets. `Index` has `build(core, items)`.
///
/// A large delivery is indexed at once, in parallel. Doing that after each small one would take
/// quadratic time, so then the first reader does it.
template <class Sent, class Index>
class IndexedChannel {
public:
    using Item = Sent;

    IndexedChannel() = default;
    IndexedChannel(const IndexedChannel& other) : items_(other.items_) {}
    IndexedChannel(IndexedChannel&& other) noexcept : items_(std::move(other.items_)) {
        other.clear();
    }
    IndexedChannel& operator=(IndexedChannel other) noexcept {
        indexed_ = 0;
        items_ = std::move(other.items_);
        return *this;
    }
    ~IndexedChannel() = default;

    /// For whoever may write the resource. It arrives at once.
    void send(Item item) { items_.push_back(std::move(item)); }
    void clear() noexcept {
        items_.clear();
        indexed_ = 0;
    }

    /// All that has been sent, in serial order.
    [[nodiscard]] auto begin() const { return items_.begin(); }
    [[nodiscard]] auto end() const { return items_.end(); }
    [[nodiscard]] std::size_t size() const { return items_.size(); }
    [[nodiscard]] bool empty() const { return items_.empty(); }

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        indexed_ = 0;
        archive(items_);
    }

protected:
    /// For a channel that is not empty.
    [[nodiscard]] const Index& index() const {
        if (indexed_ != items_.size()) {
            const std::lock_guard lock(mutex_);
            update_index(nullptr);
        }
        return index_;
    }

private:
    friend ChannelAccess;

    void received(const Core& core, std::size_t count) {
        if (4 * count >= items_.size()) {
            try {
                update_index(&core);
            } catch (...) { // The items have arrived, so the first reader tries again.
            }
        }
    }

    void update_index(const Core* core) const {
        if (indexed_ != items_.size()) {
            index_.build(core, items_);
            indexed_ = items_.size();
        }
    }

    std::vector<Item> items_;
    mutable Index index_;
    mutable std::atomic<std::size_t> indexed_ = 0;
    mutable std::mutex mutex_;
};

} // namespace weft::detail

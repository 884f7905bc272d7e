#pragma once

#include "world/staging/inbox.hpp"

#include <weft/detail/parcel.hpp>

#include <atomic>
#include <memory>

namespace weft::detail {

class Stager;

/// Where in a pass something was staged: the number of the first entity of the worker's range.
/// Sorting by it gives serial order, however the pass was split.
enum class OrderTag : std::size_t {};

/// Holds what one pass or batch stages, for any world, until it has succeeded. Unless it is posted,
/// it is dropped. The same goes for what a pass sends, unless it is delivered.
class Outbox {
public:
    Outbox() = default;
    Outbox(const Outbox&) = delete;
    Outbox& operator=(const Outbox&) = delete;
    ~Outbox() {
        if (!empty()) {
            drop();
        }
        drop_parcels();
    }

    [[nodiscard]] bool empty() const { return letters_ == nullptr; }

    /// For the pass's workers. Lock-free.
    void add(const std::shared_ptr<Inbox>& inbox, OrderTag tag, std::unique_ptr<Segment> segment);

    /// In the order of adding.
    [[nodiscard]] std::vector<const Segment*> segments_for(const Inbox& inbox) const;

    [[nodiscard]] bool has_parcels() const { return parcels_ != nullptr; }
    /// Takes ownership.
    void add(Parcel* parcel) noexcept;

    /// Once the workers are done, and under the pass's claim: hands the parcels to their channels.
    void deliver(const Core& core) {
        if (has_parcels()) {
            deliver_parcels(core);
        }
    }

    void drop_parcels() noexcept {
        for (Parcel* parcel = has_parcels() ? parcels_.exchange(nullptr) : nullptr;
             parcel != nullptr;) {
            delete std::exchange(parcel, parcel->next_of_pass);
        }
    }

    /// Once the workers are done: passes everything on, in serial order, to where `caller` stages;
    /// after all that it has staged so far, and before all that it stages from now on.
    void post_after(Stager& caller) noexcept;

    /// For a thread's own stager: the same for what is bound for one inbox. The rest stays.
    void post_only(const Inbox& inbox, Stager& caller) noexcept;

    /// Passes everything on, after all that `other` holds under that tag.
    void forward(Outbox& other, OrderTag tag = {}) noexcept;

    /// Gives everything a batch's number, and marks what is for `frame_of` as left by a frame.
    void label(std::optional<BatchNumber> batch, const Inbox* frame_of) noexcept;

    /// Posts everything to the inboxes. `caller` may be null.
    void post(Stager* caller) noexcept;

private:
    struct Letter;

    static Letter* sorted(Letter* newest_first) noexcept;
    void push(Letter* letter) noexcept;
    void drop() noexcept;
    void deliver_parcels(const Core& core);

    std::atomic<Letter*> letters_ = nullptr;
    std::atomic<Parcel*> parcels_ = nullptr; ///< Newest first.
};

} // namespace weft::detail

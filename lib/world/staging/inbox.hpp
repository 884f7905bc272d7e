#pragma once

// Staged segments are posted to a lock-free stack. The order of posting is the order of commit.
// TBB has nothing for this: its concurrent containers, and a thread's first use of its thread-local
// storage, spin on other threads; and its thread index is 0 on every plain thread.
//
// A commit must take a prefix of what each thread has staged, though one thread writes to several
// segments and nobody waits for it. So the commit starts a new epoch, and reads the row counts of
// the older segments until two readings agree. Counts only grow, and a row that it has seen makes
// all earlier ones visible, so such a reading has no gaps. It comes soon, because a writer that
// sees the new epoch moves on to new segments. One that is stalled in mid-row simply does not
// change its count; its row goes into the next commit.
//
// The order of segments does not order commands that two threads stage in turn, so each command
// also has a ticket. A writer keeps its ticket for as long as that is the latest one issued, and
// otherwise takes a new one. If one command happens before another, the second writer reads the
// first one's ticket or a later one, so its own is no lower. A lone writer pays one load for this.

#include "world/staging/segment.hpp"

#include <atomic>
#include <memory>
#include <vector>

namespace weft::detail {

/// Segments that are posted as one, so that they land in one commit.
class Bundle {
public:
    void add(std::unique_ptr<Segment> segment) noexcept;

private:
    friend class Inbox;

    Segment* oldest_ = nullptr;
    Segment* newest_ = nullptr;
};

/// The serials of a segment that waits in an outbox, so that a commit can tell an entity that may
/// yet come from one that never will. The inbox frees it once it has been released.
struct HeldSerials {
    Serial first;
    std::uint32_t count;
    std::atomic<bool> released = false; ///< Set after the segment is posted or dropped.
    HeldSerials* next = nullptr;
};

/// What is staged for one world. Writers share in owning it, since they can outlive the world.
class Inbox {
public:
    explicit Inbox(std::shared_ptr<const Registry> registry) : registry_(std::move(registry)) {}
    Inbox(const Inbox&) = delete;
    Inbox& operator=(const Inbox&) = delete;
    ~Inbox();

    // For any thread. Lock-free.

    [[nodiscard]] const Registry& registry() const { return *registry_; }
    [[nodiscard]] std::size_t bytes() const { return pool_.bytes(); }

    [[nodiscard]] Epoch epoch() const {
        // Pairs with nothing: a writer needs only to see a new epoch soon, and never an older one.
        return Epoch{epoch_.load(std::memory_order_relaxed)};
    }

    [[nodiscard]] std::unique_ptr<Segment> make_segment(const ComponentMask& mask,
                                                        std::size_t rows);
    [[nodiscard]] std::unique_ptr<Segment> make_command_segment(std::size_t bytes) {
        return std::make_unique<Segment>(*registry_, bytes, pool_);
    }
    void post(Bundle bundle, Epoch epoch, Ticket ticket) noexcept;

    // These pair with nothing: all threads agree on the order of the changes to one atomic.
    [[nodiscard]] Ticket latest_ticket() const {
        return Ticket{tickets_.load(std::memory_order_relaxed)};
    }
    [[nodiscard]] Ticket new_ticket() {
        return Ticket{tickets_.fetch_add(1, std::memory_order_relaxed) + 1};
    }
    [[nodiscard]] Ticket renew_ticket(Ticket held) {
        return held == latest_ticket() ? held : new_ticket();
    }

    /// For a segment of entities that goes to an outbox, before any row is written.
    [[nodiscard]] HeldSerials* hold(const Segment& segment);

    // For the holder of a structural claim.

    /// Sets `cut` in each segment, and lists in order those with rows to take. Nothing is taken
    /// yet.
    [[nodiscard]] std::vector<Segment*> cut();

    /// As of the latest `sweep`: whether a later commit may create this entity. Several threads may
    /// ask at once.
    [[nodiscard]] bool is_pending(Serial serial) const;

    /// Whether an outbox holds any of these serials, apart from those of some segments.
    [[nodiscard]] bool holds_any(Serial first, std::size_t count,
                                 std::span<const Segment* const> ignored);

    /// From now on, no new entity gets a lower serial.
    void skip_serials(Serial first) noexcept;

    /// In order: the segments that frames have left staged.
    [[nodiscard]] std::vector<const Segment*> left_by_frames();

    /// Destroys what a commit would take. Rows that were being written meanwhile go later.
    void discard() noexcept;

    /// Frees the segments that are spent, and forgets the serials that are no longer held.
    void sweep() noexcept;

    /// The same, and gives back spare memory.
    void shrink() noexcept;

    /// Destroys every staged value. Returns whether there was any: destructors can stage more.
    bool drop_rows() noexcept;

private:
    void receive() noexcept;
    void receive_held() noexcept;
    void settle_counts() noexcept;
    bool read_counts(Epoch due) noexcept;

    // Every insert reads the epoch, so it shares no cache line with what changes more often.
    alignas(cache_line) std::atomic<std::uint64_t> epoch_ = 0;
    std::shared_ptr<const Registry> registry_;

    alignas(cache_line) std::atomic<std::uint64_t> tickets_ = 1;

    alignas(cache_line) std::atomic<Segment*> posted_ = nullptr; ///< Newest first.
    std::atomic<std::uint64_t> serials_ = 0;
    std::atomic<HeldSerials*> newly_held_ = nullptr;
    BlockPool pool_;

    Segment* received_ = nullptr; ///< Oldest first.
    Segment** received_end_ = &received_;
    HeldSerials* held_ = nullptr;
    Epoch first_kept_{}; ///< Earlier rows were staged before, or during, a `discard`.
};

} // namespace weft::detail

#pragma once

// A set has two forms. Its rows, a bitmap, are what passes capture and algebra combines, and they
// hold only until rows move. Its handles hold for ever. So just before a structural call moves
// rows, each set that is still held writes down its handles, once, and forgets its rows; when it
// is next used, it finds them again. A set that is dropped before then never pays for either.

#include "storage/row_set.hpp"
#include "support/buffer.hpp"
#include "world/handle_table.hpp"

#include <weft/id_set.hpp>

#include <atomic>
#include <memory>
#include <mutex>

namespace weft::detail {

struct Core;
class HeldSets;

/// What the copies of one IdSet share. Unless a function says otherwise, any thread may call it
/// that keeps rows from moving, with a claim or a glance.
class SetState {
public:
    using Handles = std::shared_ptr<const Buffer<Entity>>;

    SetState(std::shared_ptr<HeldSets> owner, RowSet rows);
    SetState(const SetState&) = delete;
    SetState& operator=(const SetState&) = delete;
    ~SetState();

    static IdSet make(const Core& core, RowSet rows);

    /// For entities whose rows are not settled yet.
    static IdSet make(const Core& core, Buffer<Entity> handles);

    /// An empty set with a state of its own, for `refill`.
    static IdSet make_refillable(const Core& core);
    /// For the only holder of an empty set.
    void refill(RowSet rows) noexcept;
    /// For the only holder of a set: empties it, and returns the memory of its rows.
    std::vector<RowBlock> drain() noexcept;

    /// Null for a default-built set.
    static const std::shared_ptr<SetState>& of(const IdSet& set) { return set.state_; }

    /// The set's world, or null if that is gone; then throws Error unless the set was empty.
    /// Needs no claim.
    [[nodiscard]] const Core* world() const;

    [[nodiscard]] const RowSet& rows() {
        // Pairs with the store in `locate`.
        return located_.load(std::memory_order_acquire) ? rows_ : locate();
    }

    /// In storage order.
    [[nodiscard]] Handles handles();

    [[nodiscard]] bool contains(Entity entity);

private:
    friend HeldSets;

    enum class Fate : std::uint8_t { usable, orphaned, expired };

    const RowSet& locate();
    void write_down_handles(const Core& core);
    void forget_rows() noexcept;
    void forget_members() noexcept;

    const std::shared_ptr<HeldSets> owner_;

    std::mutex mutex_; ///< Between readers, who fill in the forms below as they need them.
    std::atomic<bool> located_ = true;
    RowSet rows_;
    Handles handles_; ///< If not null: every member, and perhaps some that have died.
    bool handles_in_order_ = false;
    std::atomic<bool> hashed_ = false;
    HandleTable hash_;

    // The owner's.
    SetState* next_ = nullptr;
    SetState** link_ = nullptr; ///< What points to this; null if it is in no list.
    std::size_t patience_ = 0;
    std::atomic<Fate> fate_ = Fate::usable;
};

/// A set as an argument of a call on `core`. It shares the state, since the call may well move or
/// destroy the IdSet itself, if that lives in a component.
class SetArgument {
public:
    /// Throws Error if the set is of another world.
    SetArgument(const Core& core, const IdSet& set, const char* call);

    [[nodiscard]] SetState* state() const { return state_.get(); }
    [[nodiscard]] const RowSet& rows() const;

private:
    std::shared_ptr<SetState> state_;
};

} // namespace weft::detail

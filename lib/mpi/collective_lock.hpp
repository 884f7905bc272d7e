#pragma once

#include "mpi/communicator.hpp"
#include "world/guards.hpp"

#include <weft/detail/mpi/route_loop.hpp>

namespace weft::detail {

/// One rank's world, for the length of a collective call. It claims everything, as a frame does, so
/// that no other thread changes an entity between its packing and its removal.
class CollectiveLock {
public:
    /// Throws Error in a closure, or if the world is not from `mpi::builder`.
    CollectiveLock(Communicator& comm, Core& core, const char* call);

    [[nodiscard]] World& world() const { return *core_->owner; }

    [[nodiscard]] const char* call() const { return call_; }

    /// Until hooks stage nothing more.
    void commit() const;

    /// For a sync: the call, and the world's types.
    [[nodiscard]] std::string purpose() const;

    /// Throws Error if a mailbox has a letter for a ghost, or an unread one for an emigrant.
    void require_mail_delivered(const RowSet& emigrants) const;

    /// Gives out global ids, runs the router, and returns the rows for each rank.
    /// Throws Error for a ghost, or a rank that is none.
    [[nodiscard]] std::vector<RowSet> route(const Router& router) const;

private:
    Communicator* comm_;
    Core* core_;
    const char* call_;
    WorldHold hold_;
};

/// A resource, so that checkpoints and snapshots keep it.
struct GlobalIdCounter {
    std::uint64_t given = 0;
};

void assign_global_ids(int rank, World& world);

} // namespace weft::detail

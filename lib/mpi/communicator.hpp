#pragma once

// Why nobody hangs. Whenever a rank has done something that can fail, its next contact with the
// others is a *sync*: one small reduction, the same for every call, which says what each has
// come for. A rank that has failed, or is leaving, goes to a sync too, and says that. So
// whichever sync the others are waiting in, they learn of it there, and throw.
//
// Why they stay in step. Collective calls nest, and each ends in a sync that a rank attends
// again and again until all have come to that end, or one has gone further out. So however each
// handled an error on the way, all leave the outermost call at one sync, with one verdict.

#include "mpi/transport.hpp"
#include "support/utility.hpp"

#include <weft/mpi/ranks.hpp>

#include <string_view>

namespace weft::detail {

/// A message for each rank, or from each. Empty for none.
using Messages = std::vector<Bytes>;

/// The inside of Ranks.
class Communicator : NonCopyable {
public:
    Communicator(MPI_Comm communicator, std::size_t most_message_bytes);
    ~Communicator() { transport_.close(); }

    static Communicator& of(const mpi::Ranks& ranks) { return *ranks.comm_; }

    [[nodiscard]] const Transport& transport() const { return transport_; }
    [[nodiscard]] int rank() const { return transport_.rank(); }
    [[nodiscard]] std::size_t home() const { return static_cast<std::size_t>(rank()); }
    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(transport_.size()); }

    /// As `Ranks::together`. The calls below are for such a body.
    void together(FunctionRef<void()> body);

    /// Returns once every rank has come with the same `purpose`, and otherwise throws RankError.
    /// That is a phrase that follows "is", and then a line for each thing that the ranks must agree
    /// on.
    void sync(std::string_view purpose);

    using Votes = std::array<bool, 2>;
    /// A sync that also says, of each of two questions, whether any rank has answered yes.
    [[nodiscard]] Votes vote(std::string_view purpose, Votes mine);

    /// For ranks that have all come straight from one sync or exchange. It calls `prepare`, which
    /// may throw, and then sends `out`, and receives in the memory that `in` has. This rank's
    /// message to itself is not sent, and comes back empty.
    void exchange_after_sync(FunctionRef<void()> prepare, const Messages& out, Messages& in);

    /// Syncs, sends the same to all, and returns each rank's, this one's included.
    [[nodiscard]] Messages gather(std::string_view purpose, Bytes mine);

    /// What `refresh_ghosts` sent and received last. New memory would cost more than the copying.
    std::pair<Messages, Messages> ghost_buffers;

private:
    struct SyncRequest;
    struct SyncResult;

    /// Throws RankError if a rank has left, unless one has a failure to tell of.
    SyncResult join_sync(const SyncRequest& mine);
    void end_call(const SyncRequest& mine);
    void depart() noexcept;
    void require_all_here() const;
    [[noreturn]] void explain_difference(std::string_view purpose);

    Transport transport_;
    std::vector<std::uint64_t> sizes_out_, sizes_in_; ///< Of the messages of an exchange.
    int depth_ = 0;                                   ///< Of the calls that this rank is in.
    std::optional<int> departed_; ///< Once a rank has left, there are no more syncs.
};

} // namespace weft::detail

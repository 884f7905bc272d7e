#pragma once

#include "support/utility.hpp"

#include <weft/detail/codec.hpp>

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <span>
#include <thread>
#include <vector>

namespace weft::detail {

/// The only code that calls MPI. What one rank starts here the others must start too, and no call
/// allocates, so none can fail on one rank alone. An error within MPI ends the program.
///
/// Apart from the data for its own destinations, no call sends more than O(log ranks) messages.
class Transport : NonCopyable {
public:
    /// `last_calls` makes the last calls, in `close` or as `MPI_Finalize` begins, whichever is
    /// first. Throws Error unless MPI is initialised and lets this thread call it.
    Transport(MPI_Comm communicator, std::size_t most_message_bytes,
              std::function<void()> last_calls);

    /// Its owner must call this. It ends the program if this thread may not call MPI.
    void close() noexcept;

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

    /// Null if this thread may call MPI now.
    [[nodiscard]] const char* obstacle() const noexcept;

    /// Replaces each with the least that any rank has in its place.
    void minimise(std::span<std::int64_t> values) const;

    /// Replaces each with the sum of those that the ranks have in its place.
    void add_up(std::span<std::uint64_t> values) const;

    /// For a few bytes, whatever the limit.
    void broadcast(std::span<std::byte> bytes, int from) const;

    // The lists below have a place for each rank.

    void gather_numbers(std::uint64_t mine, std::span<std::uint64_t> all) const;

    /// `all` has room for each rank's bytes, from this rank's on and round to the one before it.
    /// The n-th of those ends at `ends[n]`, and the first is there already.
    void gather_bytes(std::span<std::byte> all, std::span<const std::uint64_t> ends);

    /// Sends those of `out` that are not 0, and puts what comes in `in`. A `minimise` must lie
    /// between two of these.
    void announce(std::span<const std::uint64_t> out, std::span<std::uint64_t> in);

    /// This rank's own are left alone.
    void transfer(std::span<const Bytes> out, std::span<Bytes> in);

private:
    class OpenList;

    /// The length of the piece that follows `done` bytes of a message.
    [[nodiscard]] int piece_of(std::size_t size, std::size_t done) const;
    void start_receiving(std::span<std::byte> room, std::size_t done, int from);
    void start_sending(std::span<const std::byte> message, std::size_t done, int to);
    /// Returns false if nothing was started.
    bool finish_requests();
    void free_communicator() noexcept;

    std::function<void()> last_calls_;
    std::thread::id thread_ = std::this_thread::get_id();
    MPI_Comm communicator_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 0;
    std::size_t piece_bytes_ = 0;
    std::vector<MPI_Request> requests_; ///< It has room for two to each rank.
    std::uint64_t bytes_sent_ = 0;
    Transport* older_ = nullptr; ///< In the OpenList.
};

} // namespace weft::detail

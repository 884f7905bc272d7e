#pragma once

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
class Transport : NonCopyable {
public:
    /// `last_calls` makes the last calls, in `close` or as `MPI_Finalize` begins, whichever is
    /// first. Throws Error unless MPI is initialised and lets this thread call it.
    Transport(MPI_Comm communicator, std::size_t most_message_bytes,
              std::function<void()> last_calls);

    /// Its owner must call this.
    void close() noexcept;

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }
    [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

    /// Null if this thread may call MPI now.
    [[nodiscard]] const char* obstacle() const noexcept;

    /// Replaces each with the least that any rank has in its place.
    void minimise(std::span<std::int64_t> values) const;

    /// For a few bytes, whatever the limit.
    void broadcast(std::span<std::byte> bytes, int from) const;

    /// Takes a number for each rank, and replaces it with the one that rank had for this.
    void transpose(std::span<std::uint64_t> numbers) const;

    /// Both have a place for each rank. This rank's own are left alone.
    void transfer(std::span<const std::span<const std::byte>> out, std::span<Bytes> in);

private:
    static int on_close(MPI_Comm self, int key, void* transport, void* unused);

    std::function<void()> last_calls_;
    int key_ = MPI_KEYVAL_INVALID; ///< Of an attribute, since MPI deletes those when it ends.
    std::thread::id thread_ = std::this_thread::get_id();
    MPI_Comm communicator_ = MPI_COMM_NULL;
    int rank_ = 0;
    int size_ = 0;
    std::size_t piece_bytes_ = 0;
    std::vector<MPI_Request> requests_;
    std::uint64_t bytes_sent_ = 0;
};

} // namespace weft::detail

#include "mpi/transport.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <string>

namespace weft::detail {
namespace {

void check(int code) {
    if (code != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(code, text.data(), &length);
        throw Error(std::string("weft: MPI reports: ") + text.data());
    }
}

bool ask(int (*question)(int*)) {
    int answer = 0;
    question(&answer);
    return answer != 0;
}

void require_usable(MPI_Comm communicator) {
    if (!ask(MPI_Initialized) || ask(MPI_Finalized)) {
        throw Error("weft: Ranks needs MPI to be running; make it after MPI_Init or "
                    "MPI_Init_thread, and before MPI_Finalize");
    }
    int level = 0;
    check(MPI_Query_thread(&level));
    if (level < MPI_THREAD_SERIALIZED && !ask(MPI_Is_thread_main)) {
        throw Error("weft: MPI may be called only from the thread that initialised it; make Ranks "
                    "there, or ask for MPI_THREAD_SERIALIZED");
    }
    int joins_two_groups = 0;
    if (communicator != MPI_COMM_NULL) {
        check(MPI_Comm_test_inter(communicator, &joins_two_groups));
    }
    if (communicator == MPI_COMM_NULL || joins_two_groups != 0) {
        throw Error("weft: Ranks cannot take a null communicator, or an intercommunicator");
    }
}

} // namespace

Transport::Transport(MPI_Comm communicator, std::size_t most_message_bytes,
                     std::function<void()> last_calls)
    : last_calls_(std::move(last_calls)) {
    require_usable(communicator);
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
    requests_.resize(2 * static_cast<std::size_t>(size_));
    check(MPI_Comm_dup(communicator, &communicator_));
    // After an error, receives could be pending on memory that an exception would free.
    check(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL));
    std::array least{static_cast<std::int64_t>(
        std::min<std::size_t>(most_message_bytes, std::numeric_limits<int>::max()))};
    minimise(least);
    piece_bytes_ = static_cast<std::size_t>(least[0]);
    if (piece_bytes_ == 0) {
        MPI_Comm_free(&communicator_);
        throw Error("weft: a rank limits its messages to 0 bytes");
    }
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &on_close, &key_, nullptr));
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this));
}

void Transport::close() noexcept {
    if (communicator_ != MPI_COMM_NULL) {
        MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
        MPI_Comm_free_keyval(&key_);
    }
}

int Transport::on_close(MPI_Comm /*self*/, int /*key*/, void* transport, void* /*unused*/) {
    Transport& closing = *static_cast<Transport*>(transport);
    closing.last_calls_();
    return MPI_Comm_free(&closing.communicator_);
}

const char* Transport::obstacle() const noexcept {
    if (std::this_thread::get_id() != thread_) {
        return "weft: a collective call must come from the thread that made its Ranks; in a "
               "schedule, make it from a job that takes the World";
    }
    return communicator_ == MPI_COMM_NULL ? "weft: a collective call came after MPI_Finalize"
                                          : nullptr;
}

void Transport::minimise(std::span<std::int64_t> values) const {
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
                        MPI_MIN, communicator_));
}

void Transport::broadcast(std::span<std::byte> bytes, int from) const {
    check(MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, from, communicator_));
}

void Transport::transpose(std::span<std::uint64_t> numbers) const {
    check(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, numbers.data(), 1, MPI_UINT64_T,
                       communicator_));
}

// Round n moves the n-th piece of every message, so both ends of one are always in the same round.
void Transport::transfer(std::span<const std::span<const std::byte>> out, std::span<Bytes> in) {
    for (std::size_t done = 0;; done += piece_bytes_) {
        const auto piece_of = [&](std::size_t size) {
            return static_cast<int>(std::min(size - std::min(size, done), piece_bytes_));
        };
        MPI_Request* request = requests_.data();
        for (int step = 1; step < size_; ++step) {
            const int from = (rank_ + size_ - step) % size_;
            Bytes& room = in[static_cast<std::size_t>(from)];
            if (const int count = piece_of(room.size()); count > 0) {
                check(MPI_Irecv(&room[done], count, MPI_BYTE, from, 0, communicator_, request++));
            }
            const int to = (rank_ + step) % size_;
            const std::span<const std::byte> message = out[static_cast<std::size_t>(to)];
            if (const int count = piece_of(message.size()); count > 0) {
                check(MPI_Isend(&message[done], count, MPI_BYTE, to, 0, communicator_, request++));
                bytes_sent_ += static_cast<std::uint64_t>(count);
            }
        }
        if (request == requests_.data()) {
            return;
        }
        check(MPI_Waitall(static_cast<int>(request - requests_.data()), requests_.data(),
                          MPI_STATUSES_IGNORE));
    }
}

} // namespace weft::detail

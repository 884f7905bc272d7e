#include "mpi/transport.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <limits>
#include <mutex>
#include <string>

namespace weft::detail {
namespace {

constexpr int data_tag = 0;
constexpr int announcement_tag = 1;

void check(int code) {
    if (code != MPI_SUCCESS) {
        std::array<char, MPI_MAX_ERROR_STRING> text{};
        int length = 0;
        MPI_Error_string(code, text.data(), &length);
        throw Error(std::string("weft: MPI reports: ") + text.data());
    }
}

int answer_of(int (*question)(int*)) {
    int answer = 0;
    question(&answer);
    return answer;
}

bool ask(int (*question)(int*)) {
    return answer_of(question) != 0;
}

bool may_call_mpi() {
    return answer_of(MPI_Query_thread) >= MPI_THREAD_SERIALIZED || ask(MPI_Is_thread_main);
}

void require_usable(MPI_Comm communicator) {
    if (!ask(MPI_Initialized) || ask(MPI_Finalized)) {
        throw Error("weft: Ranks needs MPI to be running; make it after MPI_Init or "
                    "MPI_Init_thread, and before MPI_Finalize");
    }
    if (!may_call_mpi()) {
        throw Error("weft: MPI may be called only from the thread that initialised it; make Ranks "
                    "there, or ask for MPI_THREAD_SERIALIZED");
    }
    if (answer_of(MPI_Query_thread) == MPI_THREAD_SINGLE) {
        throw Error("weft: MPI was told that this program has one thread, but oneTBB starts more; "
                    "call MPI_Init_thread with MPI_THREAD_FUNNELED or higher");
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

/// The process's open transports, which `MPI_Finalize` closes as it deletes the attributes of
/// `MPI_COMM_SELF`. They share one attribute, which they never delete themselves: a transport may
/// be closed by the callback of another, while MPI walks through them.
class Transport::OpenList {
public:
    static void add(Transport& transport) {
        const std::lock_guard lock(mutex);
        if (key == MPI_KEYVAL_INVALID) {
            check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, &close_all, &key, nullptr));
            check(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
        }
        transport.older_ = newest;
        newest = &transport;
    }

    static void remove(const Transport& transport) noexcept {
        const std::lock_guard lock(mutex);
        Transport** link = &newest;
        while (*link != &transport) {
            link = &(*link)->older_;
        }
        *link = transport.older_;
    }

private:
    /// No other thread is in a call of MPI by now.
    static int close_all(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*unused*/) {
        while (newest != nullptr) {
            newest->free_communicator();
        }
        return MPI_SUCCESS;
    }

    static inline std::mutex mutex;
    static inline int key = MPI_KEYVAL_INVALID;
    static inline Transport* newest = nullptr;
};

Transport::Transport(MPI_Comm communicator, std::size_t most_message_bytes,
                     std::function<void()> last_calls)
    : last_calls_(std::move(last_calls)) {
    require_usable(communicator);
    check(MPI_Comm_rank(communicator, &rank_));
    check(MPI_Comm_size(communicator, &size_));
    requests_.reserve(2 * static_cast<std::size_t>(size_));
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
    OpenList::add(*this);
}

void Transport::close() noexcept {
    if (communicator_ == MPI_COMM_NULL) {
        return;
    }
    if (!may_call_mpi()) { // The other ranks would wait for this one for ever.
        std::fputs("weft: a Ranks was destroyed on a thread that may not call MPI; destroy it on "
                   "the thread that made it, or ask for MPI_THREAD_SERIALIZED\n",
                   stderr);
        std::terminate();
    }
    free_communicator();
}

void Transport::free_communicator() noexcept {
    OpenList::remove(*this);
    last_calls_();
    MPI_Comm_free(&communicator_);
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

void Transport::add_up(std::span<std::uint64_t> values) const {
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T,
                        MPI_SUM, communicator_));
}

void Transport::broadcast(std::span<std::byte> bytes, int from) const {
    check(MPI_Bcast(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, from, communicator_));
}

void Transport::gather_numbers(std::uint64_t mine, std::span<std::uint64_t> all) const {
    check(MPI_Allgather(&mine, 1, MPI_UINT64_T, all.data(), 1, MPI_UINT64_T, communicator_));
}

// Bruck's algorithm: each round doubles what a rank has. MPI's own takes a ring for large data, and
// cannot keep to the limit on messages.
void Transport::gather_bytes(std::span<std::byte> all, std::span<const std::uint64_t> ends) {
    const auto length_of = [&](int parts) { return ends[static_cast<std::size_t>(parts - 1)]; };
    for (int have = 1; have < size_;) {
        const int more = std::min(have, size_ - have);
        const auto room = all.first(length_of(have + more)).subspan(length_of(have));
        std::size_t done = 0;
        do {
            start_receiving(room, done, (rank_ + have) % size_);
            start_sending(all.first(length_of(more)), done, (rank_ + size_ - have) % size_);
            done += piece_bytes_;
        } while (finish_requests());
        have += more;
    }
}

// The non-blocking consensus of Hoefler, Siebert and Lumsdaine (2010). A synchronous send ends once
// it has been received, so when all ranks have reached the barrier, no number is on its way.
void Transport::announce(std::span<const std::uint64_t> out, std::span<std::uint64_t> in) {
    for (int to = 0; const std::uint64_t& number : out) {
        if (number != 0) {
            check(MPI_Issend(&number, 1, MPI_UINT64_T, to, announcement_tag, communicator_,
                             &requests_.emplace_back()));
        }
        ++to;
    }
    for (bool is_in_barrier = false;;) {
        int has_come = 0;
        MPI_Status status{};
        check(MPI_Iprobe(MPI_ANY_SOURCE, announcement_tag, communicator_, &has_come, &status));
        if (has_come != 0) {
            check(MPI_Recv(&in[static_cast<std::size_t>(status.MPI_SOURCE)], 1, MPI_UINT64_T,
                           status.MPI_SOURCE, announcement_tag, communicator_, MPI_STATUS_IGNORE));
        }
        int are_done = 0;
        check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &are_done,
                          MPI_STATUSES_IGNORE));
        if (are_done != 0) {
            requests_.clear();
            if (is_in_barrier) {
                return;
            }
            check(MPI_Ibarrier(communicator_, &requests_.emplace_back()));
            is_in_barrier = true;
        }
    }
}

// Round n moves the n-th piece of every message, so both ends of one are always in the same round.
void Transport::transfer(std::span<const Bytes> out, std::span<Bytes> in) {
    std::size_t done = 0;
    do {
        for (int step = 1; step < size_; ++step) {
            const int from = (rank_ + size_ - step) % size_;
            const int to = (rank_ + step) % size_;
            start_receiving(in[static_cast<std::size_t>(from)], done, from);
            start_sending(out[static_cast<std::size_t>(to)], done, to);
        }
        done += piece_bytes_;
    } while (finish_requests());
}

int Transport::piece_of(std::size_t size, std::size_t done) const {
    return static_cast<int>(std::min(size - std::min(size, done), piece_bytes_));
}

void Transport::start_receiving(std::span<std::byte> room, std::size_t done, int from) {
    if (const int count = piece_of(room.size(), done); count > 0) {
        check(MPI_Irecv(&room[done], count, MPI_BYTE, from, data_tag, communicator_,
                        &requests_.emplace_back()));
    }
}

void Transport::start_sending(std::span<const std::byte> message, std::size_t done, int to) {
    if (const int count = piece_of(message.size(), done); count > 0) {
        check(MPI_Isend(&message[done], count, MPI_BYTE, to, data_tag, communicator_,
                        &requests_.emplace_back()));
        bytes_sent_ += static_cast<std::uint64_t>(count);
    }
}

bool Transport::finish_requests() {
    if (requests_.empty()) {
        return false;
    }
    check(MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE));
    requests_.clear();
    return true;
}

} // namespace weft::detail

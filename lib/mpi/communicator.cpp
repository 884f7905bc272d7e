#include "mpi/communicator.hpp"

#include "io/manifest.hpp"
#include "world/guards.hpp"

#include <algorithm>
#include <exception>
#include <numeric>
#include <set>

namespace weft::detail {
namespace {

constexpr const char* has_left =
    "it has destroyed its Ranks or finalised MPI, perhaps because of an exception";
constexpr const char* same_calls = "; all must make the same collective calls, in the same order";

std::string on_rank(int rank) {
    return "weft: on rank " + std::to_string(rank) + ": ";
}

std::string out_of_step(std::string_view call) {
    return "weft: it is " + std::string(call) +
           ", while another rank has come to the end of its call to together" + same_calls;
}

std::span<const std::byte> bytes_in(std::string_view text) {
    return std::as_bytes(std::span(text));
}

/// Takes the first line off, and returns it.
std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

/// The lines of `text` that `other` lacks.
std::string lines_not_in(std::string_view text, std::string_view other) {
    std::set<std::string_view> known;
    while (!other.empty()) {
        known.insert(take_line(other));
    }
    std::string list;
    while (!text.empty()) {
        if (const std::string_view line = take_line(text); !known.contains(line)) {
            list.append(list.empty() ? "" : ", ").append(line);
        }
    }
    return list.empty() ? "nothing" : list;
}

std::string difference(std::string_view mine, std::string_view first) {
    const std::string my_call(take_line(mine));
    const std::string first_call(take_line(first));
    if (my_call != first_call) {
        return "it is " + my_call + ", while rank 0 is " + first_call + same_calls;
    }
    return "it is " + my_call + " with " + lines_not_in(mine, first) + " where rank 0 has " +
           lines_not_in(first, mine) + "; these must be the same on all ranks";
}

} // namespace

/// What a rank comes to a sync with.
struct Communicator::SyncRequest {
    static constexpr int in_a_call = std::numeric_limits<int>::max();

    int ending = in_a_call;     ///< The depth of the call whose end it has come to; 0 if it leaves.
    std::string_view text = {}; ///< Its purpose, or its error.
    std::optional<int> culprit = std::nullopt; ///< If it has an error: where that arose.
    bool is_remote = false;                    ///< Whether the text is that of a RankError.
    Votes votes = {};
};

/// What every rank learns there.
struct Communicator::SyncResult {
    int outermost; ///< Of the endings.
    int innermost;
    bool one_purpose;
    Votes votes;
    std::optional<mpi::RankError> error;
};

Communicator::Communicator(MPI_Comm communicator, std::size_t most_message_bytes)
    : transport_(communicator, most_message_bytes, [this] { depart(); }), sizes_out_(size()),
      sizes_in_(size()) {}

void Communicator::depart() noexcept {
    try {
        join_sync({.ending = 0});
    } catch (...) { // It says that a rank has left.
    }
}

void Communicator::require_all_here() const {
    if (departed_) {
        throw mpi::RankError(this, *departed_, on_rank(*departed_) + has_left);
    }
}

Communicator::SyncResult Communicator::join_sync(const SyncRequest& mine) {
    require_all_here();
    const std::int64_t ranks = transport_.size();
    const std::int64_t nobody = 2 * ranks;
    const auto purpose = static_cast<std::int64_t>(hash_bytes(bytes_in(mine.text)));
    std::array<std::int64_t, 8> least{mine.culprit ? rank() + (mine.is_remote ? ranks : 0) : nobody,
                                      mine.ending == 0 ? rank() : nobody,
                                      mine.ending,
                                      -mine.ending,
                                      purpose,
                                      ~purpose,
                                      mine.votes[0] ? 0 : 1,
                                      mine.votes[1] ? 0 : 1};
    transport_.minimise(least);
    const auto [witness, leaver, outermost, minus_innermost, lowest, highest, first_vote,
                second_vote] = least;
    if (leaver != nobody) {
        departed_ = static_cast<int>(leaver);
    }
    SyncResult result{static_cast<int>(outermost),
                      static_cast<int>(-minus_innermost),
                      lowest == ~highest,
                      {first_vote == 0, second_vote == 0},
                      std::nullopt};
    if (witness == nobody) {
        require_all_here();
        return result;
    }
    struct {
        int culprit;
        std::array<char, 4096> text; // Not on the heap: memory may be what has run out.
    } story{mine.culprit.value_or(0), {}};
    mine.text.copy(story.text.data(), story.text.size() - 1);
    transport_.broadcast({bytes_of(story), sizeof story}, static_cast<int>(witness % ranks));
    std::string text = story.text.data();
    if (witness < ranks) {
        text = on_rank(story.culprit) + text.substr(text.starts_with("weft: ") ? 6 : 0);
    }
    result.error = mpi::RankError(this, story.culprit, text);
    return result;
}

void Communicator::together(FunctionRef<void()> body) {
    if (const char* const obstacle = transport_.obstacle()) {
        throw Error(obstacle);
    }
    if (const CallbackContext* const callback = Threads().current().callback) {
        refuse("a collective call", *callback); // Or it would depend on where the closure ran.
    }
    require_all_here();
    const int depth = ++depth_;
    try {
        body();
    } catch (const std::exception& error) {
        const auto* const known = dynamic_cast<const mpi::RankError*>(&error);
        const bool is_remote = known != nullptr && known->comm_ == this;
        end_call({depth, error.what(), is_remote ? known->rank() : rank(), is_remote});
    } catch (...) {
        end_call({depth, "an exception that is no std::exception", rank()});
    }
    end_call({depth});
}

/// With an error, it is called in the handler for that, and always throws.
void Communicator::end_call(const SyncRequest& mine) {
    depth_ = mine.ending - 1;
    if (departed_ && mine.is_remote) {
        throw;
    }
    SyncResult result = join_sync(mine);
    while (result.outermost == mine.ending && result.innermost > mine.ending) {
        result = join_sync(mine);
    }
    if (!result.error) {
        if (result.outermost != mine.ending) {
            throw Error(out_of_step("ending a call"));
        }
        return;
    }
    if (mine.is_remote && mine.text == result.error->what()) {
        throw;
    }
    if (mine.culprit) {
        std::throw_with_nested(*result.error);
    }
    throw mpi::RankError(*result.error);
}

void Communicator::sync(std::string_view purpose) {
    static_cast<void>(vote(purpose, {}));
}

Communicator::Votes Communicator::vote(std::string_view purpose, Votes mine) {
    const SyncResult result = join_sync({.text = purpose, .votes = mine});
    if (result.error) {
        throw mpi::RankError(*result.error);
    }
    if (result.outermost != SyncRequest::in_a_call) {
        throw Error(out_of_step(take_line(purpose)));
    }
    if (!result.one_purpose) {
        explain_difference(purpose);
    }
    return result.votes;
}

/// Each rank compares its purpose with rank 0's, and fails if they differ.
void Communicator::explain_difference(std::string_view purpose) {
    const auto wait_for_errors = [&] {
        if (const SyncResult result = join_sync({}); result.error) {
            throw mpi::RankError(*result.error);
        }
    };
    std::size_t length = purpose.size();
    transport_.broadcast({bytes_of(length), sizeof length}, 0);
    std::string first = rank() == 0 ? std::string(purpose) : std::string(length, ' ');
    wait_for_errors();
    transport_.broadcast(std::as_writable_bytes(std::span(first)), 0);
    if (first == purpose) {
        wait_for_errors();
    }
    throw Error(difference(purpose, first));
}

// A rank that fails to prepare announces nothing, and tells of its failure at the next sync.
void Communicator::exchange_after_sync(FunctionRef<void()> prepare, const Messages& out,
                                       Messages& in) {
    std::ranges::fill(sizes_out_, 0);
    std::ranges::fill(sizes_in_, 0);
    FirstError error;
    error.attempt([&] {
        prepare();
        for (std::size_t to = 0; to < size(); ++to) {
            sizes_out_[to] = to != home() ? out[to].size() : 0;
        }
    });
    transport_.announce(sizes_out_, sizes_in_);
    error.rethrow();
    in.resize(size());
    for (std::size_t from = 0; from < size(); ++from) {
        if (sizes_in_[from] == 0) {
            in[from] = Bytes();
        }
        in[from].resize(sizes_in_[from]);
    }
    sync("ready to receive");
    transport_.transfer(out, in);
}

Messages Communicator::gather(std::string_view purpose, Bytes mine) {
    std::vector<std::uint64_t> ends(size());
    sync(purpose);
    transport_.gather_numbers(mine.size(), ends);
    std::ranges::rotate(ends, ends.begin() + rank());
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    mine.resize(ends.back());
    sync("ready to receive");
    transport_.gather_bytes(mine, ends);

    Messages all(size());
    for (std::size_t n = 0; n < size(); ++n) {
        all[(home() + n) % size()].assign(mine.data() + (n > 0 ? ends[n - 1] : 0),
                                          mine.data() + ends[n]);
    }
    return all;
}

} // namespace weft::detail

namespace weft::mpi {

Ranks::Ranks(MPI_Comm communicator, std::size_t most_message_bytes)
    : comm_(std::make_unique<detail::Communicator>(communicator, most_message_bytes)) {}

Ranks::~Ranks() = default;

int Ranks::rank() const noexcept {
    return comm_->rank();
}

int Ranks::size() const noexcept {
    return comm_->transport().size();
}

std::uint64_t Ranks::bytes_sent() const noexcept {
    return comm_->transport().bytes_sent();
}

void Ranks::together(const std::function<void()>& body) {
    comm_->together(body);
}

void Ranks::share(const std::string& type, const std::function<void(detail::Bytes&)>& write,
                  const std::function<void(std::span<const std::byte>)>& read) {
    comm_->together([&] {
        detail::Bytes mine;
        write(mine);
        for (const detail::Bytes& part :
             comm_->gather("gathering or reducing\nthe type " + type, std::move(mine))) {
            read(part);
        }
    });
}

} // namespace weft::mpi

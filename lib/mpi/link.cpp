#include "mpi/link.hpp"

#include "io/manifest.hpp"

#include <algorithm>
#include <exception>
#include <set>

namespace weft::detail {
namespace {

constexpr const char* has_left = "it has destroyed its Ranks, perhaps because of an exception";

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
        return "it is " + my_call + ", while rank 0 is " + first_call +
               "; all must make the same collective calls, in the same order";
    }
    return "it is " + my_call + " with " + lines_not_in(mine, first) + " where rank 0 has " +
           lines_not_in(first, mine) + "; these must be the same on all ranks";
}

} // namespace

Link::~Link() {
    if (!departed_ && transport_.obstacle() == nullptr) {
        try {
            attend(Errand::departure, {});
        } catch (...) { // It always throws, since a rank has left.
        }
    }
}

void Link::guard(FunctionRef<void()> body) {
    if (const char* const obstacle = transport_.obstacle()) {
        throw Error(obstacle);
    }
    if (departed_) {
        throw error_for(*departed_, has_left);
    }
    try {
        body();
    } catch (const mpi::RankError& error) {
        if (error.link_ == this) {
            throw; // All know.
        }
        attend(Errand::failure, error.what());
    } catch (const std::exception& error) {
        attend(Errand::failure, error.what());
    } catch (...) {
        attend(Errand::failure, "an exception that is no std::exception");
    }
}

bool Link::attend(Errand errand, std::string_view text) {
    if (departed_) {
        throw error_for(*departed_, has_left);
    }
    const int nobody = transport_.size();
    const auto purpose = static_cast<std::int64_t>(hash_bytes(bytes_in(text)));
    std::array<std::int64_t, 4> least{errand == Errand::failure ? rank() : nobody,
                                      errand == Errand::departure ? rank() : nobody, purpose,
                                      ~purpose};
    transport_.minimise(least);
    const auto failed = static_cast<int>(least[0]);
    if (least[1] != nobody) {
        departed_ = static_cast<int>(least[1]);
    }
    if (failed == nobody) {
        return departed_ ? throw error_for(*departed_, has_left) : least[2] == ~least[3];
    }
    std::array<char, 4096> message{}; // Not on the heap: memory may be what has run out.
    text.remove_prefix(text.starts_with("weft: ") ? 6 : 0);
    text.copy(message.data(), message.size() - 1);
    transport_.broadcast(std::as_writable_bytes(std::span(message)), failed);
    if (errand == Errand::failure) {
        std::throw_with_nested(error_for(failed, message.data()));
    }
    throw error_for(failed, message.data());
}

mpi::RankError Link::error_for(int rank, const char* what) const {
    return {this, rank, "weft: on rank " + std::to_string(rank) + ": " + what};
}

void Link::meet(std::string_view purpose) {
    if (!attend(Errand::call, purpose)) {
        explain_difference(purpose);
    }
}

/// Each rank compares its purpose with rank 0's, and fails if they differ.
void Link::explain_difference(std::string_view purpose) {
    std::size_t length = purpose.size();
    transport_.broadcast({bytes_of(length), sizeof length}, 0);
    std::string first = rank() == 0 ? std::string(purpose) : std::string(length, ' ');
    attend(Errand::call, {});
    transport_.broadcast(std::as_writable_bytes(std::span(first)), 0);
    if (first == purpose) {
        attend(Errand::call, {});
    }
    throw Error(difference(purpose, first));
}

Messages Link::exchange(std::string_view purpose, const Messages& out) {
    return exchange(purpose, std::vector<std::span<const std::byte>>(out.begin(), out.end()));
}

Messages Link::exchange(std::string_view purpose, std::span<const std::span<const std::byte>> out) {
    std::vector<std::uint64_t> sizes(size());
    for (std::size_t to = 0; to < size(); ++to) {
        sizes[to] = to != home() ? out[to].size() : 0;
    }
    meet(purpose);
    transport_.transpose(sizes);
    Messages in;
    for (const std::uint64_t bytes : sizes) {
        in.emplace_back(bytes);
    }
    meet("ready to receive");
    transport_.transfer(out, in);
    return in;
}

Messages Link::gather(std::string_view purpose, Bytes mine) {
    Messages all = exchange(purpose, std::vector<std::span<const std::byte>>(size(), mine));
    all[home()] = std::move(mine);
    return all;
}

} // namespace weft::detail

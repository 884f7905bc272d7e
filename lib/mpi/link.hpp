#pragma once

// Why nobody hangs. Whenever a rank has done something that can fail, its next contact with the
// others is a *meeting*: one small reduction, the same for every call, which says what each has
// come for. A rank that has failed, or is leaving, goes to a meeting too, and says that. So
// whichever meeting the others are waiting in, all learn of it there, and throw together.

#include "mpi/transport.hpp"
#include "support/function_ref.hpp"

#include <weft/mpi/ranks.hpp>

#include <string_view>

namespace weft::detail {

/// A message for each rank, or from each. Empty for none.
using Messages = std::vector<Bytes>;

/// The inside of Ranks.
class Link {
public:
    Link(MPI_Comm communicator, std::size_t most_message_bytes)
        : transport_(communicator, most_message_bytes) {}
    Link(const Link&) = delete;
    Link& operator=(const Link&) = delete;
    ~Link();

    static Link& of(const mpi::Ranks& ranks) { return *ranks.link_; }

    [[nodiscard]] const Transport& transport() const { return transport_; }
    [[nodiscard]] int rank() const { return transport_.rank(); }
    [[nodiscard]] std::size_t home() const { return static_cast<std::size_t>(rank()); }
    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(transport_.size()); }

    /// Calls `body`, and tells the others if it throws. The calls below are for such a body.
    void guard(FunctionRef<void()> body);

    /// Returns once every rank has come with the same `purpose`, and otherwise throws RankError.
    /// That is a phrase that follows "is", and then a line for each thing that the ranks must agree
    /// on.
    void meet(std::string_view purpose);

    // These meet first. This rank's message to itself is not sent, and comes back empty.
    [[nodiscard]] Messages exchange(std::string_view purpose, const Messages& out);
    [[nodiscard]] Messages exchange(std::string_view purpose,
                                    std::span<const std::span<const std::byte>> out);

    /// Sends the same to all, and returns each rank's, this one's included.
    [[nodiscard]] Messages gather(std::string_view purpose, Bytes mine);

private:
    enum class Errand { call, failure, departure };

    /// Returns whether all have come for one purpose. Throws RankError if any came for no call.
    bool attend(Errand errand, std::string_view text);
    [[noreturn]] void explain_difference(std::string_view purpose);
    [[nodiscard]] mpi::RankError error_for(int rank, const char* what) const;

    Transport transport_;
    std::optional<int> departed_; ///< Once a rank has left, there are no more meetings.
};

} // namespace weft::detail

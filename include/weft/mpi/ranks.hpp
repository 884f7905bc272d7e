#pragma once

#include <weft/detail/mpi/wire.hpp>
#include <weft/error.hpp>
#include <weft/query.hpp>
#include <weft/relation.hpp>

#include <mpi.h>

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weft {

namespace mpi {
class Ranks;
} // namespace mpi

namespace detail {
class Communicator;

/// What a caller needs to be up to date.
enum class Settling : bool { entities, links };
/// Within `together`: takes over what other ranks have done to the links that this one shares.
void settle_links(mpi::Ranks& ranks, Core& core, Settling what);
} // namespace detail

namespace mpi {

/// What every rank throws when one has failed. The message is the same on all of them. On a rank
/// that failed, its own exception is nested within: see `std::rethrow_if_nested`.
class WEFT_EXPORT RankError : public Error {
public:
    /// Where the error arose; the lowest, if on several.
    [[nodiscard]] int rank() const noexcept { return rank_; }

private:
    friend detail::Communicator;

    RankError(const detail::Communicator* link, int rank, const std::string& message)
        : Error(message), comm_(link), rank_(rank) {}

    const detail::Communicator* comm_;
    int rank_;
};

/// The processes of a communicator, and the only way in which Weft calls MPI. It works on a
/// duplicate, so its messages never meet the program's.
///
/// A **collective** call must be made by every rank, in the same order, on the thread that made
/// this object and outside any closure; elsewhere it throws Error at once. If it fails on one rank,
/// or the ranks make different calls, all throw RankError; they can then go on. That does not reach
/// a rank which waits in another Ranks, or in an MPI call of the program's.
class Ranks {
public:
    /// Collective. Longer messages than `most_message_bytes` go in pieces; the lowest limit of any
    /// rank holds. Throws Error unless MPI is initialised and lets this thread call it; and for a
    /// limit of 0, a null communicator or an intercommunicator.
    explicit Ranks(MPI_Comm communicator,
                   std::size_t most_message_bytes = (std::numeric_limits<int>::max)());

    Ranks(const Ranks&) = delete;
    Ranks& operator=(const Ranks&) = delete;

    /// Collective, unless `MPI_Finalize` has done the same first. It waits for the others. A rank
    /// that is still making calls on it gets a RankError, so an exception that unwinds past this
    /// object leaves nobody waiting. On a thread that may not call MPI, it ends the program.
    ~Ranks();

    /// This process's, from 0.
    [[nodiscard]] int rank() const noexcept;
    /// How many there are.
    [[nodiscard]] int size() const noexcept;

    /// The entities, letters and values that this rank has sent or passed on, in bytes.
    [[nodiscard]] std::uint64_t bytes_sent() const noexcept;

    /// Collective: calls `body`, which may make collective calls of its own. If it throws on any
    /// rank, every rank throws RankError.
    void together(const std::function<void()>& body);

    /// Collective: each rank's value, in the order of the ranks. A value holds no address. It
    /// is trivially copyable; or it has a default constructor, and members that Weft knows or a
    /// cereal `serialize` function.
    template <class T>
    [[nodiscard]] std::vector<T> gather(const T& value) {
        using Wire = detail::Wire<T>;
        std::vector<T> all;
        share(
            Wire::name(), [&](detail::Bytes& out) { Wire::put(value, out); },
            [&](std::span<const std::byte> in) { all.push_back(Wire::take(in)); });
        return all;
    }

    /// Collective: folds each rank's value with `combine`, in the order of the ranks, so all get
    /// the same bits.
    template <class T, class Combine>
    [[nodiscard]] T reduce(const T& value, const Combine& combine) {
        detail::check_reduce<T, T, Combine>();
        std::optional<T> total;
        together([&] {
            for (T part : gather(value)) {
                fold(total, std::move(part), combine);
            }
        });
        return std::move(*total);
    }

    /// Collective: as `Query::reduce`, over the entities of all ranks, in the order of the ranks.
    /// `start` counts once.
    template <detail::Threading How, class T, class Fn, class Combine>
    [[nodiscard]] T reduce(const BasicQuery<How>& query, T start, Fn fn, const Combine& combine) {
        if constexpr (detail::check_closure<Fn, How>()) {
            detail::check_reduce<T, detail::ResultOf<Fn>, Combine>();
        }
        std::optional<T> total = std::move(start);
        together([&] {
            detail::settle_links(*this, detail::QueryTerms::of(query).core(),
                                 detail::Settling::entities);
            const std::optional<T> mine =
                query.reduce(std::optional<T>{}, detail::converted<T, How>(fn),
                             [&](std::optional<T> sum, std::optional<T> part) {
                                 fold(sum, std::move(*part), combine);
                                 return sum;
                             });
            using Wire = detail::Wire<T>;
            share(
                Wire::name(),
                [&](detail::Bytes& out) {
                    if (mine) {
                        Wire::put(*mine, out);
                    }
                },
                [&](std::span<const std::byte> in) {
                    if (!in.empty()) {
                        fold(total, Wire::take(in), combine);
                    }
                });
        });
        return std::move(*total);
    }

    /// Collective: how many entities match, on all ranks.
    template <detail::Threading How>
    [[nodiscard]] std::size_t count(const BasicQuery<How>& query) {
        std::size_t total = 0;
        together([&] {
            detail::settle_links(*this, detail::QueryTerms::of(query).core(),
                                 detail::Settling::entities);
            total = reduce(query.count(), std::plus{});
        });
        return total;
    }

    /// Collective: how many links the relation has, on all ranks. One between ranks counts once.
    template <class T>
    [[nodiscard]] std::size_t count(const Relation<T>& relation) {
        std::size_t total = 0;
        together([&] {
            detail::settle_links(*this, detail::AnyRelation::core_of(relation),
                                 detail::Settling::links);
            total = reduce(relation.size(), std::plus{});
        });
        return total;
    }

private:
    friend detail::Communicator;

    template <class T, class Combine>
    static void fold(std::optional<T>& total, T part, const Combine& combine) {
        total =
            total ? static_cast<T>(combine(std::move(*total), std::move(part))) : std::move(part);
    }

    /// Calls `read` with what each rank's `write` wrote.
    void share(const std::string& type, const std::function<void(detail::Bytes&)>& write,
               const std::function<void(std::span<const std::byte>)>& read);

    std::unique_ptr<detail::Communicator> comm_;
};

} // namespace mpi
} // namespace weft

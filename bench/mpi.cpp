// Times migration and ghosts, beside a bare exchange of as many bytes.

#include "model.hpp"
#include "mpi_program.hpp"

#include <weft/bulk.hpp>
#include <weft/mpi.hpp>

#include <cstdio>
#include <stdexcept>

namespace bench {
namespace {

using Action = std::function<void()>;

class Ring {
public:
    /// In each call, every rank sends a tenth of its entities to the next.
    Ring(weft::mpi::Ranks& ranks, std::size_t entities, int rounds)
        : ranks_(&ranks), next_((ranks.rank() + 1) % ranks.size()), rounds_(rounds) {
        weft::spawn_n(world_, entities, [](std::size_t i) {
            return std::tuple{pos_of(i), vel_of(i), health_of(i)};
        });
        sent_ = world_.iterate([](const Health& h) { return doomed(h); }).size();
    }

    void run() {
        const auto migrate = [&] { weft::mpi::migrate(*ranks_, world_.query(), rank_for()); };
        const auto refresh = [&] {
            weft::mpi::refresh_ghosts<Pos>(*ranks_, world_.query(), rank_for());
        };
        const auto drop_ghosts = [&] { world_.remove(world_.query().with<weft::Ghost>().ids()); };
        const std::size_t before = ranks_->count(world_.query());
        report("migrated entity", migrate, [] {});
        report("new ghost", refresh, drop_ghosts);
        report("refreshed ghost", refresh, [] {});
        if (ranks_->count(world_.query()) != before ||
            world_.query().with<weft::Ghost>().count() != sent_) {
            throw std::logic_error("entities or ghosts were lost");
        }
    }

private:
    struct RankFor {
        int operator()(const Health& h) const { return doomed(h) ? next : home; }
        int home, next;
    };

    [[nodiscard]] RankFor rank_for() const { return {ranks_->rank(), next_}; }

    static double seconds_of(const Action& action) {
        MPI_Barrier(MPI_COMM_WORLD);
        const double start = MPI_Wtime();
        action();
        return MPI_Wtime() - start;
    }

    void report(const char* what, const Action& call, const Action& prepare) {
        call();
        const std::uint64_t before = ranks_->bytes_sent();
        call();
        std::vector<char> out(ranks_->bytes_sent() - before);
        std::vector<char> in(out.size());
        const int previous = (ranks_->rank() + ranks_->size() - 1) % ranks_->size();
        const auto bare = [&, count = static_cast<int>(out.size())] {
            MPI_Sendrecv(out.data(), count, MPI_BYTE, next_, 0, in.data(), count, MPI_BYTE,
                         previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        };
        std::vector<double> ours;
        std::vector<double> theirs;
        for (int round = 0; round < rounds_; ++round) {
            prepare();
            ours.push_back(seconds_of(call));
            theirs.push_back(seconds_of(bare));
        }
        std::ranges::sort(ours);
        std::ranges::sort(theirs);
        const auto count = static_cast<double>(sent_);
        if (ranks_->rank() == 0) {
            std::printf(
                "each %-16s %5.1f bytes %7.1f ns (%.1f to %.1f); a bare exchange %5.1f ns\n", what,
                static_cast<double>(out.size()) / count, ours[ours.size() / 2] * 1e9 / count,
                ours.front() * 1e9 / count, ours.back() * 1e9 / count,
                theirs[theirs.size() / 2] * 1e9 / count);
        }
    }

    weft::mpi::Ranks* ranks_;
    int next_;
    int rounds_;
    std::size_t sent_ = 0;
    weft::World world_ =
        weft::mpi::builder().with<Pos>("pos").with<Vel>("vel").with<Health>("health").build();
};

} // namespace
} // namespace bench

int main(int argc, char** argv) {
    int rounds = 21;
    std::size_t entities = 1'000'000;
    example::Program program("weft-bench-mpi",
                             "Times migration and ghosts, under mpirun. Each rank "
                             "sends a tenth of its entities to the next.");
    program.number("--rounds", rounds, "Timed rounds", 1, 10'000);
    program.number("--entities", entities, "On each rank", 1000, 100'000'000);
    return example::run_on_ranks(program, argc, argv, [&](weft::mpi::Ranks& ranks) {
        if (ranks.size() < 2) {
            throw std::runtime_error("it needs two ranks or more");
        }
        bench::Ring(ranks, entities, rounds).run();
    });
}

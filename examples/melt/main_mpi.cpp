#include "melt/run.hpp"
#include "mpi_program.hpp"

#include <weft/mpi.hpp>

namespace {

using melt::Position;
using melt::Vector;

/// The atoms in one rank's region of the box, and ghosts of those within the cutoff of it.
class Region final : public melt::Share {
public:
    explicit Region(weft::mpi::Ranks& ranks) : ranks_(&ranks) {}

    [[nodiscard]] weft::Builder builder() const override { return weft::mpi::builder(); }

    melt::Box divide(const melt::Box& whole) override {
        return regions_.emplace(whole, ranks_->size()).grid_box(ranks_->rank(), melt::cutoff);
    }

    [[nodiscard]] bool owns(const Vector& place) const override {
        return regions_->rank_of(place) == ranks_->rank();
    }

    void exchange_atoms(weft::World& world) override {
        weft::mpi::migrate(*ranks_, world.query(),
                           [&](const Position& p) { return regions_->rank_of(p.r); });
        weft::mpi::refresh_ghosts<Position>(*ranks_, world.query(), [&](const Position& p) {
            return regions_->ranks_near(p.r, melt::cutoff);
        });
    }

    Vector total(const Vector& mine) override {
        return ranks_->reduce(mine, [](const Vector& a, const Vector& b) {
            return Vector{a[0] + b[0], a[1] + b[1], a[2] + b[2]};
        });
    }

    void save(const weft::World& world, const std::string& path) override {
        weft::mpi::save(*ranks_, world, path);
    }

    void load(weft::World& world, const std::string& path) override {
        // On another number of ranks, atoms stay where they were read until the next exchange.
        weft::mpi::load(*ranks_, world, path, [&] { return ranks_->rank(); });
    }

private:
    weft::mpi::Ranks* ranks_;
    std::optional<weft::mpi::Decomposition<3, double>> regions_;
};

} // namespace

int main(int argc, char** argv) {
    example::Program program("weft-melt-mpi",
                             "weft-melt under mpirun. A checkpoint is a directory, and the hash is "
                             "of rank 0's atoms.");
    melt::Options options(program);
    return example::run_on_ranks(program, argc, argv, [&](weft::mpi::Ranks& ranks) {
        Region region(ranks);
        melt::run(region, options, ranks.rank() == 0 ? melt::Reports::yes : melt::Reports::no);
    });
}

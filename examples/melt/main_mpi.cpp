#include "melt/run.hpp"
#include "mpi_program.hpp"

#include <weft/mpi.hpp>

#include <cstdio>

namespace {

using melt::Position;
using melt::Vector;
using Regions = weft::mpi::Decomposition<3, double>;

/// The atoms in one rank's region of the box, and ghosts of those within the cutoff of it.
class Region final : public melt::Share {
public:
    /// It balances the regions every so many steps, or with 0 never.
    Region(weft::mpi::Ranks& ranks, std::size_t balance_every)
        : ranks_(&ranks), balance_every_(balance_every) {}

    /// The resource has the balanced regions, so that a checkpoint keeps them.
    [[nodiscard]] weft::Builder builder() const override {
        return weft::mpi::builder().resource<Regions>("regions");
    }

    melt::Box divide(const melt::Box& whole) override {
        regions_ = Regions(whole, ranks_->size());
        return regions_.grid_box(ranks_->rank(), melt::cutoff);
    }

    [[nodiscard]] bool owns(const Vector& place) const override {
        return regions_.rank_of(place) == ranks_->rank();
    }

    void exchange_atoms(weft::World& world) override {
        Regions& balanced = world.resource<Regions>();
        if (balance_every_ > 0 && melt::steps_taken(world) % balance_every_ == 0) {
            balanced =
                regions_.balanced(*ranks_, world.query(), [](const Position& p) { return p.r; });
        }
        if (balanced.size() == ranks_->size() && balanced != regions_) {
            regions_ = balanced;
            world.resource<melt::Neighbours>() = {regions_.grid_box(ranks_->rank(), melt::cutoff),
                                                  melt::cutoff};
        }
        weft::mpi::migrate(*ranks_, world.query(),
                           [&](const Position& p) { return regions_.rank_of(p.r); });
        weft::mpi::refresh_ghosts<Position>(*ranks_, world.query(), [&](const Position& p) {
            return regions_.ranks_near(p.r, melt::cutoff);
        });
        load_ = world.query().count();
    }

    /// Collective.
    void print_loads() const {
        std::string line;
        for (const std::size_t load : ranks_->gather(load_)) {
            line += (line.empty() ? "loads=" : ",") + std::to_string(load);
        }
        if (ranks_->rank() == 0) {
            std::puts(line.c_str());
        }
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
    std::size_t balance_every_;
    Regions regions_;
    std::size_t load_ = 0; ///< Its atoms, after the latest exchange.
};

} // namespace

int main(int argc, char** argv) {
    example::Program program("weft-melt-mpi",
                             "weft-melt under mpirun. A checkpoint is a directory, and the hash is "
                             "of rank 0's atoms.");
    melt::Options options(program);
    std::size_t balance_every = 0;
    program.number("--balance", balance_every,
                   "Steps between moves of the borders that even out the ranks' atoms; 0 for none");
    return example::run_on_ranks(program, argc, argv, [&](weft::mpi::Ranks& ranks) {
        Region region(ranks, balance_every);
        melt::run(region, options, ranks.rank() == 0 ? melt::Reports::yes : melt::Reports::no);
        if (program.was_given("--vacuum")) {
            region.print_loads();
        }
    });
}

// A forest fire, which is site percolation: each cell of a square lattice has a tree with some
// chance, and fire spreads from the left column to the four neighbours of each burning tree. On a
// large lattice it reaches the right column only above a density of 0.592746.

#include "program.hpp"
#include "state_hash.hpp"

#include <weft/field.hpp>
#include <weft/series.hpp>
#include <weft/sim/rng.hpp>
#include <weft/sweep.hpp>

#include <charconv>
#include <cstdio>
#include <numeric>
#include <optional>

namespace {

enum State : std::uint8_t { bare = 0, tree = 1, ash = 2, burning = 4 };
using Forest = weft::Field<2, State>;

struct Fire {
    std::uint32_t crosses;
    std::uint32_t burnt;
};

Fire burn(int size, double density, std::uint64_t seed) {
    Forest forest({size, size});
    forest.update([=](const Forest::Stencil& s) {
        const auto [x, y] = s.cell();
        const bool has_tree = weft::Rng(seed, std::uint64_t(x), std::uint64_t(y)).chance(density);
        return !has_tree ? bare : x == 0 ? burning : tree;
    });
    while (std::ranges::find(forest.values(), burning) != forest.values().end()) {
        forest.update([](const Forest::Stencil& s) {
            const bool is_lit = ((s(-1, 0) | s(1, 0) | s(0, -1) | s(0, 1)) & burning) != 0;
            const State now = s(0, 0);
            return now == burning ? ash : now == tree && is_lit ? burning : now;
        });
    }
    bool crosses = false;
    for (int y = 0; y < size; ++y) {
        crosses |= forest[{size - 1, y}] == ash;
    }
    return {crosses, std::uint32_t(std::ranges::count(forest.values(), ash))};
}

/// One number, or FIRST:LAST:STEP.
std::vector<double> read_densities(const std::string& text) {
    const auto refusal = [&] {
        return std::invalid_argument("--density: '" + text +
                                     "' is neither a number from 0 to 1, nor FIRST:LAST:STEP "
                                     "with FIRST at most LAST and a STEP of 0.000001 or more");
    };
    std::vector<double> parts;
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = std::min(text.find(':', begin), text.size());
        double& part = parts.emplace_back();
        const auto [stop, error] = std::from_chars(text.data() + begin, text.data() + end, part);
        const bool is_share = part >= 0 && part <= 1;
        if (error != std::errc{} || stop != text.data() + end || !is_share) {
            throw refusal();
        }
        begin = end + 1;
    }
    if (parts.size() == 1) {
        return parts;
    }
    if (parts.size() != 3 || parts[0] > parts[1] || parts[2] < 1e-6) {
        throw refusal();
    }
    std::vector<double> densities(std::size_t((parts[1] - parts[0]) / parts[2] + 1e-6) + 1);
    for (std::size_t i = 0; i < densities.size(); ++i) {
        densities[i] = std::round((parts[0] + double(i) * parts[2]) * 1e12) / 1e12;
    }
    return densities;
}

} // namespace

int main(int argc, char** argv) {
    int size = 64;
    std::string density = "0.592746";
    std::size_t runs = 2000;
    std::uint64_t seed = 1;
    std::string csv;
    example::Program program("weft-forest", "A forest fire, lit from the left column. Its crossing "
                                            "is the share of runs that reach the right one.");
    program.number("--size", size, "Cells along each side", 1, 20'000);
    program.text("--density", density, "The chance of a tree in a cell, or FIRST:LAST:STEP");
    program.number("--runs", runs, "Forests for each density", 1, 100'000'000);
    program.number("--seed", seed, "Seed for where the trees are");
    program.file("--csv", csv, "Write each density's crossing, and the share of cells that burn");

    return program.run(argc, argv, [&] {
        const std::vector<double> densities = read_densities(density);
        std::optional<weft::Series> series;
        if (!csv.empty()) {
            series = weft::Series(csv, {"point", "density", "crossing", "burnt"});
        }
        std::vector<std::uint64_t> seeds(runs);
        std::ranges::generate(seeds, weft::Rng(seed, 0, 0));
        const std::vector<Fire> fires = weft::sweep(
            densities, seeds, [&](double p, std::uint64_t own) { return burn(size, p, own); });

        example::StateHash hash;
        for (std::size_t i = 0; i < densities.size(); ++i) {
            double crossing = 0;
            double burnt = 0;
            for (const Fire& fire : std::span(fires).subspan(i * runs, runs)) {
                crossing += fire.crosses;
                burnt += fire.burnt;
                hash.add(fire);
            }
            crossing /= double(runs);
            burnt /= double(runs) * size * size;
            if (series) {
                series->add(i, densities[i], crossing, burnt);
            }
            const bool is_last = i + 1 == densities.size();
            std::printf("size=%d runs=%zu density=%g crossing=%.4f burnt=%.4f%s\n", size, runs,
                        densities[i], crossing, burnt,
                        is_last ? (" hash=" + hash.text()).c_str() : "");
        }
    });
}

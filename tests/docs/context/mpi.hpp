#pragma once

#include "common.hpp"

#include <weft/mpi.hpp>

struct Damage {
    float points;
};
struct Bond {
    float stiffness;
};
struct Mass {
    double kg;
};
using Hits = weft::Mailbox<Damage>;

double outbreak_size(std::uint64_t seed);

extern weft::mpi::Ranks ranks;
extern weft::mpi::Decomposition<2> regions;

#include "melt/run.hpp"

int main(int argc, char** argv) {
    example::Program program("weft-melt", "A Lennard-Jones crystal melts. Energies are per atom.");
    melt::Options options(program);
    options.inspect.offer_to(program);
    return program.run(argc, argv, [&] {
        melt::Share whole;
        melt::run(whole, options);
    });
}

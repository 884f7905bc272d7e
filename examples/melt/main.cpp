#include "melt/run.hpp"

int main(int argc, char** argv) {
    example::Program program("weft-melt", "A Lennard-Jones crystal melts. Energies are per atom.");
    melt::Options options(program);
    program.file("--trajectory", options.trajectory,
                 "Write the atoms now and then, as extended XYZ");
    program.number("--trajectory-every", options.trajectory_every, "Steps between its frames", 1);
    options.inspect.offer_to(program);
    return program.run(argc, argv, [&] {
        melt::Share whole;
        melt::run(whole, options);
    });
}

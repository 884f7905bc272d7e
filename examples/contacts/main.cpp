#include "contacts/run.hpp"

int main(int argc, char** argv) {
    example::Program program("weft-contacts",
                             "An epidemic on a random network, which starts with 100 cases.");
    contacts::Options options(program);
    options.inspect.offer_to(program);
    return program.run(argc, argv, [&] {
        contacts::Share everyone;
        contacts::run(everyone, options);
    });
}

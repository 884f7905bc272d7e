#define CATCH_CONFIG_RUNNER
#include "support/catch.hpp"

#include <oneapi/tbb/global_control.h>

int test::run_cases(int argc, char** argv) {
    // Lets an arena of eight have eight threads on two cores.
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 8);
    return Catch::Session().run(argc, argv);
}

// Random operations on a world and on a plain std::map, which must agree after every step.

#include "model/model.hpp"

namespace test {

TEST_CASE("random operations agree with a std::map") {
    const auto seed = GENERATE(range(0U, 24U));
    Model model(seed);
    for (int step = 0; step < 240; ++step) {
        const char* const operation = model.step();
        CAPTURE(seed, step, operation);
        const std::string disagreement = model.disagreement();
        CAPTURE(disagreement);
        REQUIRE(disagreement.empty());
    }
}

} // namespace test

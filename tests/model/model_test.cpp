// Random operations on a world and on a plain std::map, which must agree after every step. Each
// history is played twice, with and without toggled components, and those must agree too.

#include "model/model.hpp"

namespace test {

TEST_CASE("random operations agree with a std::map, whichever components are toggled") {
    const auto seed = GENERATE(range(0U, 24U));
    Model plain(seed, Toggled{});
    Model toggled(seed, Toggled(seed < 15 ? seed + 1 : 15));
    for (int step = 0; step < 300; ++step) {
        const char* const operation = plain.step();
        toggled.step();
        const std::string plain_fault = plain.disagreement();
        const std::string toggled_fault = toggled.disagreement();
        CAPTURE(seed, step, operation, plain_fault, toggled_fault);
        REQUIRE((plain_fault.empty() && toggled_fault.empty()));
        REQUIRE((plain.summary() == toggled.summary()));
    }
}

} // namespace test

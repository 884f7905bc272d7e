// Random operations on a world and on a plain std::map, which must agree after every step. Each
// history is played with and without toggled components, and those must agree too. It is played a
// third time with no fast paths, and must then give the same hash.

#include "model/model.hpp"
#include "support/fast_paths.hpp"

namespace test {

TEST_CASE("random operations agree with a std::map, whichever components are toggled") {
    const auto seed = GENERATE(range(0U, 24U));
    const Toggled some(seed < 15 ? seed + 1 : 15);
    Model plain = with(eager_bias, [&] { return Model(seed, Toggled{}); });
    Model toggled = with(eager_bias, [&] { return Model(seed, some); });
    Model slow = with(no_fast_paths, [&] { return Model(seed, seed % 2 == 0 ? Toggled{} : some); });
    for (int step = 0; step < 300; ++step) {
        const char* const operation = plain.step();
        toggled.step();
        slow.step();
        const std::string plain_fault = plain.disagreement();
        const std::string toggled_fault = toggled.disagreement();
        CAPTURE(seed, step, operation, plain_fault, toggled_fault);
        REQUIRE((plain_fault.empty() && toggled_fault.empty()));
        REQUIRE((plain.summary() == toggled.summary()));
        REQUIRE(slow.disagreement().empty());
        REQUIRE(slow.hash() == (seed % 2 == 0 ? plain : toggled).hash());
    }
}

} // namespace test

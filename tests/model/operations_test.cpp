#include "operations/operations.hpp"
#include "support/fast_paths.hpp"
#include "support/fixtures.hpp"
#include "support/folder.hpp"

namespace test {

TEST_CASE_METHOD(TemporaryFolder,
                 "a history of operations gives one result, however its work is cut") {
    const auto seed = GENERATE(range(0U, 6U));
    World alone = with(seed % 2 == 0 ? no_fast_paths : eager_bias,
                       [] { return operations::builder(1).build(); });
    World shaken = operations::builder(thread_count()).shake(seed).build();
    operations::Operand first(alone, path / "alone");
    operations::Operand second(shaken, path / "shaken");
    for (std::size_t step = 0; step < 150; ++step) {
        operations::play(first, seed, step, step + 1);
        operations::play(second, seed, step, step + 1);
        validate(shaken);
        CAPTURE(seed, step);
        REQUIRE(first.digest == second.digest);
        REQUIRE(weft::hash(alone) == weft::hash(shaken));
    }
}

} // namespace test

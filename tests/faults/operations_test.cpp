#include "faults/injection.hpp"
#include "operations/operations.hpp"
#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <new>

namespace test {

namespace {

using operations::Operation;

struct Outcome {
    bool was_reached = false;
    bool threw = false;
    bool is_unchanged = true;
    std::uint64_t hash = 0;
};

/// Plays an operation in a new world. One of its steps fails at its `n`-th fault point, and is then
/// tried again.
Outcome play_with_fault(const Operation& operation, std::size_t failing, long n,
                        const std::filesystem::path& file) {
    World world = operations::builder(1).build();
    operations::Operand operand(world, file);
    Outcome outcome;
    for (std::size_t i = 0; i < operation.steps.size(); ++i) {
        const std::uint64_t before = weft::hash(world);
        outcome.was_reached |= with_fault(
            i == failing ? n : std::numeric_limits<long>::max(), [] { throw std::bad_alloc(); },
            [&] {
                try {
                    operation.steps[i](operand);
                } catch (const std::bad_alloc&) {
                    outcome.threw = true;
                }
            });
        if (outcome.threw && i == failing) {
            validate(world);
            outcome.is_unchanged = weft::hash(world) == before;
            operation.steps[i](operand);
        }
    }
    validate(world);
    outcome.hash = weft::hash(world);
    return outcome;
}

} // namespace

TEST_CASE_METHOD(TemporaryFolder, "each step of each operation can fail at any point") {
    const std::filesystem::path file = path / "world";
    long failures = 0;
    for (const Operation& operation : operations::all()) {
        const std::uint64_t expected =
            play_with_fault(operation, operation.steps.size(), 0, file).hash;
        for (std::size_t step = 0; step < operation.steps.size(); ++step) {
            // The copying calls allocate hundreds of times. Their own tests fail each of those.
            for (long n = 0, reached = 1; reached != 0; n += 1 + n / 16) {
                const long allocations = live_allocations();
                const Outcome outcome = play_with_fault(operation, step, n, file);
                const long leaked = live_allocations() - allocations;
                reached = long{outcome.was_reached};
                failures += long{outcome.threw};
                CAPTURE(operation.name, step, n);
                REQUIRE(leaked == 0);
                if (operation.kind != Operation::Kind::not_atomic) {
                    REQUIRE(outcome.is_unchanged);
                    REQUIRE(outcome.hash == expected);
                }
            }
        }
    }
    CHECK(failures > 100);
}

} // namespace test

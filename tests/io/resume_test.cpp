#include "io/support.hpp"
#include "operations/operations.hpp"
#include "stress/resuming.hpp"

namespace test {

TEST_CASE_METHOD(Folder, "a random program resumes from any point") {
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
        const std::string fault = stress::check_resuming(seed, thread_count(), file);
        CAPTURE(seed, fault);
        CHECK(fault.empty());
    }
}

TEST_CASE_METHOD(Folder, "a history of operations resumes from any point") {
    constexpr std::size_t length = 60;
    for (std::size_t point = 0; point < length; ++point) {
        const std::uint64_t seed = point % 7;
        const std::filesystem::path kept = file.string() + ".kept";
        World world = operations::builder(thread_count()).build();
        operations::Operand operand(world, file);
        operations::play(operand, seed, 0, point);
        const weft::Snapshot saved = weft::snapshot(world);
        weft::save(world, kept);
        const auto finish = [&] {
            operand.find_sets_again();
            operand.digest = 0;
            operations::play(operand, seed, point, length);
            return std::pair(operand.digest, weft::hash(world));
        };

        const auto expected = finish();
        CAPTURE(seed, point);
        weft::restore(world, saved);
        CHECK(finish() == expected);
        weft::load(world, kept);
        CHECK(finish() == expected);
    }
}

TEST_CASE("a random program's fixed steps do not depend on the frames that they fall in") {
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        const std::string fault = stress::check_frame_cuts(seed, thread_count());
        CAPTURE(seed, fault);
        CHECK(fault.empty());
    }
}

} // namespace test

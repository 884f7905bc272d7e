#include "io/support.hpp"
#include "stress/resuming.hpp"

namespace test {

TEST_CASE_METHOD(Folder, "a random program resumes from any point") {
    for (std::uint64_t seed = 0; seed < 150; ++seed) {
        const std::string fault = stress::check_resuming(seed, thread_count(), file);
        CAPTURE(seed, fault);
        CHECK(fault.empty());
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

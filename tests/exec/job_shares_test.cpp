#include "exec/job_shares.hpp"
#include "support/fixtures.hpp"

namespace test {

using weft::detail::JobShares;

TEST_CASE("a thread starts on the share of its number, and goes through it in order") {
    JobShares shares(10, 3);
    JobShares::Cursor cursor = shares.join(4);
    for (const std::size_t job : {4U, 5U, 6U}) {
        CHECK(cursor.take() == job);
    }
    CHECK_FALSE(cursor.take());
    CHECK(shares.join(1).take() == 7U);
}

TEST_CASE("a thread that has no job left steals the back half of the largest share") {
    JobShares shares(16, 2);
    JobShares::Cursor thief = shares.join(0);
    JobShares::Cursor owner = shares.join(1);
    while (thief.take()) {
    }
    CHECK(thief.take_or_steal() == 12U);
    CHECK(thief.take() == 13U);
    CHECK(owner.take() == 8U);

    shares.cancel();
    CHECK_FALSE(owner.take_or_steal());
}

TEST_CASE("each job is taken once, also if some threads never come") {
    const std::size_t jobs = GENERATE(1U, 7U, 100'000U);
    JobShares shares(jobs, 8);
    std::vector<std::atomic<int>> takers(jobs);
    {
        std::vector<JoiningThread> threads;
        threads.reserve(4);
        for (std::size_t i = 0; i < 4; ++i) {
            threads.emplace_back([&, i] {
                JobShares::Cursor cursor = shares.join(i / 2);
                while (const std::optional<std::size_t> job = cursor.take_or_steal()) {
                    ++takers[*job];
                }
            });
        }
    }
    CHECK(std::ranges::all_of(takers, [](const std::atomic<int>& count) { return count == 1; }));
}

} // namespace test

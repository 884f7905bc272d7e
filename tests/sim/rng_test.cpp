#include "support/fixtures.hpp"

#include <weft/sim/rng.hpp>

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace test {

using weft::Rng;

TEST_CASE("the generator gives Random123's Philox4x64-10") {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 100; ++trial) {
        const std::array in{random(), random(), random(), random()};
        Rng rng(in[0], in[1], in[2], in[3]);
        for (std::uint64_t block = 0; block < 3; ++block) {
            const philox4x64_ctr_t expected =
                philox4x64_R(10, {{block, in[1], in[2], in[3]}}, {{in[0], 0}});
            REQUIRE(std::array{rng(), rng(), rng(), rng()} == std::to_array(expected.v));
        }
    }
}

TEST_CASE("draws keep their bits") {
    // Worked out in Python, from NumPy's Philox and the formulas.
    Rng rng(1, 2, 3);
    CHECK(rng.uniform() == 0x1.72278af8a7294p-3);
    CHECK(rng.integer(-1000, 1000) == -73);
    CHECK(rng.normal() == 0x1.3980876a935c5p+1);
}

TEST_CASE("integers cover their range evenly, however wide or awkward") {
    Rng rng(1, 0, 0);
    std::array<int, 7> counts{};
    int lowest_third = 0;
    int negative = 0;
    for (int i = 0; i < 70'000; ++i) {
        ++counts.at(static_cast<std::size_t>(rng.integer(std::int8_t{-3}, std::int8_t{3}) + 3));
        // A plain remainder would put half of these in the lowest third.
        lowest_third += rng.below(std::uint64_t{3} << 62) < std::uint64_t{1} << 62 ? 1 : 0;
        negative += rng.integer(INT64_MIN, INT64_MAX) < 0 ? 1 : 0;
    }
    CHECK(std::ranges::min(counts) > 9600);
    CHECK(std::ranges::max(counts) < 10'400);
    CHECK(std::abs(lowest_third - 23'333) < 500);
    CHECK(std::abs(negative - 35'000) < 550);
}

TEST_CASE("normal draws have the right mean, deviation and tails") {
    constexpr int count = 200'000;
    double sum = 0;
    double squares = 0;
    int beyond_three = 0;
    for (std::uint64_t key = 0; key < count; ++key) {
        const double x = (Rng(5, 6, key).normal(10, 2) - 10) / 2;
        sum += x;
        squares += x * x;
        beyond_three += std::abs(x) > 3 ? 1 : 0;
    }
    CHECK(std::abs(sum / count) < 0.01);
    CHECK(std::abs(squares / count - 1) < 0.013);
    CHECK(std::abs(beyond_three - 540) < 95);

    double worst = 0;
    for (int i = 1; i < 10'000; ++i) {
        const double x = std::pow(0.993, i);
        worst = std::max(worst, std::abs(weft::detail::portable_log(x) / std::log(x) - 1));
    }
    CHECK(worst < 1e-15);
}

TEST_CASE("a uniform draw stays below its upper end, and an empty range is refused") {
    Rng rng(1, 0, 0);
    for (int i = 0; i < 100; ++i) {
        REQUIRE(rng.uniform(1.0F, std::nextafter(1.0F, 2.0F)) == 1);
    }
    CHECK(rng.uniform(2, 2) == 2);
    CHECK(rng.uniform(1, 1.5) < 1.5);
    CHECK(rng.integer(-1, std::size_t{0}) <= 0);
    CHECK_FALSE(rng.chance(0));
    CHECK(rng.chance(1));
    check_error([&] { rng.below(0); }, {"below", "empty"});
    check_error([&] { rng.below(-1); }, {"below", "empty"});
    check_error([&] { rng.chance(std::nan("")); }, {"chance", "probability"});
    check_error([&] { rng.normal(0, -1); }, {"normal"});
    check_error([&] { rng.integer(1, 0); }, {"integer", "empty"});
    check_error([&] { rng.uniform(0.0, std::nan("")); }, {"uniform", "not finite"});
}

TEST_CASE("the generator serves the standard library") {
    static_assert(std::uniform_random_bit_generator<Rng>);
    Rng rng(1, 0, 0);
    std::vector<int> values = sequence(100);
    std::ranges::shuffle(values, rng);
    CHECK(values != sequence(100));
    CHECK(std::abs(std::binomial_distribution(10'000, 0.5)(rng) - 5000) < 250);
}

} // namespace test

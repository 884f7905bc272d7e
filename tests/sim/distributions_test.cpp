#include "sim/portable_math.hpp"
#include "support/fixtures.hpp"

#include <weft/sim/rng.hpp>

#include <bit>
#include <cmath>
#include <map>
#include <numbers>

namespace test {

namespace {

constexpr std::size_t draw_count = 20'000;

/// Kolmogorov's statistic for `draw`, which is below 2 in all but 0.07% of sound samples. `cdf` is
/// asked in ascending order. For counts, `step` is 1.
double deviation_from(const std::function<long double(long double)>& cdf,
                      const std::function<long double(weft::Rng&)>& draw, long double step = 0) {
    weft::Rng rng(20, 0, 0);
    std::map<long double, std::size_t> counts;
    for (std::size_t i = 0; i < draw_count; ++i) {
        ++counts[draw(rng)];
    }
    long double largest = 0;
    long double below = 0;
    for (const auto& [value, count] : counts) {
        largest = std::max(largest, std::abs(cdf(value - step) - below / draw_count));
        below += static_cast<long double>(count);
        largest = std::max(largest, std::abs(cdf(value) - below / draw_count));
    }
    return static_cast<double>(largest) * std::sqrt(double{draw_count});
}

long double normal_cdf(long double z) {
    return std::erfc(-z / std::numbers::sqrt2_v<long double>) / 2;
}

/// From the ratio of each probability to the one before, which is summed from far below the mean.
/// For a deviation above 10,000, the normal law is nearer to the exact one than any test can see.
std::function<long double(long double)>
count_cdf(long double mean, long double deviation,
          const std::function<long double(long double)>& ratio) {
    if (deviation > 1e4) {
        return [=](long double k) { return normal_cdf((k - mean + 0.5L) / deviation); };
    }
    const long double first = std::max(std::floor(mean - 10 * deviation - 20), 0.0L);
    std::vector<long double> sums{0};
    for (long double k = first, chance = 1; k < mean + 10 * deviation + 20; chance *= ratio(k++)) {
        sums.push_back(sums.back() + chance);
    }
    return [=](long double k) {
        const long double last = static_cast<long double>(sums.size() - 1);
        return sums[static_cast<std::size_t>(std::clamp(k - first + 1, 0.0L, last))] / sums.back();
    };
}

long double gamma_cdf(long double shape, long double x) {
    if (shape > 1e6) {
        return normal_cdf((x - shape) / std::sqrt(shape));
    }
    long double sum = 0;
    for (long double term = 1, n = shape; term > 1e-20L * sum; term *= x / ++n) {
        sum += term;
    }
    return x > 0 ? sum * std::exp(shape * std::log(x) - x) / std::tgamma(shape + 1) : 0;
}

} // namespace

TEST_CASE("the portable exponential and logarithm are within a few units of the last place") {
    for (int i = -1400; i <= 1400; ++i) {
        const double x = i * 0.50123;
        CHECK(std::abs(weft::detail::portable_exp(x) / std::exp(x) - 1) < 1e-15);
        const long double t = (i + 0.5) / 1500;
        CHECK(std::abs(weft::detail::log1p_minus_x(double(t)) / (std::log1p(t) - t) - 1) < 1e-14);
    }
    CHECK(weft::detail::portable_exp(-1e300) == 0);
    CHECK(std::isinf(weft::detail::portable_exp(710)));
}

TEST_CASE("continuous draws follow their laws") {
    for (const double rate : {1e-300, 0.3, 1e300}) {
        CHECK(deviation_from([=](long double x) { return -std::expm1(-rate * x); },
                             [=](weft::Rng& rng) { return rng.exponential(rate); }) < 2);
    }
    for (const double shape : {0.02, 0.5, 1.0, 1.5, 30.0, 1000.0, 1e12, 1e24}) {
        CAPTURE(shape);
        CHECK(deviation_from([=](long double x) { return gamma_cdf(shape, x / 4); },
                             [=](weft::Rng& rng) { return rng.gamma(shape, 4); }) < 2);
    }
    for (const double sigma : {1e-9, 1.0, 100.0}) {
        CHECK(deviation_from([=](long double x) { return normal_cdf((std::log(x) + 3) / sigma); },
                             [=](weft::Rng& rng) { return rng.lognormal(-3, sigma); }) < 2);
    }
    CHECK(deviation_from([](long double x) { return gamma_cdf(2.1L, x); },
                         [](weft::Rng& rng) { return rng.gamma(2); }) > 2);
}

TEST_CASE("Poisson draws follow their law") {
    for (const double mean : {1e-300, 0.01, 1.0, 9.99, 10.0, 17.5, 1e3, 1e7, 1e12, 1e19}) {
        CAPTURE(mean);
        const auto cdf = count_cdf(mean, std::sqrt(mean), [=](auto k) { return mean / (k + 1); });
        CHECK(deviation_from(
                  cdf, [=](weft::Rng& rng) { return rng.poisson(mean); }, 1) < 2);
    }
    weft::Rng rng(1, 2, 3);
    std::uint64_t odd = 0;
    for (int i = 0; i < 1000; ++i) {
        odd += rng.poisson(1e19) % 2; // A double has no such last bit.
    }
    CHECK((odd > 400 && odd < 600));
}

TEST_CASE("binomial draws follow their law") {
    for (const std::uint64_t n : {1ULL, 7ULL, 20ULL, 45ULL, 1000ULL, 1ULL << 30, ~0ULL}) {
        for (const double p : {1e-300, 1e-19, 1e-8, 0.01, 0.3, 0.5, 0.75, 1 - 1e-9}) {
            CAPTURE(n, p);
            const auto trials = static_cast<long double>(n);
            const auto cdf = count_cdf(trials * p, std::sqrt(trials * p * (1 - p)), [=](auto k) {
                return (trials - k) / (k + 1) * p / (1 - p);
            });
            CHECK(deviation_from(
                      cdf, [=](weft::Rng& rng) { return rng.binomial(n, p); }, 1) < 2);
        }
    }
}

TEST_CASE("choice follows its weights, and shuffle gives each order alike") {
    for (const double unit : {5e-324, 1.0, 5e307}) {
        const auto cdf = [](long double k) { return k < 1 ? 0 : k < 3 ? 0.25L : 1; };
        const auto draw = [=](weft::Rng& rng) { return rng.choice({0, unit, 0, 3 * unit, 0}); };
        CHECK(deviation_from(cdf, draw, 1) < 2);
    }
    const auto rank_of_shuffle = [](weft::Rng& rng) {
        std::array order{0, 1, 2, 3};
        rng.shuffle(order);
        int rank = 0;
        while (std::ranges::prev_permutation(order).found) {
            ++rank;
        }
        return rank;
    };
    CHECK(deviation_from([](long double k) { return (k + 1) / 24; }, rank_of_shuffle, 1) < 2);
}

TEST_CASE("draws take the ends of their ranges, and refuse what lies beyond") {
    weft::Rng rng(1, 2, 3);
    CHECK(rng.poisson(0) + rng.binomial(0U, 0.5) + rng.binomial(9U, 0) == 0);
    CHECK(rng.binomial(9, 1) == 9);
    CHECK(rng.lognormal(0, 0) == 1);
    CHECK(rng.gamma(1e-300) == 0);
    CHECK(rng.choice(std::vector{0, 0, 2}) == 2);
    rng.shuffle(std::vector<int>());
    for (const double bad : {-1.0, double(NAN), double(INFINITY)}) {
        check_error([&] { rng.exponential(bad); }, {"exponential", "rate"});
        check_error([&] { rng.gamma(bad); }, {"shape"});
        check_error([&] { rng.gamma(1, bad); }, {"scale"});
        check_error([&] { rng.lognormal(0, bad); }, {"sigma"});
        check_error([&] { rng.poisson(bad); }, {"mean"});
        check_error([&] { rng.binomial(3, bad); }, {"probability"});
        check_error([&] { rng.choice({1, bad}); }, {"weights"});
    }
    check_error([&] { rng.exponential(0); }, {"not 0"});
    check_error([&] { rng.lognormal(NAN); }, {"mu"});
    check_error([&] { rng.binomial(-3, 0.5); }, {"trials", "-3"});
    check_error([&] { rng.choice(std::vector<float>()); }, {"sum"});
}

TEST_CASE("the draws' bits are those that have been recorded") {
    std::uint64_t hash = 0;
    for (std::uint64_t i = 1; i <= 300; ++i) {
        weft::Rng rng(7, 0, i);
        const double size = static_cast<double>(i * i) / 1000;
        for (const double x : {rng.exponential(size), rng.gamma(size), rng.lognormal(0, size)}) {
            hash = std::rotl(hash, 7) * 3 + std::bit_cast<std::uint64_t>(x);
        }
        for (const std::uint64_t n :
             {rng.poisson(size), rng.binomial(i, 0.3), std::uint64_t{rng.choice({1, size, 2})}}) {
            hash = std::rotl(hash, 7) * 3 + n;
        }
    }
    CHECK(hash == 0x47a7'e296'652a'2c0f);
}

} // namespace test

// Large Poisson and binomial counts come from Hormann's transformed rejection (PTRS and BTRS,
// 1993), with his constants. A candidate is kept as its distance from the mean, and its probability
// is taken in Loader's saddle-point form (2000), so that neither loses precision when the mean is
// huge.

#include "sim/portable_math.hpp"

#include <weft/detail/types/outline_of.hpp>
#include <weft/error.hpp>

#include <charconv>
#include <cmath>
#include <numbers>
#include <string>

namespace weft {

namespace {

using detail::log1p_minus_x;
using detail::portable_exp;
using detail::portable_log;

/// Below this mean, a count is drawn by inversion.
constexpr double least_mean_for_rejection = 10;

void require(bool is_valid, const char* draw, const char* need, double given) {
    if (!is_valid) {
        detail::throw_bad_parameter(draw, need, given);
    }
}

bool is_positive(double x) {
    return x > 0 && std::isfinite(x);
}

/// The logarithm of a uniform number above 0.
double log_uniform(Rng& rng) {
    return portable_log(1 - rng.uniform());
}

/// The logarithm of the Poisson probability of `count`, which is `excess` above the mean.
double log_poisson(double count, double excess, double mean) {
    if (count < 16) {
        double factorial = 1;
        for (int factor = 2; factor <= count; ++factor) {
            factorial *= factor;
        }
        return count * portable_log(mean) - mean - portable_log(factorial);
    }
    const double r = 1 / (count * count);
    const double stirling_error =
        (1.0 / 12 - (1.0 / 360 - (1.0 / 1260 - r / 1680) * r) * r) / count;
    return count * log1p_minus_x(-excess / count) - stirling_error -
           portable_log(2 * std::numbers::pi * count) / 2;
}

/// For a small mean. `ratio(k)` is the probability of k + 1 over that of k.
template <class Ratio>
std::uint64_t draw_by_inversion(Rng& rng, double chance_of_none, Ratio ratio) {
    for (;;) { // It starts again if the rounded probabilities add up to less than the draw.
        double rest = rng.uniform();
        double chance = chance_of_none;
        for (std::uint64_t count = 0; chance > 0; ++count) {
            if (rest < chance) {
                return count;
            }
            rest -= chance;
            chance *= ratio(static_cast<double>(count));
        }
    }
}

/// The curve above a distribution from which candidates are drawn.
struct Hat {
    double a, b;
    double shift;      ///< Of its centre from the mean.
    double sure_below; ///< In the middle, a height below this is accepted unseen.
    double log_scale;
};

/// `log_chance(count, excess)` is as `log_poisson`. The result is at most `most`.
template <class LogChance>
std::uint64_t draw_by_rejection(Rng& rng, double mean, double most, const Hat& hat,
                                LogChance log_chance) {
    const double whole = std::floor(mean);
    const double fraction = mean - whole;
    // No double can tell the probability beyond this from 0.
    const double most_offset = std::min(most - whole, 50 * std::sqrt(mean) + 500);
    const double least_offset = -std::min(whole, 50 * std::sqrt(mean));
    for (;;) {
        const double u = rng.uniform() - 0.5;
        const double height = 1 - rng.uniform();
        const double edge = 0.5 - std::abs(u);
        if (edge == 0) {
            continue;
        }
        const double offset = std::floor((2 * hat.a / edge + hat.b) * u + fraction + hat.shift);
        if (offset < least_offset || offset > most_offset) {
            continue;
        }
        if ((edge >= 0.07 && height <= hat.sure_below) ||
            portable_log(height / (hat.a / (edge * edge) + hat.b)) + hat.log_scale <=
                log_chance(whole + offset, offset - fraction)) {
            return static_cast<std::uint64_t>(whole) +
                   static_cast<std::uint64_t>(static_cast<std::int64_t>(offset));
        }
    }
}

/// For a `p` of at most a half.
std::uint64_t draw_binomial(Rng& rng, double n, double p) {
    const double mean = n * p;
    if (mean < least_mean_for_rejection) {
        const double odds = p / (1 - p);
        return draw_by_inversion(rng, portable_exp(n * (log1p_minus_x(-p) - p)),
                                 [=](double k) { return odds * (n - k) / (k + 1); });
    }
    // But for a constant, it is that of two Poisson counts: the successes, and the failures.
    const auto log_chance = [=](double count, double excess) {
        return log_poisson(count, excess, mean) + log_poisson(n - count, -excess, n - mean);
    };
    const double deviation = std::sqrt(mean * (1 - p));
    const double b = 1.15 + 2.53 * deviation;
    const double mode = std::floor(mean + p);
    const Hat hat{-0.0873 + 0.0248 * b + 0.01 * p, b, 0.5, 0.92 - 4.2 / b,
                  portable_log((2.83 + 5.1 / b) * deviation) + log_chance(mode, mode - mean)};
    return draw_by_rejection(rng, mean, n, hat, log_chance);
}

/// Marsaglia and Tsang's method (2000), for a shape of 1 or more.
double draw_gamma(Rng& rng, double shape) {
    const double d = shape - 1.0 / 3;
    const double c = 1 / (3 * std::sqrt(d));
    for (;;) {
        const double x = rng.normal();
        const double t = c * x;
        if (t <= -1) {
            continue;
        }
        const double u = 1 - rng.uniform();
        if (u < 1 - 0.0331 * (x * x) * (x * x) ||
            portable_log(u) < x * x / 2 + d * (3 * log1p_minus_x(t) - (3 + t) * (t * t))) {
            return d +
                   d * (t * (3 + t * (3 + t))); // d (1 + t)^3, which would round a small t away.
        }
    }
}

} // namespace

void detail::throw_empty_range(const char* draw) {
    throw Error(std::string("weft: Rng::") + draw +
                " was given a range that is empty or not finite");
}

void detail::throw_bad_parameter(const char* draw, const char* need, double given) {
    std::array<char, 32> text{};
    std::to_chars(text.data(), &text.back(), given);
    throw Error(std::string("weft: Rng::") + draw + " needs " + need + ", not " + text.data());
}

// Marsaglia's polar method, which needs no sine.
double Rng::normal(double mean, double deviation) {
    require(std::isfinite(mean), "normal", "a finite mean", mean);
    require(deviation >= 0 && std::isfinite(deviation), "normal", "a finite deviation of 0 or more",
            deviation);
    for (;;) {
        const double x = 2 * uniform() - 1;
        const double y = 2 * uniform() - 1;
        if (const double square = x * x + y * y; square > 0 && square < 1) {
            return mean + deviation * (x * std::sqrt(-2 * portable_log(square) / square));
        }
    }
}

double Rng::exponential(double rate) {
    require(is_positive(rate), "exponential", "a finite rate above 0", rate);
    return std::abs(log_uniform(*this)) / rate;
}

double Rng::gamma(double shape, double scale) {
    require(is_positive(shape), "gamma", "a finite shape above 0", shape);
    require(is_positive(scale), "gamma", "a finite scale above 0", scale);
    const double value = std::max(draw_gamma(*this, shape < 1 ? shape + 1 : shape), 0.0);
    return (shape < 1 ? value * portable_exp(log_uniform(*this) / shape) : value) * scale;
}

double Rng::lognormal(double mu, double sigma) {
    require(std::isfinite(mu), "lognormal", "a finite mu", mu);
    require(sigma >= 0 && std::isfinite(sigma), "lognormal", "a finite sigma of 0 or more", sigma);
    return portable_exp(normal(mu, sigma));
}

std::uint64_t Rng::poisson(double mean) {
    require(mean >= 0 && mean <= 1e19, "poisson", "a mean from 0 to 1e19", mean);
    if (mean < least_mean_for_rejection) {
        return draw_by_inversion(*this, portable_exp(-mean),
                                 [=](double k) { return mean / (k + 1); });
    }
    const double b = 0.931 + 2.53 * std::sqrt(mean);
    const Hat hat{-0.059 + 0.02483 * b, b, 0.43, 0.9277 - 3.6224 / (b - 2),
                  portable_log(1.1239 + 1.1328 / (b - 3.4))};
    return draw_by_rejection(*this, mean, std::numeric_limits<double>::infinity(), hat,
                             [=](double k, double excess) { return log_poisson(k, excess, mean); });
}

std::uint64_t Rng::count_successes(std::uint64_t trials, double p) {
    require(p >= 0 && p <= 1, "binomial", "a probability from 0 to 1", p);
    const auto n = static_cast<double>(trials);
    return p <= 0.5 ? draw_binomial(*this, n, p) : trials - draw_binomial(*this, n, 1 - p);
}

} // namespace weft

void weft::detail::OwnOutline<weft::Rng>::add(Outline& out) {
    add_described<Rng>(out, members("counter", &Rng::counter_, "seed", &Rng::seed_, "block",
                                    &Rng::block_, "used", &Rng::used_));
    out.check = [](std::byte* erased) {
        if (const Rng& rng = *typed<Rng>(erased); rng.used_ > rng.block_.size()) {
            throw Error("a stored Rng is past the end of its block");
        }
    };
}

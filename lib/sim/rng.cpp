#include <weft/error.hpp>
#include <weft/sim/rng.hpp>

#include <cmath>
#include <numbers>
#include <string>

namespace weft {

double detail::portable_log(double x) {
    int exponent = 0;
    double mantissa = std::frexp(x, &exponent);
    if (mantissa < std::numbers::sqrt2 / 2) {
        mantissa *= 2;
        --exponent;
    }
    // log m = 2 atanh z. Here |z| < 0.172, so eleven terms of that series reach the last bit.
    const double z = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int power = 21; power > 0; power -= 2) {
        sum = sum * (z * z) + 1.0 / power;
    }
    return 2 * z * sum + exponent * std::numbers::ln2;
}

void detail::throw_empty_range(const char* draw) {
    throw Error(std::string("weft: Rng::") + draw +
                " was given a range that is empty or not finite");
}

// Marsaglia's polar method, which needs no sine.
double Rng::normal(double mean, double deviation) {
    for (;;) {
        const double x = 2 * uniform() - 1;
        const double y = 2 * uniform() - 1;
        if (const double square = x * x + y * y; square > 0 && square < 1) {
            return mean + deviation * (x * std::sqrt(-2 * detail::portable_log(square) / square));
        }
    }
}

} // namespace weft

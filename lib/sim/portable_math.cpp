#include "sim/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace weft::detail {

double portable_log(double x) {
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

double portable_exp(double x) {
    x = std::clamp(x, -800.0, 800.0); // Beyond those, the result is 0 or infinite anyway.
    // e^x = 2^k e^r. The first part of log 2 has so few bits that k times it is exact.
    constexpr double ln2_high = 0x1.62e42fee00000p-1;
    constexpr double ln2_low = 0x1.a39ef35793c76p-33;
    const double k = std::floor(x / std::numbers::ln2 + 0.5);
    const double r = (x - k * ln2_high) - k * ln2_low;
    double sum = 1;
    for (int power = 14; power > 0; --power) {
        sum = 1 + sum * r / power;
    }
    return std::ldexp(sum, static_cast<int>(k));
}

double log1p_minus_x(double x) {
    if (std::abs(x) >= 0.25) {
        return portable_log(1 + x) - x;
    }
    // log(1 + x) = 2 atanh z, whose first term, less x, is -x z.
    const double z = x / (2 + x);
    double sum = 0;
    for (int power = 21; power > 1; power -= 2) {
        sum = sum * (z * z) + 1.0 / power;
    }
    return 2 * z * (z * z) * sum - x * z;
}

} // namespace weft::detail

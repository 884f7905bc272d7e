#pragma once

// A length that is cut into equal parts: the cells of a Field, or the regions of a Decomposition.

#include <cmath>

namespace weft::detail {

struct EqualParts {
    /// Where part `n` begins, as a `Real`. It multiplies before it divides, so an edge that is a
    /// representable number comes out exactly.
    template <class Real = double>
    [[nodiscard]] double edge(double n) const {
        return n == count ? high : static_cast<Real>(low + (high - low) * n / count);
    }

    /// The number of the part from whose `edge` on the place lies. It may be outside 0 to `count`.
    template <class Real = double>
    [[nodiscard]] double part_of(double place) const {
        const double n = std::floor((place - low) * count / (high - low));
        return place < edge<Real>(n) ? n - 1 : place >= edge<Real>(n + 1) ? n + 1 : n;
    }

    double low;
    double high;
    double count;
};

} // namespace weft::detail

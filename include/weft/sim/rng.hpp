#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/parameter.hpp>
#include <weft/detail/types/outline.hpp>
#include <weft/entity.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <type_traits>

namespace weft {

namespace detail {

using PhiloxBlock = std::array<std::uint64_t, 4>;

/// Philox4x64-10, by Salmon, Moraes, Dror and Shaw (2011).
constexpr PhiloxBlock philox(PhiloxBlock x, std::array<std::uint64_t, 2> key) {
    for (int round = 0; round < 10; ++round) {
        const WideProduct a = multiply_wide(x[0], 0xd2e7'470e'e14c'6c93);
        const WideProduct b = multiply_wide(x[2], 0xca5a'8263'9512'1157);
        x = {b.high ^ x[1] ^ key[0], b.low, a.high ^ x[3] ^ key[1], a.low};
        key = {key[0] + 0x9e37'79b9'7f4a'7c15, key[1] + 0xbb67'ae85'84ca'a73b};
    }
    return x;
}

/// From arithmetic alone, since `std::log` differs in its last bit between C libraries.
double portable_log(double x);

[[noreturn]] void throw_empty_range(const char* draw);
[[noreturn]] void throw_bad_parameter(const char* draw, const char* need, double given);

} // namespace detail

/// Random numbers that are the same on any thread count. Take one as a parameter of any closure.
/// Its draws then follow from the world's seed, the step, that step's tick, and the entity, by its
/// GlobalId if it has one. A pass outside a schedule draws anew each time.
///
/// Its own draws give the same bits with any compiler and library. It also serves the distributions
/// of `<random>`, whose results differ between standard libraries.
class Rng {
public:
    using result_type = std::uint64_t; ///< As `<random>` asks.

    /// For draws outside a closure, as in setting a world up. Generators that differ in any
    /// argument are independent, and two that agree in all give the same numbers.
    constexpr Rng(std::uint64_t seed, std::uint64_t tick, std::uint64_t key,
                  std::uint64_t stream = 0)
        : counter_{0, tick, key, stream}, seed_(seed) {}
    /// For an entity, take `weft::Rng` as a parameter of the closure.
    Rng(std::uint64_t seed, std::uint64_t tick, Entity key, std::uint64_t stream = 0) = delete;

    /// A floating-point argument would be truncated, so near values would give the same numbers.
    template <class Seed, class Tick, class Key, class Stream = std::uint64_t>
        requires(std::is_floating_point_v<Seed> || std::is_floating_point_v<Tick> ||
                 std::is_floating_point_v<Key> || std::is_floating_point_v<Stream>)
    Rng(Seed seed, Tick tick, Key key, Stream stream = 0) = delete;

    /// The least that `operator()` gives.
    static constexpr result_type(min)() { return 0; }
    /// The most.
    static constexpr result_type(max)() { return (std::numeric_limits<result_type>::max)(); }

    /// 64 random bits.
    constexpr result_type operator()() {
        if (used_ == block_.size()) {
            block_ = detail::philox(counter_, {seed_, 0});
            ++counter_[0];
            used_ = 0;
        }
        return block_[used_++];
    }

    /// From 0 up to, but not including, 1.
    constexpr double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

    /// From `low` up to, but not including, `high`; or `low` if they are equal.
    /// Throws Error if `high` is lower, or the distance is not finite.
    template <std::floating_point T>
    constexpr T uniform(T low, T high) {
        if (!(low <= high && high - low <= (std::numeric_limits<T>::max)())) {
            detail::throw_empty_range("uniform");
        }
        const auto value = static_cast<T>(low + (high - low) * uniform());
        return value < high ? value : low;
    }

    /// A double from `low` up to `high`, for ends that are integers or differ in type.
    constexpr double uniform(double low, double high) { return uniform<double>(low, high); }

    /// From 0 to `count` - 1, each equally likely. Throws Error if `count` is below 1.
    constexpr std::uint64_t below(std::uint64_t count) {
        if (count == 0) {
            detail::throw_empty_range("below");
        }
        // Lemire's method: the high word of a product, unless the low word shows a bias.
        detail::WideProduct product = detail::multiply_wide((*this)(), count);
        while (product.low < count && product.low < (0 - count) % count) {
            product = detail::multiply_wide((*this)(), count);
        }
        return product.high;
    }

    /// \copydoc below
    template <std::signed_integral Count>
    constexpr std::uint64_t below(Count count) {
        return below(count > 0 ? static_cast<std::uint64_t>(count) : 0);
    }

    /// A floating-point count would be truncated.
    template <std::floating_point Count>
    std::uint64_t below(Count count) = delete;

    /// From `low` to `high`, both included. Throws Error if `high` is lower.
    template <std::integral Low, std::integral High = Low>
    constexpr auto integer(Low from, High to) {
        // With a signed end, the result is signed.
        using T = std::conditional_t<std::is_signed_v<Low> == std::is_signed_v<High>,
                                     std::common_type_t<Low, High>, std::int64_t>;
        const auto low = static_cast<T>(from);
        const auto high = static_cast<T>(to);
        if (high < low) {
            detail::throw_empty_range("integer");
        }
        const auto first = static_cast<std::uint64_t>(low); // NOLINT(bugprone-signed-char-misuse)
        const std::uint64_t count = static_cast<std::uint64_t>(high) - first + 1;
        return static_cast<T>(first + (count != 0 ? below(count) : (*this)()));
    }

    /// True with this probability. Throws Error unless that is from 0 to 1.
    constexpr bool chance(double probability) {
        if (const bool is_valid = probability >= 0 && probability <= 1; !is_valid) {
            detail::throw_bad_parameter("chance", "a probability from 0 to 1", probability);
        }
        return uniform() < probability;
    }

    /// From a normal distribution. Throws Error unless both are finite, and `deviation` is 0 or
    /// more.
    double normal(double mean = 0, double deviation = 1);

    /// The wait for an event that happens at this rate. Throws Error unless that is finite and
    /// above 0.
    double exponential(double rate = 1);

    /// From a gamma distribution, whose mean is `shape * scale`. Throws Error unless both are
    /// finite and above 0.
    double gamma(double shape, double scale = 1);

    /// A number whose logarithm is `normal(mu, sigma)`. Throws Error unless both are finite, and
    /// `sigma` is 0 or more.
    double lognormal(double mu = 0, double sigma = 1);

    /// From a Poisson distribution, at a bounded expected cost. Throws Error unless the mean is
    /// from 0 to 1e19.
    std::uint64_t poisson(double mean);

    /// How many of `n` trials succeed, at a bounded expected cost. Throws Error if `n` is negative,
    /// or `p` is not from 0 to 1.
    template <std::integral Count>
    Count binomial(Count n, double p) {
        if (n < Count{1} && n != Count{0}) {
            detail::throw_bad_parameter("binomial", "0 or more trials", static_cast<double>(n));
        }
        return static_cast<Count>(count_successes(static_cast<std::uint64_t>(n), p));
    }

    /// The index of one of a range of numbers, with a chance in proportion to it. It reads them
    /// all. Throws Error unless all are finite and 0 or more, and one is above 0.
    template <class Weights = std::initializer_list<double>>
    std::size_t choice(const Weights& weights) {
        double largest = 0;
        for (const auto& given : weights) {
            const auto weight = static_cast<double>(given);
            const bool is_valid = weight >= 0 && weight <= (std::numeric_limits<double>::max)();
            if (!is_valid) {
                detail::throw_bad_parameter("choice", "finite weights of 0 or more", weight);
            }
            largest = (std::max)(largest, weight);
        }
        if (largest == 0) {
            detail::throw_bad_parameter("choice", "weights whose sum is above 0", 0);
        }
        double total = 0; // Of shares of the largest, which neither overflow nor underflow.
        for (const auto& weight : weights) {
            total += static_cast<double>(weight) / largest;
        }
        const double drawn = uniform(0.0, total);
        std::size_t index = 0;
        double sum = 0;
        for (const auto& weight : weights) {
            sum += static_cast<double>(weight) / largest;
            index += sum <= drawn ? 1 : 0;
        }
        return index;
    }

    /// Puts a random-access range in random order, each order equally likely.
    template <class Range>
    void shuffle(Range&& range) {
        const auto first = std::begin(range);
        for (auto count = std::end(range) - first; count > 1; --count) {
            const auto other =
                static_cast<decltype(count)>(below(static_cast<std::uint64_t>(count)));
            std::iter_swap(first + (count - 1), first + other);
        }
    }

private:
    friend detail::OwnOutline<Rng>;

    std::uint64_t count_successes(std::uint64_t trials, double p);

    detail::PhiloxBlock counter_;
    std::uint64_t seed_;
    detail::PhiloxBlock block_{};
    std::size_t used_ = block_.size();
};

namespace detail {

template <>
struct OwnOutline<Rng> {
    using Parts = TypeList<std::uint64_t>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out);
};

/// What the Rng parameters of one closure are made from, in one run.
struct RngSource {
    /// The same for another closure, or another kind of key.
    [[nodiscard]] constexpr RngSource branch(std::uint64_t number) const {
        std::uint64_t x = stream + (number + 1) * 0x9e37'79b9'7f4a'7c15; // SplitMix64.
        x = (x ^ x >> 30) * 0xbf58'476d'1ce4'e5b9;
        x = (x ^ x >> 27) * 0x94d0'49bb'1331'11eb;
        return {seed, tick, x ^ x >> 31, rank};
    }

    /// For a key that means something on this rank alone, such as a handle.
    [[nodiscard]] constexpr Rng for_own(std::uint64_t key) const {
        return {seed, tick, key, stream + 1 + rank};
    }

    /// For a key that means the same on every rank.
    [[nodiscard]] constexpr Rng for_shared(std::uint64_t key) const {
        return {seed, tick, key, stream};
    }

    std::uint64_t seed = 0;
    std::uint64_t tick = 0;
    std::uint64_t stream = 0;
    std::uint64_t rank = 0;
};

/// Its values are the GlobalIds, if the rows have any.
template <>
struct ParameterTraits<Rng> : ParameterOf<Form::anywhere, std::byte* const> {
    static constexpr Parameter description{Role::rng};

    static Rng at(std::byte* const* columns, std::size_t row) {
        const RngSource& source = *typed<const RngSource>(columns[row_binding]);
        if (columns[row_values] != nullptr) {
            return source.for_shared(typed<const std::uint64_t>(columns[row_values])[row]);
        }
        const Entity entity = typed<const Entity>(columns[row_handles])[row];
        return entity ? source.for_own(entity.bits()) : source.for_shared(0);
    }
};

} // namespace detail

} // namespace weft

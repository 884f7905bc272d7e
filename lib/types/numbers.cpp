#include "types/numbers.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

namespace weft::detail {

namespace {

/// Calls `use` with a zero of the C++ type in which that kind is stored.
template <class Use>
auto with_number_type(Kind kind, Use use) {
    switch (kind) {
    case Kind::i8: return use(std::int8_t{});
    case Kind::i16: return use(std::int16_t{});
    case Kind::i32: return use(std::int32_t{});
    case Kind::i64: return use(std::int64_t{});
    case Kind::u16: return use(std::uint16_t{});
    case Kind::u32: return use(std::uint32_t{});
    case Kind::u64: return use(std::uint64_t{});
    case Kind::f32: return use(float{});
    case Kind::f64: return use(double{});
    default: return use(std::uint8_t{});
    }
}

template <class To, class From>
bool fits_in(From number) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_same_v<To, float> && std::is_same_v<From, double>) {
        constexpr double rounds_to_infinity = 0x1.ffffffp127;
        return !std::isfinite(number) || std::abs(number) < rounds_to_infinity;
    } else if constexpr (std::is_floating_point_v<To>) {
        return true;
    } else if constexpr (std::is_floating_point_v<From>) {
        return number == std::trunc(number) && number >= static_cast<double>(Limits::min()) &&
               number < std::ldexp(1.0, Limits::digits);
    } else {
        return std::in_range<To>(number);
    }
}

} // namespace

AnyNumber load_number(Kind kind, const std::byte* place) {
    return with_number_type(kind, [&]<class T>(T number) -> AnyNumber {
        std::memcpy(&number, place, sizeof number);
        if constexpr (std::is_floating_point_v<T>) {
            return double{number};
        } else if constexpr (std::is_signed_v<T>) {
            return std::int64_t{number};
        } else {
            return std::uint64_t{number};
        }
    });
}

bool store_number(Kind kind, std::byte* place, AnyNumber number) {
    const auto store = [&]<class From>(From from) {
        return with_number_type(kind, [&]<class To>(To to) {
            if (!fits_in<To>(from) || (kind == Kind::boolean && from > 1)) {
                return false;
            }
            to = static_cast<To>(from);
            std::memcpy(place, &to, sizeof to);
            return true;
        });
    };
    return std::visit(store, number);
}

std::size_t bytes_in(Kind kind) {
    return with_number_type(kind, [](auto number) { return sizeof number; });
}

} // namespace weft::detail

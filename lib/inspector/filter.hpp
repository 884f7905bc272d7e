#pragma once

// Finds entities by a text such as "health.now < 5, !frozen".

#include "inspector/catalogue.hpp"

#include <functional>
#include <variant>

namespace weft::inspection {

/// Wide enough for any member, where a long double has 64 bits of mantissa or more.
using Number = long double;

/// A member of a component that is a number, an enumeration, a bool or a handle.
class NumberMember {
public:
    /// Throws Error for any other path.
    explicit NumberMember(const Path& path);

    [[nodiscard]] const dynamic::Type& type() const { return path_.type->type; }

    /// Makes `values` those of the run's entities.
    void read(const dynamic::Run& run, std::vector<Number>& values) const;

    /// A value to compare it with, from a word. Throws Error if the word is none.
    [[nodiscard]] Number value_of(std::string_view word) const;

private:
    template <class... Ts>
    using AccessorOfAny = std::variant<dynamic::Accessor<Ts>...>;
    /// In the order of `Kind`.
    using AnyAccessor = AccessorOfAny<bool, char, std::int8_t, std::int16_t, std::int32_t,
                                      std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t,
                                      std::uint64_t, float, double, Entity>;

    template <std::size_t Alternative = 0>
    static AnyAccessor accessor_for(const Path& path);

    Path path_;
    AnyAccessor accessor_;
};

class Filter {
public:
    /// Throws Error, which names the cause, for a text that is no filter.
    Filter(const Catalogue& catalogue, std::string_view text);

    /// For a past frame. Throws Error if a term, or one of these members, is of a type that no
    /// snapshot holds.
    void require_stored(std::span<const NumberMember> members) const;

    /// Takes a run, and the places in it of the entities that pass.
    using Visit = std::function<void(const dynamic::Run& run, std::span<const std::size_t> rows)>;

    /// Goes in storage order, on this thread, through the entities that also have these members.
    void scan(World& world, std::span<const NumberMember> members, const Visit& visit) const;

private:
    struct Comparison {
        [[nodiscard]] bool holds_for(Number own) const {
            return own < value    ? if_less
                   : own > value  ? if_greater
                   : own == value ? if_equal
                                  : if_less && if_greater;
        }

        NumberMember member;
        Number value;
        bool if_less;
        bool if_equal;
        bool if_greater;
    };

    void take_term(const Catalogue& catalogue, std::string_view& text);

    std::vector<dynamic::Type> with_;
    std::vector<dynamic::Type> without_;
    std::vector<Comparison> comparisons_;
};

} // namespace weft::inspection

#pragma once

#include <weft/limits.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// A component type's number in one world: its place in the order of registration.
enum class ComponentId : std::uint16_t {};

/// A set of component ids.
class ComponentMask {
public:
    static constexpr ComponentMask of(ComponentId id) {
        ComponentMask mask;
        mask.add(id);
        return mask;
    }

    constexpr void add(ComponentId id) { words_[word_of(id)] |= bit_of(id); }
    constexpr void remove(ComponentId id) { words_[word_of(id)] &= ~bit_of(id); }

    [[nodiscard]] constexpr bool has(ComponentId id) const {
        return (words_[word_of(id)] & bit_of(id)) != 0;
    }

    [[nodiscard]] constexpr bool empty() const {
        std::uint64_t any = 0;
        for (const std::uint64_t word : words_) {
            any |= word;
        }
        return any == 0;
    }

    [[nodiscard]] constexpr bool intersects(const ComponentMask& other) const {
        return !(*this & other).empty();
    }

    /// Whether this has all of `with` and none of `without`. It is quicker if it is told that all
    /// ids are below `types`.
    [[nodiscard]] constexpr bool matches(const ComponentMask& with, const ComponentMask& without,
                                         std::size_t types = max_types) const {
        const auto wrong_in = [&](std::size_t i) {
            return (with.words_[i] & ~words_[i]) | (without.words_[i] & words_[i]);
        };
        std::uint64_t wrong = wrong_in(0);
        for (std::size_t i = 1; i < word_count && types > 64; ++i) {
            wrong |= wrong_in(i);
        }
        return wrong == 0;
    }

    /// Calls `visit(ComponentId)` for each member, in ascending order. All are below `types`.
    template <class Visit>
    constexpr void for_each(Visit visit, std::size_t types = max_types) const {
        for (std::size_t i = 0; i * 64 < types; ++i) {
            for (std::uint64_t word = words_[i]; word != 0; word &= word - 1) {
                const auto bit = static_cast<std::size_t>(std::countr_zero(word));
                visit(static_cast<ComponentId>(i * 64 + bit));
            }
        }
    }

    friend constexpr ComponentMask operator|(const ComponentMask& a, const ComponentMask& b) {
        return zip(a, b, [](std::uint64_t x, std::uint64_t y) { return x | y; });
    }
    friend constexpr ComponentMask operator&(const ComponentMask& a, const ComponentMask& b) {
        return zip(a, b, [](std::uint64_t x, std::uint64_t y) { return x & y; });
    }
    friend constexpr ComponentMask operator-(const ComponentMask& a, const ComponentMask& b) {
        return zip(a, b, [](std::uint64_t x, std::uint64_t y) { return x & ~y; });
    }
    friend constexpr bool operator==(const ComponentMask&, const ComponentMask&) = default;

    struct Hash {
        std::size_t operator()(const ComponentMask& mask) const noexcept {
            std::uint64_t hash = 0;
            for (const std::uint64_t word : mask.words_) {
                hash = std::rotl((hash ^ word) * 0x9e37'79b9'7f4a'7c15, 29);
            }
            return hash;
        }
    };

private:
    static constexpr std::size_t word_count = max_types / 64;

    static constexpr std::size_t word_of(ComponentId id) {
        return static_cast<std::size_t>(id) / 64;
    }
    static constexpr std::uint64_t bit_of(ComponentId id) {
        return std::uint64_t{1} << (static_cast<std::size_t>(id) % 64);
    }

    template <class Combine>
    static constexpr ComponentMask zip(ComponentMask a, const ComponentMask& b, Combine combine) {
        for (std::size_t i = 0; i < word_count; ++i) {
            a.words_[i] = combine(a.words_[i], b.words_[i]);
        }
        return a;
    }

    std::array<std::uint64_t, word_count> words_{};
};

} // namespace weft::detail

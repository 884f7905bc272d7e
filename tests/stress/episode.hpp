#pragma once

// An episode is one world's life: actors do random things to it at once, and then it is audited
// against a ledger of what they did. All of the ledger's atomics are relaxed, and pair with
// nothing, so that only Weft orders the actors and ThreadSanitizer sees where it fails to.

#include "monitor.hpp"
#include "random.hpp"

#include <weft/changes.hpp>
#include <weft/sim/events.hpp>
#include <weft/weft.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <optional>
#include <vector>

namespace stress {

inline constexpr auto relaxed = std::memory_order_relaxed;

/// An entity's number in the ledger, and words that must arrive with it.
struct Token {
    explicit Token(std::uint32_t n) : number(n), words{mix(n), mix(n + 1), mix(n + 2)} {}
    [[nodiscard]] bool whole() const { return words == Token(number).words; }

    std::uint32_t number;
    std::array<std::uint64_t, 3> words;
};

/// An entity is condemned, once, before anyone removes it.
struct Fate {
    bool condemned = false;
};

/// Writers raise both, one after the other; readers must find them equal.
struct Left {
    std::uint32_t value = 0;
};
struct Right {
    std::uint32_t value = 0;
};

/// Not trivially copyable. It holds the token's number, and counts the living copies.
struct Owner {
    std::uint32_t number;
    std::shared_ptr<const int> census;
};

struct Red {};

/// Comes and goes. It holds a copy of the token's number.
struct Badge {
    std::uint32_t number;
};

/// Staged with the provisional handle of its own entity.
struct Link {
    weft::Entity self;
};

/// A symmetric relation. Writers raise `left` and then `right`.
struct Bond {
    std::uint32_t sum; ///< Of the numbers of its ends.
    std::uint32_t left = 0;
    std::uint32_t right = 0;
};

/// On entities that a cascade removes in the commit that creates them.
struct Relic {};

/// A resource, kept by hooks.
struct BadgeCount {
    std::size_t value = 0;
};

using News = weft::Events<std::uint64_t>;

/// A few entities that are there throughout, and costly enough to spread.
struct Pillar {
    std::uint32_t visits = 0;
};
inline constexpr std::size_t pillar_count = 24;

struct Ledger {
    struct Line {
        std::atomic<bool> promised = false; ///< It was staged, and not by a pass that threw.
        std::atomic<int> condemned = 0;
        std::atomic<int> found = 0;
    };

    /// The first of `count` new numbers, unless the ledger is full.
    std::optional<std::uint32_t> issue(std::uint32_t count) {
        const std::size_t first = issued.fetch_add(count, relaxed);
        return first + count <= lines.size() ? std::optional(std::uint32_t(first)) : std::nullopt;
    }

    std::vector<Line> lines = std::vector<Line>(400'000);
    std::atomic<std::size_t> issued = 0;
    std::atomic<std::size_t> removed = 0;        ///< As `remove` reported.
    std::atomic<std::uint64_t> raises = 0;       ///< Of Left and Right,
    std::atomic<std::uint64_t> raises_taken = 0; ///< and those of the condemned.
    std::atomic<std::uint32_t> pillar_passes = 0;
};

struct Episode {
    Monitor& monitor;
    Ledger& ledger;
    const std::shared_ptr<const int>& census;
    weft::World& world;
};

/// What one thread or task keeps between its actions.
struct Actor {
    struct HeldSet {
        weft::IdSet set;
        std::vector<weft::Entity> first_members; ///< Sorted.
    };

    Random random;
    HeldSet held;
    weft::Changes<Link> link_changes;
};

/// Picks one token in `period`, differently for each `salt`.
struct Choice {
    std::uint64_t salt;
    std::uint64_t period;

    bool operator()(const Token& token) const { return mix(token.number + salt) % period == 0; }
};

/// Does one random thing with shapes, views, batches or the hierarchy.
void reshape(const Episode& episode, Actor& actor);

/// The same with relations.
void use_links(const Episode& episode, Actor& actor);

/// Does one random thing, and checks what it can.
void act(const Episode& episode, Actor& actor);

void run_episode(Monitor& monitor, int threads, std::uint64_t seed);

} // namespace stress

#pragma once

// Every rank runs every case. They use CHECK and never REQUIRE, so that all make the same calls.

#include "support/fixtures.hpp"

#include <weft/mpi.hpp>

namespace test {

using weft::Ghost;
using weft::mpi::GlobalId;
using weft::mpi::Ranks;

/// Its reading fails on request.
struct Label {
    static inline bool unreadable = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(text);
        if (unreadable && Archive::is_loading::value) {
            throw std::runtime_error("an unreadable label");
        }
    }

    std::string text;
};

struct Partner {
    Entity other;
};

struct Notes : weft::Mailbox<Label> {};

/// Odd ranks register their types in another order. Each rank toggles other types, or none.
inline weft::Builder shared_builder(const Ranks& ranks) {
    weft::Builder builder = weft::mpi::builder();
    if (ranks.rank() % 2 == 0) {
        builder.with<Number>("number").with<Label>("label", weft::serialized);
    } else {
        builder.with<Label>("label", weft::serialized).with<Number>("number");
    }
    if (ranks.rank() % 3 == 1) {
        builder.toggled<Label>().toggled<Mortal>().toggled<Partner>();
    } else if (ranks.rank() % 3 == 2) {
        builder.toggled<Number>().toggled<Mortal>();
    }
    return builder.with<Mortal>()
        .with<Health>("health")
        .with<std::string>("scratch", weft::transient)
        .with<Partner>("partner")
        .relation<Label>("tie", weft::serialized, {.remove_with_target = true})
        .resource<Notes>("notes", weft::serialized)
        .threads(thread_count());
}

/// Adds this rank's share of the Numbers below `count`, each with a Label; every third is Mortal.
inline void deal(const Ranks& ranks, World& world, int count) {
    for (int i = ranks.rank(); i < count; i += ranks.size()) {
        const Entity entity = world.insert(Number{i}, Label{"label number " + std::to_string(i)});
        if (i % 3 == 0) {
            world.stage().attach(entity, Mortal{});
        }
    }
    world.insert_all();
}

inline std::vector<int> numbers_in(const weft::Query& query) {
    return sorted(query.collect([](const Number& n) { return n.value; }));
}

inline std::vector<int> ghost_numbers(World& world) {
    return numbers_in(world.query().with<Ghost>());
}

inline int last_rank(const Ranks& ranks) {
    return ranks.size() - 1;
}

inline int next_rank(const Ranks& ranks) {
    return (ranks.rank() + 1) % ranks.size();
}

/// Each entity gets a ghost on the next rank.
inline void haunt_next_rank(Ranks& ranks, World& world) {
    weft::mpi::refresh_ghosts<Number, Label, Mortal, Partner>(ranks, world.query(),
                                                              [&] { return next_rank(ranks); });
}

} // namespace test

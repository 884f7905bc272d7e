#pragma once

// A world that is large in one dimension, and small in all the others.

#include "support/joining_thread.hpp"

#include <weft/bulk.hpp>
#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/io.hpp>
#include <weft/prefab.hpp>
#include <weft/relation.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>
#include <weft/weft.hpp>

#include <latch>
#include <thread>
#include <vector>

namespace growth {

using weft::Entity;

enum class Dimension {
    entities, ///< In the table that the calls work on.
    tables,   ///< Which the calls do not match.
    types,
    hooks, ///< Which never run.
    sets,  ///< Whose rows do not move.
    readers,
    worlds, ///< Which this thread stages to in turn.
    systems,
    threads, ///< Which have staged, and live on. A commit looks at the open buffer of each.
    links,   ///< In a chain of parents, in one of owners, and at one entity.
    messages,
    hook_calls, ///< So far, each of which has used a set whose rows were about to move.
};

struct Pos {
    float x;
};
struct Watched {};
struct Burn {
    int left;
};
/// Toggled, and on every third entity that has a Pos.
struct Stun {
    int left;
};
/// On the entities that the calls leave alone.
struct Prop {
    int number;
};
/// On every entity that has a Pos.
struct Home {
    Entity door;
    std::string street;
};
struct OwnedBy {};
struct Knows {
    int weight;
};
using Mail = weft::Mailbox<int>;
using Bids = weft::Contest<int>;

struct Scene {
    /// Its cost must be near-linear in `size`, so it does its work in the way that would not be.
    Scene(Dimension dimension, std::size_t size);
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() { done.count_down(); }

    weft::IdSet read_by_hook;
    weft::World world;
    weft::IdSet all; ///< Those with a Pos.
    Entity subject;  ///< One of them.
    weft::IdSet few; ///< That and one more.
    weft::Changes<Burn> changes{world};
    weft::Removals<Burn> removals{world};
    weft::Schedule frame{world};
    weft::Snapshot snapshot;

    std::vector<Entity> props;
    std::vector<weft::IdSet> sets;
    std::vector<weft::Changes<Prop>> change_readers;
    std::vector<weft::Removals<Prop>> removal_readers;
    std::vector<weft::World> worlds;
    std::latch done{1};
    std::vector<test::JoiningThread> threads;

private:
    void add_links(std::size_t i);
    void grow(Dimension dimension, std::size_t size);
};

} // namespace growth

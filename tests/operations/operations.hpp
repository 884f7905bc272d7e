#pragma once

// One table of what can be done to a world. Five harnesses read it, so a call that is listed here
// is checked by all of them:
//
// - the model test plays random histories of it on several thread counts, and compares their
// hashes;
// - the fault injection fails each step at each allocation;
// - the stress program plays it from many threads at once;
// - the growth check counts what each operation costs as the world grows;
// - the resuming test takes a snapshot or a file at any point of a history, and goes on from there.

#include <weft/changes.hpp>
#include <weft/io.hpp>
#include <weft/json.hpp>
#include <weft/schedule.hpp>
#include <weft/sim.hpp>
#include <weft/weft.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace operations {

using weft::Entity;

/// The ways in which a world can be large.
enum class Dimension {
    entities, ///< In the table that the operations work on.
    blocks,   ///< As `entities`, but so many that a look at each block shows.
    tables,   ///< Which the operations do not match.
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
/// Tracked.
struct Burn {
    int left;
};
/// Toggled, and on every third entity that has a Pos.
struct Stun {
    int left;
};
/// Tracked, and on the entities that the operations leave alone.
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

/// Has every type above, and "mana", which is made at run time.
weft::Builder builder(int thread_count);

/// Some entities of a world, and the objects by which one thread works on them.
struct Operand {
    /// Creates the entities. The file is for the operation that saves.
    Operand(weft::World& on, std::filesystem::path scratch_file, std::size_t prop_count = 10,
            std::size_t pos_count = 10);

    /// Takes the first two members of `all` as `subject` and `partner`.
    void choose_subject();
    /// After a restore or load, which ends all sets.
    void find_sets_again();
    /// Mixes what a call has returned into `digest`.
    void note(std::uint64_t result) { digest = (digest ^ result) * 0x100'0000'01b3; }

    weft::World& world;
    std::filesystem::path file;
    std::vector<Entity> props;
    weft::IdSet all; ///< The entities with a Pos.
    Entity subject;
    Entity partner;
    weft::IdSet few; ///< The subject and its partner.
    weft::Changes<Burn> changes{world};
    weft::Removals<Burn> removals{world};
    weft::LinkChanges<Knows> link_changes{world};
    weft::dynamic::Type mana{world, "mana"};
    weft::Schedule frame{world};
    std::uint64_t digest = 0;

    // What one step of an operation leaves for the next.
    Entity made;
    Entity second;
    weft::IdSet born;
    weft::Snapshot snapshot;
};

/// A series of steps that leaves the world much as it was.
struct Operation {
    /// If it throws `std::bad_alloc`, it must have changed nothing.
    using Step = void (*)(Operand&);

    enum class Kind {
        ordinary,
        unclaimed, ///< It uses a reference, so other threads must be kept out.
        /// Its steps run closures that write, or make several calls, so a failure may leave a part.
        not_atomic,
        replacing ///< It restores or loads, and so ends every set of the world.
    };

    void operator()(Operand& operand) const {
        for (const Step step : steps) {
            step(operand);
        }
    }

    const char* name;
    std::vector<Dimension> linear_in; ///< In the others, its cost must stay about the same.
    std::vector<Step> steps;
    Kind kind = Kind::ordinary;
};

/// The replacing ones come last.
std::span<const Operation> all();

/// Plays the operations numbered `first` up to `end` of a history that follows from the seed.
void play(Operand& operand, std::uint64_t seed, std::size_t first, std::size_t end);

} // namespace operations

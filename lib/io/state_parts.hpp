#pragma once

// All that decides a world's future, part by part. Snapshots, `restore`, `save`, `load`, `hash` and
// `diff` each go through the list `StateParts`, and know no part by name. So new state is one new
// class here, which does not compile until it says what each of those does with it.

#include "io/decoding.hpp"
#include "io/world_copy.hpp"
#include "world/transaction.hpp"

#include <concepts>

namespace weft::detail {

/// One `restore` or `load`.
struct Restoring {
    Core& core;
    Transaction& transaction;
    bool is_own_snapshot; ///< Whether the state comes from this very world.
};

/// `diff` first compares all parts' values, and only then how they are arranged.
enum class Aspect : bool { values, arrangement };

// clang-format off
template <class Part>
concept StatePart = requires(Part part, Core& core, CopyList& copies, Encoding& encoding,
                             typename Part::Change change, const WorldCopy& world, Aspect aspect) {
    // An object of the class is the part's copy in a snapshot. This fills it, or lists the copies
    // that will, and returns the bytes that it holds besides those.
    { part.take(core, copies) } -> std::same_as<std::size_t>;
    // For a file or a hash.
    Part::encode(core, encoding);
    { Part::compare(world, world, aspect) } -> std::same_as<std::optional<Difference>>;
    // A Change does all that can fail when it is made, from a snapshot or from a file, and is
    // applied after the transaction.
    requires std::constructible_from<typename Part::Change, Restoring&, const Part&>;
    requires std::constructible_from<typename Part::Change, Restoring&, Decoding&>;
    { change.apply(core) } noexcept;
};
// clang-format on

/// Values that are moved into place once nothing can fail.
using PendingValues = std::vector<std::pair<std::byte*, Values>>;

/// For a part that is in no hash.
struct NotCompared {
    static std::optional<Difference> compare(const WorldCopy&, const WorldCopy&, Aspect) {
        return {};
    }
};

/// Tables, their rows, and the free slots.
struct EntitiesPart {
    struct Change {
        Change(Restoring& restoring, const EntitiesPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& core) noexcept;

        PendingValues columns;
        std::vector<std::pair<const ToggledColumn*, Values>> toggled_columns;
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    StorageCopy storage;
    std::vector<std::vector<Bytes>> serialized; ///< By table and column, the toggled ones last.
};

struct HierarchyPart {
    struct Change {
        Change(Restoring& restoring, const HierarchyPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& /*core*/) noexcept {} // The transaction does it.
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding) { encoding.add_links(core, nullptr); }
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    Forest forest;
};

struct RelationsPart {
    struct Change {
        Change(Restoring& restoring, const RelationsPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& /*core*/) noexcept {} // The transaction does it.
    };
    struct Copy {
        LinkGraph graph;
        Buffer<std::byte> pool_bytes; ///< Of any type, since the free places are listed there.
        Bytes serialized;
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    std::vector<Copy> relations;
};

struct ResourcesPart {
    struct Change {
        Change(Restoring& restoring, const ResourcesPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& core) noexcept;

        CopyList copies;
        PendingValues values;
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    std::vector<Bytes> values; ///< By resource: copied, serialized, or empty.
};

/// What frames have left staged or unfinished, and what provisional handles stand for. It comes
/// after the parts whose old values are destroyed, since their destructors may stage.
struct StagingPart : NotCompared {
    struct Change {
        Change(Restoring& restoring, const StagingPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& core) noexcept;

        bool is_foreign;
        PassCommands staged;
        std::optional<FramePosition> position;
        ProvisionalMap provisional_map;
        Tick last_settled{};
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding);

    UnfinishedFrame frame;
    ProvisionalMap provisional_map;
    Tick last_settled{};
};

/// How far readers and steps have come. They are objects of this process, so no file has them, and
/// one that the state does not know starts afresh.
struct CursorsPart : NotCompared {
    struct Change {
        Change(Restoring& restoring, const CursorsPart& saved);
        Change(Restoring& restoring, Decoding& /*decoded*/) : Change(restoring, CursorsPart{}) {}
        /// For a load that does not keep handles: local logs list every entity of the old world.
        void count_all_as_removed();
        void apply(Core& core) noexcept;

        struct Update {
            std::shared_ptr<Cursor> cursor;
            Cursor next;
            /// For a local log of removals: its entries from here on are the entities that have the
            /// component now. Those that keep it are taken out again.
            std::size_t first_candidate;
            std::shared_ptr<const void> recorded_state;
        };

        std::vector<Update> updates;
    };
    struct Copy {
        CursorRegistry::Number number;
        Cursor cursor;
        std::shared_ptr<const void> recorded_state;
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& /*core*/, Encoding& /*encoding*/) {}

    std::vector<Copy> cursors;
};

/// The clocks of named schedules and of fixed-step groups. That of frames is the resource `Time`.
struct ClocksPart {
    struct Change {
        Change(Restoring& restoring, const ClocksPart& saved) : Change(restoring, saved.clocks) {}
        Change(Restoring& restoring, Decoding& decoded)
            : Change(restoring, decoded.manifest.clocks) {}
        Change(Restoring& restoring, const StoredClocks& saved) : clocks(&saved) {
            restoring.core.clocks.reserve_like(saved);
        }
        void apply(Core& core) const noexcept { core.clocks.restore(*clocks, *core.time); }

        const StoredClocks* clocks;
    };

    std::size_t take(Core& core, CopyList& copies);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    StoredClocks clocks;
};

/// Each call takes the parts in order.
template <StatePart... Parts>
struct PartList : Parts... {
    /// Returns the size of the snapshot.
    std::size_t take(Core& core) {
        CopyList copies;
        std::size_t bytes = 0;
        ((bytes += Parts::take(core, copies)), ...);
        copies.run(core.workers);
        return bytes + copies.bytes();
    }

    static void encode(Core& core, Encoding& encoding) { (Parts::encode(core, encoding), ...); }

    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b) {
        std::optional<Difference> found;
        for (const Aspect aspect : {Aspect::values, Aspect::arrangement}) {
            ((found = found ? found : Parts::compare(a, b, aspect)), ...);
        }
        return found;
    }

    /// Puts a state in the place of a world's. The constructor does all that can fail.
    class Replacement {
    public:
        /// `from` is a PartList or a Decoding, and must outlive this.
        template <class Origin>
        Replacement(Core& core, Origin& from, bool is_own_snapshot)
            : transaction_(core), restoring_{core, transaction_, is_own_snapshot},
              changes_{{restoring_, from_part<Parts>(from)}...} {
            transaction_.prepare();
        }

        template <class Part>
        typename Part::Change& change() {
            return changes_;
        }

        /// Rethrows the first exception from the hooks of local components, once all is done.
        void apply() {
            Core& core = restoring_.core;
            transaction_.apply();
            (static_cast<typename Parts::Change&>(changes_).apply(core), ...);
            if (core.frame != nullptr) {
                core.frame->on_restore();
            }
            transaction_.finish();
        }

    private:
        struct Changes : Parts::Change... {};

        Transaction transaction_;
        Restoring restoring_;
        Changes changes_;
    };

private:
    template <class Part>
    static const Part& from_part(const PartList& snapshot) {
        return snapshot;
    }
    template <class Part>
    static Decoding& from_part(Decoding& decoded) {
        return decoded;
    }
};

using StateParts = PartList<EntitiesPart, HierarchyPart, RelationsPart, ResourcesPart, StagingPart,
                            CursorsPart, ClocksPart>;

} // namespace weft::detail

#pragma once

// All that decides a world's future, part by part. Snapshots, `restore`, `save`, `load`, `hash` and
// `diff` each go through the list `StateParts`, and know no part by name. So new state is one new
// class here, which does not compile until it says what each of those does with it.

#include "change/replacement.hpp"
#include "io/decoding.hpp"
#include "io/hook_replay.hpp"
#include "io/world_copy.hpp"
#include "world/guards.hpp"

#include <concepts>

namespace weft::detail {

/// Where the state of a `restore` or `load` comes from.
enum class Origin : std::uint8_t {
    own_snapshot,
    elsewhere,  ///< A file, or another world's snapshot.
    other_ranks ///< A checkpoint whose entities have all got new handles.
};

/// One `restore` or `load`.
struct Restoring {
    /// Throws Error if the world cannot be replaced just now.
    Restoring(Core& world, StorageReplacement& replacement, Origin from, const char* call);

    Core& core;
    StorageReplacement& storage;
    Origin origin;
    bool is_own_snapshot;

    ReadContext context = ReadContext::trusting(); ///< For a snapshot. A file has its own.

    // From the first part.
    Survivors survivors;
    std::optional<HookReplay> hooks;
};

/// `diff` first compares all parts' values, and only then how they are arranged.
enum class Aspect : bool { values, arrangement };

// clang-format off
template <class Part>
concept StatePart = requires(Part part, Core& core, CopyList& copies, WriteContext& context, Encoding& encoding,
                             typename Part::Change change, const WorldCopy& world, Aspect aspect) {
    // An object of the class is the part's copy in a snapshot. This fills it, or lists the copies
    // that will, and returns the bytes that it holds besides those.
    { part.take(core, copies, context) } -> std::same_as<std::size_t>;
    // For a file or a hash.
    Part::encode(core, encoding);
    { Part::compare(world, world, aspect) } -> std::same_as<std::optional<Difference>>;
    // A Change does all that can fail when it is made, from a snapshot or from a file, and is
    // applied after the storage has been replaced.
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
        std::vector<Birth> births;
    };

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    StorageCopy storage;
    std::vector<Birth>
        births; ///< Empty unless the world has state that goes by entity and is not rewound.
    std::vector<std::vector<Bytes>> encoded; ///< By table and column, the toggled ones last.
};

/// The relations and the hierarchy.
struct LinksPart {
    struct Change {
        Change(Restoring& restoring, const LinksPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& /*core*/) noexcept {} // The transaction does it.
    };
    struct Copy {
        LinkGraph graph;
        Buffer<std::byte> pool_bytes; ///< Of any type, since the free places are listed there.
        Bytes encoded;
    };

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    std::vector<Copy> table_copies;
};

struct ResourcesPart {
    struct Change {
        Change(Restoring& restoring, const ResourcesPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& core) noexcept;

        using Readers = std::vector<std::shared_ptr<ChannelReader>>;

        struct ChannelChange {
            ChannelLog* channel;
            const StoredChannel* places;      ///< Null if all its messages are unread.
            std::span<const std::byte> items; ///< Of a transient one.
            Readers readers;
        };

        void add_channel(Core& core, ChannelLog& channel, const StoredChannel* places,
                         std::span<const std::byte> items);

        CopyList copies;
        PendingValues values;
        std::vector<ChannelChange> channels;
        std::span<const IndexStamp::Build> builds;
    };

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    std::vector<Bytes> values;             ///< By resource: copied, encoded, or empty.
    std::vector<StoredChannel> channels;   ///< Those that are not local.
    std::vector<IndexStamp::Build> builds; ///< Of the transient Grids and GroupBys.
};

/// What is staged, what frames have left unfinished, and what provisional handles stand for. It
/// comes after the parts whose old values are destroyed, since their destructors may stage.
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
        bool is_any_out = true; ///< Whether the next commit must look for provisional handles.
    };

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);

    UnfinishedFrame frame;
    ProvisionalMap provisional_map;
    Tick last_settled{};
    bool is_any_out = false;
};

/// How far readers and steps have come, and the state of schedules and stacks. A snapshot knows
/// them by their identity, and a file by their names. One that neither knows starts afresh.
struct CursorsPart : NotCompared {
    struct Change {
        Change(Restoring& restoring, const CursorsPart& saved);
        Change(Restoring& restoring, Decoding& decoded);
        void apply(Core& core) noexcept;

        template <class Cursor>
        struct Update {
            std::shared_ptr<Cursor> cursor;
            Cursor next;
            /// For a log of removals that is not rewound: so many of its last entries are the
            /// entities that have the component now. Those that keep it are taken out again.
            std::size_t candidates = 0;
        };
        template <class Cursor>
        using Updates = std::vector<Update<Cursor>>;

        ByCursorKind<Updates> updates;
        std::vector<std::pair<std::shared_ptr<Recorded>, std::shared_ptr<const void>>> rewinds;
        std::shared_ptr<const Memories> unclaimed;
        StoredMemories::Dates dates; ///< From a file.
    };
    template <class State>
    using Copies = std::vector<std::pair<CursorRegistry::Number, State>>;

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);

    ByCursorKind<Copies> cursors;
    Copies<std::shared_ptr<const void>> records; ///< Of each Recorded.
    std::shared_ptr<const Memories> unclaimed;
};

/// The clocks of schedules and of fixed-step groups, and the counts of draws. The frame clock's
/// time is the resource `Time`.
struct ClocksPart {
    struct Change {
        Change(Restoring& restoring, const ClocksPart& saved)
            : Change(restoring, saved.clocks, saved.draws) {}
        Change(Restoring& restoring, Decoding& decoded)
            : Change(
                  restoring, decoded.manifest.clocks,
                  decoded.manifest.draws.value_or(StoredDraws{restoring.core.description.seed})) {}
        Change(Restoring& restoring, const StoredClocks& saved, const StoredDraws& saved_draws)
            : clocks(&saved), draws(saved_draws), before(*restoring.core.time) {
            restoring.core.clocks.reserve_like(saved);
        }
        void apply(Core& core) const noexcept {
            core.clocks.restore(*clocks, *core.time, before);
            core.draws.restore(draws);
        }

        const StoredClocks* clocks;
        StoredDraws draws;
        Time before;
    };

    std::size_t take(Core& core, CopyList& copies, WriteContext& context);
    static void encode(Core& core, Encoding& encoding);
    static std::optional<Difference> compare(const WorldCopy& a, const WorldCopy& b, Aspect aspect);

    StoredClocks clocks;
    StoredDraws draws;
};

/// Each call takes the parts in order.
template <StatePart... Parts>
struct PartList : Parts... {
    /// Returns the size of the snapshot.
    std::size_t take(Core& core) {
        CopyList copies;
        std::size_t bytes = 0;
        WriteContext context;
        ((bytes += Parts::take(core, copies, context)), ...);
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
        template <class State>
        Replacement(Core& core, State& from, Origin origin, const char* call)
            : storage_(core), restoring_(core, storage_, origin, call),
              changes_{{restoring_, from_part<Parts>(from)}...} {
            storage_.prepare();
        }

        /// Rethrows the first exception from a hook, once all is done.
        void apply() {
            Core& core = restoring_.core;
            storage_.apply([&] { restoring_.hooks->run_on_remove(); });
            (static_cast<typename Parts::Change&>(changes_).apply(core), ...);
            if (core.frame != nullptr) {
                core.frame->on_restore();
            }
            FirstError error;
            error.attempt([&] { storage_.finish(); });
            error.attempt([&] { restoring_.hooks->run_on_add(); });
            error.rethrow();
        }

    private:
        struct Changes : Parts::Change... {};

        StorageReplacement storage_;
        Restoring restoring_;
        Changes changes_;
    };

    /// Structural: puts in the world's place what `prepare` emplaces in its argument.
    /// `last_chance` is called when nothing can fail any more but the hooks.
    static void replace(Core& core, const char* call,
                        FunctionRef<void(std::optional<Replacement>&)> prepare,
                        FunctionRef<void()> last_chance) {
        {
            const StructuralCall claim(core, call);
            std::optional<Replacement> replacement;
            prepare(replacement);
            last_chance();
            replacement->apply();
        }
        if (core.threads.current().frame_world == &core) {
            core.frame->commit_restored();
        }
    }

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

using StateParts =
    PartList<EntitiesPart, LinksPart, ResourcesPart, StagingPart, CursorsPart, ClocksPart>;

} // namespace weft::detail

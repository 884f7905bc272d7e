#pragma once

// This room owns Core, which holds the state of all the rooms below; the guards that each call
// starts with; and those calls of World that belong to no other room.

#include "change/lineage.hpp"
#include "commit/references.hpp"
#include "exec/fast_paths.hpp"
#include "exec/partitioner.hpp"
#include "exec/world_lock.hpp"
#include "frames/channels.hpp"
#include "frames/clocks.hpp"
#include "frames/draws.hpp"
#include "frames/memories.hpp"
#include "links/levels.hpp"
#include "observe/observers.hpp"
#include "pass/kernel_call.hpp"
#include "sets/sets.hpp"
#include "staging/thread_state.hpp"
#include "storage/table_edges.hpp"
#include "world/postponed.hpp"

#include <weft/key.hpp>
#include <weft/world.hpp>

#include <memory>

namespace weft::detail {

/// The parts of a world. It stays where it is when its World moves.
struct Core : NonCopyable {
    /// A scratch world has a `lender`, with which it shares the resources that are not stored.
    explicit Core(const WorldDescription& given, const Core* lender = nullptr);

    /// An empty world with no hooks. `bare` is this world's description, but for its options.
    [[nodiscard]] World make_scratch_world(WorldDescription bare) const;

    /// The real handle for one that a user has given, for a thread that has a claim or is in a
    /// glance.
    [[nodiscard]] Entity real(Entity given) const { return storage_.directory.real(given); }

    /// Throws Error if the world has been moved from.
    static Core& of(const World& world) { return world.core(); }

    [[nodiscard]] const Storage& storage() const { return storage_; }
    // Only the sources of lib/change can make the key.
    [[nodiscard]] Storage& storage(const WriteKey& /*key*/) { return storage_; }
    [[nodiscard]] TableEdges& edges(const WriteKey& /*key*/) { return edges_; }

    [[nodiscard]] const Component& component(const ComponentType& type) const {
        return (*registry)[registry->id_of(type)];
    }

    [[nodiscard]] BindingScope scope() { return {*registry, resources, storage_, this}; }

    [[nodiscard]] Key key_for(const ComponentMask& mask) const { return {id, mask}; }
    [[nodiscard]] Key key_for(ComponentTypes types) const { return {id, registry->mask_of(types)}; }

    [[nodiscard]] bool owns(const Key& key) const { return key.empty() || key.world_ == id; }
    /// Throws Error, which names the `taker` of the key, for a key of another world.
    const ComponentMask& own_mask(const Key& key, std::string_view taker) const {
        if (!owns(key)) {
            throw Error("weft: " + std::string(taker) + " was given a Key of another world");
        }
        return key.mask_;
    }
    static const ComponentMask& mask_of(const Key& key) { return key.mask_; }

    [[nodiscard]] Shortcut shortcut() const {
        if (!fast_paths.takes_shortcuts) {
            return {};
        }
        return {builder,
                this,
                &lock.bias().word(),
                &lock.word(),
                &postponed.has_any(),
                &storage_.directory,
                storage_.tables.type_index(),
                observers.is_observed().data()};
    }

    [[nodiscard]] bool is_in_local_frame() const { return frame != nullptr && frame->is_local(); }

    /// For the calling thread, when its `edit` begins or ends, and while that lets go for a pass.
    void set_edited(ThreadState& thread, bool is_edited) noexcept;

    /// The way for storage to copy a column in parallel.
    [[nodiscard]] auto parallel_copy() const {
        return [this](std::byte* to, const std::byte* from, std::size_t bytes) {
            workers.copy(to, from, bytes);
        };
    }

    /// A resource's value, as snapshots, hashes and files keep it.
    [[nodiscard]] std::byte* stored_resource(ComponentId resource) const {
        std::byte* const value = resources.value(resource);
        return value == bytes_of(*time) ? bytes_of(clocks.time_of_frames(*time)) : value;
    }

    /// All the memory that the world and its sets hold, but for what values allocate themselves.
    [[nodiscard]] std::size_t bytes();

    /// Destroys every value, committed or staged. Their destructors may still stage.
    void destroy_values() noexcept;

    // Never change.
    const WorldDescription description;
    const WorldId id;
    const char* const builder = &this_module;
    const FastPaths fast_paths = fast_paths_of_new_worlds;
    const Threads threads;
    const std::shared_ptr<const Registry> registry;
    const std::shared_ptr<MemoryPool> pool; ///< For sets and transactions. The queue has its own.
    const std::shared_ptr<CommandQueue> queue;
    const std::shared_ptr<SetRegistry> sets;
    const IdSet no_entities; ///< Its state is shared by the empty sets.
    const Workers workers;

    // Change in structural calls, apart from the values of components and resources.
    Resources resources;
    ProvisionalMap provisional_map;
    References references;
    Observers observers;
    Time* time = nullptr; ///< The resource.
    Clocks clocks;
    Channels channels;
    Draws draws;
    Lineage lineage;
    Postponed postponed;
    RunningFrame* frame = nullptr; ///< Null between frames.
    std::uint64_t phases_begun = 0;
    /// From a restore to a point within a frame, until a schedule has taken that up.
    std::optional<FramePosition> unfinished_frame;
    CursorRegistry cursors;
    /// What a file holds of schedules and steps that have not been made yet. Mostly null.
    std::shared_ptr<const Memories> unclaimed_memories;
    LevelCache level_cache;
    World* owner = nullptr; ///< Wherever that has been moved.

    // Change all the time, so each has cache lines of its own.
    alignas(cache_line) mutable WorldLock lock{threads.seats(), fast_paths.bias_streak};
    /// Whether a WorldHold's thread waits for another world.
    std::atomic<bool> holder_waits = false;
    alignas(cache_line) mutable AdaptivePartitioner partitioner;
    PlanCache plans{threads.seats()};

private:
    Seat edit_seat_;
    const BiasWord edit_bias_ = &edit_seat_;
    TableMemory table_memory_;
    Storage storage_;
    TableEdges edges_;
};

} // namespace weft::detail

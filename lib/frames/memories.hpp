#pragma once

// What a file keeps of the schedules and state stacks of a world, besides their clocks. A snapshot
// knows those objects by their identity; a file knows a schedule by its clock's key, a step by its
// path, and a stack by its place among the world's stacks.

#include <weft/detail/codec.hpp>
#include <weft/detail/pass.hpp>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

struct EntryLog;
struct SystemCursor;

struct StepMemory {
    bool enabled = true;
    bool is_on = true;
    bool is_initialised = false;
    /// Both may be null. After a load they follow the world, even while no step has claimed them.
    std::shared_ptr<SystemCursor> cursor;
    std::shared_ptr<const EntryLog> entry_log;
    std::vector<Bytes> objects; ///< The members of each closure or object that changes as it runs.
};

struct ScheduleMemory {
    bool is_in_frame = false;
    std::map<std::string, StepMemory> steps; ///< By path. That of the callbacks is empty.
};

struct StackMemory {
    struct State {
        bool is_local = false;
        std::string key; ///< Of its clock; or the name of a local schedule.
    };
    struct Change {
        bool exits = false;
        bool has_begun = false;
        std::vector<State> incoming; ///< At most one.
    };

    bool is_known = false; ///< False for a stack that has states of another world.
    bool is_in_frame = false;
    std::vector<State> states;
    std::vector<Change> changes;
};

/// How the members of a system object or a closure become bytes. `weft::io` provides it.
struct ObjectCodec {
    /// No bytes at all, if none of its members can be stored.
    Bytes (*write)(const OwnedState& state, const Core& core) = nullptr;
    /// Into a copy of the object. Returns whether the bytes had all its members. Throws Error if
    /// they have one that the object cannot take; a null `state` stands for an object that is gone.
    std::function<bool(const Bytes& members, const std::string& step, const OwnedState* state,
                       void* copy)>
        read;
};

struct Memories {
    ObjectCodec objects;
    std::map<std::string, ScheduleMemory> schedules; ///< By the key of their clock.
    std::deque<StackMemory> stacks;
};

} // namespace weft::detail

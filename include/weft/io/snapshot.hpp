#pragma once

#include <weft/world.hpp>

#include <memory>
#include <vector>

namespace weft {

namespace detail {
struct SnapshotData;
} // namespace detail

/// A world's committed state, in memory. Many threads may restore from one at once.
class Snapshot {
public:
    /// Holds nothing yet.
    Snapshot();
    /// Leaves the other empty.
    Snapshot(Snapshot&& other) noexcept;
    /// Takes the other's contents, and leaves it empty.
    Snapshot& operator=(Snapshot&& other) noexcept;
    /// Copies all its memory.
    Snapshot(const Snapshot& other);
    /// Copies all the other's memory.
    Snapshot& operator=(const Snapshot& other);
    ~Snapshot();

    /// Whether there is nothing to restore.
    [[nodiscard]] bool empty() const;
    /// How much it copied.
    [[nodiscard]] std::size_t bytes() const;

private:
    friend detail::SnapshotData;

    std::unique_ptr<detail::SnapshotData> data_;
};

/// Copying: all that decides the world's future: entities, free slots, links, resources, what is
/// staged, and of the schedules that are not local their clocks, their switches, what their steps
/// remember, and, in a job, how far the frame has come.
///
/// Throws Error, naming it, if a type is not trivially copyable and Weft cannot store it,
/// or if a `mutable` closure or a system object that a schedule owns cannot be copied.
[[nodiscard]] Snapshot snapshot(const World& world);

/// Takes a snapshot in the memory of an old one, which is empty if this throws.
void snapshot(const World& world, Snapshot& into);

/// Structural: from here the world goes on exactly as it did, or would have, from the snapshot.
/// What is staged now is dropped. The hooks that keep something outside the world in step run for
/// the difference. Handles issued since mean nothing, and any IdSet that has members is an error to
/// use.
///
/// Throws Error if the snapshot is empty, or of a world that registered other types or another
/// order; if a Batch is open; if a frame has removed a step since; or if a hook changes both the
/// simulation and what is outside it. If it throws, nothing has changed, unless the exception is a
/// hook's.
void restore(World& world, const Snapshot& from);

/// Copying: an empty world with the same types, one thread and no hooks. Restore a snapshot into it
/// to look at the past, while `world` goes on. It shares the transient and local resources of
/// `world`, so leave those alone.
[[nodiscard]] World blank_copy(const World& world);

/// Snapshots of the last few frames, whose memory is used again and again. For one thread at a
/// time.
class RollbackRing {
public:
    /// Throws Error for 0.
    explicit RollbackRing(std::size_t capacity);

    /// Takes a snapshot. If the ring is full, it forgets the oldest, unless this throws.
    void record(const World& world);

    /// Restores the snapshot that is `back` before the newest, and forgets those after it.
    /// Throws Error unless `back` is less than `size()`.
    void rewind(World& world, std::size_t back);

    /// Forgets the snapshots, and keeps their memory.
    void clear() noexcept { size_ = 0; }
    /// How many it holds.
    [[nodiscard]] std::size_t size() const { return slots_.empty() ? 0 : size_; }
    /// The most that it holds.
    [[nodiscard]] std::size_t capacity() const { return capacity_; }

private:
    std::size_t capacity_;
    std::vector<Snapshot> slots_; ///< One more than the capacity, so that one is always free.
    std::size_t next_ = 0;
    std::size_t size_ = 0;
};

} // namespace weft

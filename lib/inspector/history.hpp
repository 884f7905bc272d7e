#pragma once

// Snapshots of the last frames, and a copy of the world in which to look at one.

#include "inspector/views.hpp"

#include <weft/io/snapshot.hpp>

#include <mutex>

namespace weft::inspection {

class History {
public:
    static constexpr std::size_t most_frames = 600;

    explicit History(std::size_t budget) : budget_(budget) {}

    // For any thread.

    /// Frames are recorded from now until `end`.
    void keep_until(Clock::time_point end);
    /// Forgets all frames, and gives their memory back.
    void stop();
    [[nodiscard]] Json status();
    /// Runs the errand on a past frame. Throws Refusal if that is not kept.
    Json look(std::uint64_t number, const Errand& errand);

    // For a thread that holds the world.

    /// Takes a snapshot, if frames are wanted. A failure shows in `status`.
    void record(const World& world, std::optional<std::uint64_t> tick);
    /// Records unless it has a frame already.
    void begin(const World& world, std::optional<std::uint64_t> tick);

private:
    struct Frame {
        std::uint64_t number = 0;
        std::optional<std::uint64_t> tick;
        Snapshot snapshot;
    };

    /// The copy, and the frame that it shows. It has a mutex of its own, which the program's
    /// threads never take, since a restore is slow.
    struct Viewer {
        explicit Viewer(const World& original) : world(blank_copy(original)) {}

        std::mutex mutex;
        World world;
        std::optional<std::uint64_t> number;
        std::optional<std::uint64_t> tick;
    };

    /// Under the mutex: forgets old frames until so many more bytes fit. Returns a frame whose
    /// memory can be used again, or null.
    std::shared_ptr<Frame> make_room(std::size_t bytes);
    void show(Viewer& viewer, std::uint64_t number);

    const std::size_t budget_;
    std::atomic<bool> is_wanted_ = false; ///< Spares a frame the mutex.

    std::mutex mutex_;
    Clock::time_point end_;
    /// Whoever shares a frame takes and drops it under the mutex, so its count of users is exact.
    std::deque<std::shared_ptr<Frame>> frames_;
    std::size_t bytes_ = 0;
    std::uint64_t next_number_ = 0;
    std::shared_ptr<Viewer> viewer_;
    std::string problem_;
    bool is_too_large_ = false;
};

} // namespace weft::inspection

#pragma once

// A channel is one log of numbered messages, and each step that reads it has a place in that log.
// Before such a step runs, the channel is made to show the messages from that place on, and
// afterwards the place moves to their end. That is why a step that reads a channel claims it as a
// writer would. Between steps the channel shows the messages from the start of the latest frame.
// At the start of each frame, it drops those that nobody can see any more.
//
// A message for an entity that is still staged would be used up before that entity could look for
// it. So it waits at the end of the log, and steps are shown only the messages before it.
//
// A job that takes the World names no channel, so it is shown each of them. Until it has looked at
// one, its place there is *tentative*: each run moves it on, it soon lapses, and it is in no hash.
//
// A reader that stops reading would keep messages for ever. So once it is far behind, and has let
// many frames send more, it loses its place.

#include "frames/clocks.hpp"
#include "storage/resources.hpp"

#include <weft/detail/channel_type.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

/// Names a step among all of a world's.
struct ReaderKey {
    std::string clock;
    StepKey step;

    friend bool operator==(const ReaderKey&, const ReaderKey&) = default;
    friend bool operator<(const ReaderKey& a, const ReaderKey& b) {
        return a.clock != b.clock ? a.clock < b.clock : a.step < b.step;
    }
};

struct ChannelReader {
    /// A reader loses its place once it has waited for so many of its turns, and is so far behind.
    static constexpr std::uint64_t most_turns = 1024;
    static constexpr std::uint64_t most_unread = 4096;
    static constexpr std::uint64_t most_tentative_turns = 16;

    std::optional<MessageNumber> next;   ///< Nothing until the next frame, and once it has lapsed.
    std::uint64_t patience = most_turns; ///< How many more frames may send while it waits.
    bool has_lapsed = false;
    bool is_local = false;
    bool is_tentative = false;
};

/// The places in one channel, as snapshots and files keep them. All count back from its end.
struct StoredChannel {
    struct Reader {
        ReaderKey key;
        std::uint64_t unread = 0;
        std::uint64_t patience = 0;
        bool has_lapsed = false;
        bool is_tentative = false;

        friend bool operator==(const Reader&, const Reader&) = default;
    };

    friend bool operator==(const StoredChannel&, const StoredChannel&) = default;

    std::string name;
    std::uint64_t from_frame_start = 0;
    std::uint64_t from_frame_end = 0;
    std::vector<Reader> readers;
};

/// One channel of a world. Its functions are for a thread that may write the resource.
class ChannelLog {
public:
    /// Which messages a copy of the world holds.
    enum class Extent : std::uint8_t {
        all,       ///< Those that anybody can still see, apart from local readers.
        hashed,    ///< The same, without what is kept only for tentative places.
        simulation ///< Those that wait for a reader whose runs do not depend on the frame rate.
    };

    ChannelLog(const Component& resource, const ChannelType& type, std::byte* value)
        : resource_(&resource), type_(&type), value_(value) {}

    [[nodiscard]] const Component& resource() const { return *resource_; }
    [[nodiscard]] const ChannelType& type() const { return *type_; }
    [[nodiscard]] std::byte* value() const { return value_; }
    [[nodiscard]] ChannelWindow& window() const { return type_->window(value_); }
    [[nodiscard]] MessageNumber total() const { return type_->total(value_); }

    /// Shows a step the messages that it has not seen.
    void open_for(const ChannelReader& reader) const;

    /// After that step. If `has_seen`, its place moves to the end of those messages.
    void close_for(ChannelReader& reader, bool has_seen, std::uint64_t patience);

    /// For a Mailbox: whom each letter that it shows is for.
    [[nodiscard]] std::vector<Entity> shown_targets() const;

    /// Shows the messages from the start of the latest frame.
    void show_to_outside() const noexcept;

private:
    friend class Channels;

    /// The first message that is in memory, from `number` on.
    [[nodiscard]] MessageNumber kept(MessageNumber number) const;
    [[nodiscard]] MessageNumber place_of(const ChannelReader& reader) const;
    /// The end of what steps may see. A local one must not change the order of the messages.
    [[nodiscard]] MessageNumber end_of_due(bool is_local) const noexcept;
    void show(ChannelWindow::Viewer viewer, MessageNumber begin,
              MessageNumber end = ChannelWindow::open) const noexcept;

    const Component* resource_;
    const ChannelType* type_;
    std::byte* value_;
    MessageNumber frame_start_ = 0; ///< Of the latest frame.
    MessageNumber frame_end_ = 0;   ///< Of the latest frame that has ended.
    MessageNumber job_start_ = 0;   ///< What the running job was shown.
    MessageNumber job_end_ = ChannelWindow::open;
    /// Steps share in owning theirs. A place outlasts its step, for a schedule that is made anew.
    std::map<ReaderKey, std::shared_ptr<ChannelReader>> readers_;
};

/// A world's channels. Unless a function says otherwise, it is for a thread that holds the world,
/// or is in a copying call.
class Channels : NonCopyable {
public:
    /// A job that takes the World.
    struct Job {
        ReaderKey key;
        bool is_local;
        std::uint64_t patience;
        const Component* missed = nullptr; ///< A channel that it looked at after losing its place.
        bool was_first_look = false;       ///< Whether that place was tentative.
    };

    /// `provisional` is null for a scratch world, whose channels may be another's.
    void bind(const WorldDescription& description, const Resources& resources,
              const ProvisionalMap* provisional);

    // For any thread.

    [[nodiscard]] bool empty() const { return all_.empty(); }
    [[nodiscard]] const ComponentMask& ids() const { return ids_; }
    [[nodiscard]] std::span<ChannelLog> all() { return all_; }

    /// Null unless that resource is a channel.
    [[nodiscard]] ChannelLog* find(ComponentId id);

    /// The place of a step. One that has had none sees the messages of the latest frame first.
    [[nodiscard]] std::shared_ptr<ChannelReader> reader(ChannelLog& channel, const ReaderKey& key,
                                                        bool is_local);

    /// A step that is not local names this channel, so only its clock moves the channel's ticks on.
    void note_named(ComponentId id);

    /// Gives a job that takes the World a tentative place in each channel where it has none.
    void expect_job(const ReaderKey& key, bool is_local);

    /// For steps that will not read again: those of a clock, or one of them.
    void forget(const std::string& clock, const StepKey* step = nullptr) noexcept;

    // Frames. A local one moves only local channels on, unless `moves_all`.

    void begin_frame(bool moves_all);
    void end_frame(bool moves_all) noexcept;

    /// The job must last until `end_job`.
    void begin_job(Job& job);
    void end_job();

    /// After a step has thrown.
    void abandon_steps() noexcept;

    // Copies.

    /// Shows the messages that a copy holds, and returns the places in those.
    [[nodiscard]] StoredChannel show_stored(ChannelLog& channel, ChannelLog::Extent extent);

    /// Undoes `show_stored`, for all channels.
    void show_as_before() noexcept;

    /// The first message that a step which is not local has yet to see, or that was sent after the
    /// latest frame to a channel that no step reads.
    [[nodiscard]] MessageNumber first_unread(ChannelLog& channel);

    /// The end of all that any step but the running job has seen.
    [[nodiscard]] MessageNumber end_of_read(ChannelLog& channel);

    /// Makes the entries that `restore` needs.
    [[nodiscard]] std::vector<std::shared_ptr<ChannelReader>> reserve(ChannelLog& channel,
                                                                      const StoredChannel& stored);

    /// Once the channel has its restored messages. If `stored` is null, they are all unread.
    void restore(ChannelLog& channel, const StoredChannel* stored) noexcept;

private:
    [[nodiscard]] std::shared_ptr<ChannelReader> find_or_add(ChannelLog& channel,
                                                             const ReaderKey& key, bool is_local);
    /// Moves the running job's place in a channel that it has looked at.
    void note_job(ChannelLog& channel);
    void show_to_job(ChannelLog& channel) noexcept;

    std::vector<ChannelLog> all_;
    ComponentMask ids_;
    const ProvisionalMap* provisional_ = nullptr;
    ComponentMask named_; ///< Under the mutex.
    Job* job_ = nullptr;
    std::mutex mutex_; ///< For the lists of readers.
    SharedFactory<ChannelReader> make_reader_;
};

} // namespace weft::detail

#pragma once

// How far each reader of a world has come. The readers own their cursors. The world lists them, so
// that a restore or load can rewind them along with the entities. A *local* cursor is not rewound.

#include "platform/atomic_ref.hpp"
#include "storage/column.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

namespace weft::detail {

struct Memories;

/// The place of a `Changes` or a `LinkChanges`.
struct ChangeCursor {
    ComponentId component{}; ///< As `Registry::followed` takes it.
    bool is_local = false;
    /// Whether a frame of the simulation has used it. A load rewinds only such a reader: any other
    /// keeps something outside the world in step, and must learn of all that the load does.
    bool is_used_by_frames = false;
    Tick last_look{};
    /// For links. One that has looked and starts afresh cannot know who has lost their last link.
    bool has_looked = false;
};

/// The list of a `Removals`.
struct RemovalLog {
    /// After `entities` has changed. Other threads read the result for `stats`.
    void count_bytes() { as_atomic(listed_bytes).store(capacity_bytes(entities)); }

    ComponentId component{};
    bool is_local = false;
    bool is_used_by_frames = false;    ///< As for a ChangeCursor.
    std::vector<Entity> entities = {}; ///< The removals that have not been taken yet.
    std::size_t listed_bytes = 0;
};

/// The count of a query that is shuffled with a seed of its own.
struct ShuffleCursor {
    static constexpr bool is_local = false;

    std::uint64_t seed = 0;
    std::uint64_t uses = 0;
};

/// What a system with `changed`, `on_add` or `on_remove` remembers from its last run.
struct SystemCursor {
    /// After a list has changed. Other threads read the result for `stats`.
    void count_bytes() {
        as_atomic(listed_bytes).store(capacity_bytes(members) + capacity_bytes(entered));
    }

    bool is_local = false;
    Tick last_look{};
    std::vector<Entity> entered = {}; ///< The entities that may have begun to match since then.
    std::optional<std::size_t> last_count =
        {}; ///< Of the matches of a `fold`, `index` or `publish`.
    std::vector<Entity> members = {};
    /// The members that a restore has taken from a local system, whose `on_remove` is still due.
    std::vector<Entity> departed = {};
    std::size_t listed_bytes = 0;
};

/// An object outside the world, such as a schedule or a StateStack, whose state the world's
/// snapshots and files keep. Its calls come within a structural call or a ReadingCall.
class Recorded {
public:
    [[nodiscard]] virtual std::shared_ptr<const void> record() = 0;
    /// Does all that can fail, and returns what `rewind` takes.
    [[nodiscard]] virtual std::shared_ptr<const void>
    prepare_rewind(std::shared_ptr<const void> state) {
        return state;
    }
    virtual void rewind(const std::shared_ptr<const void>& prepared) noexcept = 0;

    /// For a file: adds its state.
    virtual void remember(Core& core, Memories& memories) = 0;
    /// Takes its state out of what a file held, and returns what `rewind` takes, or null if the
    /// file has none. Throws Error, with no prefix, if the state does not fit.
    [[nodiscard]] virtual std::shared_ptr<const void> prepare_load(Core& core,
                                                                   Memories& memories) = 0;

protected:
    ~Recorded() = default;
};

/// The world's way to a Recorded, which owns this. The world cannot point to the object itself:
/// that may have been made by a plug-in, whose code a weak pointer needs until it is destroyed.
struct RecordedLink {
    std::weak_ptr<Recorded> object;
};

/// A `List` of each kind of cursor.
template <template <class> class List>
using ByCursorKind =
    std::tuple<List<ChangeCursor>, List<RemovalLog>, List<ShuffleCursor>, List<SystemCursor>>;

/// Calls `visit.template operator()<Cursor>()` for each kind of cursor.
template <class Visit>
void for_each_cursor_kind(Visit visit) {
    [&]<class... Cursors>(std::tuple<std::type_identity<Cursors>...> /*kinds*/) {
        (visit.template operator()<Cursors>(), ...);
    }(ByCursorKind<std::type_identity>{});
}

/// Before an element is added: drops the expired ones, seldom enough to cost a constant.
template <class List, class IsExpired>
void drop_expired_if_full(List& list, IsExpired is_expired) {
    if (list.size() == list.capacity()) {
        std::erase_if(list, is_expired);
        list.reserve(2 * list.size());
    }
}

/// The cursors and RecordedLinks of one world. Any thread may call it. The owners change their
/// cursors only under a claim, or under both a StructureReadLock and `lock`.
class CursorRegistry {
public:
    /// One is never used twice in a world.
    enum class Number : std::uint64_t {};

    template <class T>
    [[nodiscard]] std::shared_ptr<T> add(T start) {
        Roster<T>& roster = std::get<Roster<T>>(rosters_);
        std::shared_ptr<T> added = roster.make(std::move(start));
        const std::lock_guard guard(mutex_);
        drop_expired_if_full(roster.all, [](const auto& entry) { return entry.second.expired(); });
        roster.all.emplace_back(Number{added_++}, added);
        return added;
    }

    /// By ascending number.
    template <class T>
    [[nodiscard]] std::vector<std::pair<Number, std::shared_ptr<T>>> living() {
        std::vector<std::pair<Number, std::shared_ptr<T>>> found;
        const std::lock_guard guard(mutex_);
        auto& all = std::get<Roster<T>>(rosters_).all;
        std::erase_if(all, [](const auto& entry) { return entry.second.expired(); });
        for (const auto& [number, held] : all) {
            if (std::shared_ptr<T> one = held.lock()) {
                found.emplace_back(number, std::move(one));
            }
        }
        return found;
    }

    /// Whether any cursor is local.
    [[nodiscard]] bool has_local();
    [[nodiscard]] std::size_t bytes();

    [[nodiscard]] std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }

private:
    template <class T>
    struct Roster {
        SharedFactory<T, T> make;
        std::vector<std::pair<Number, std::weak_ptr<T>>> all;
    };

    mutable std::mutex mutex_;
    std::uint64_t added_ = 0;
    decltype(std::tuple_cat(ByCursorKind<Roster>(), std::tuple<Roster<RecordedLink>>())) rosters_;
};

} // namespace weft::detail

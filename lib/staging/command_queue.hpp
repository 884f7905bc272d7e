#pragma once

// This room owns all that waits for a commit. A thread's CommandWriter fills CommandBuffers, and a
// world's CommandQueue collects them. No call here waits for another thread.
//
// Staged buffers are posted to a lock-free stack. The order of posting is the order of commit.
// TBB has nothing for this: its concurrent containers, and a thread's first use of its thread-local
// storage, spin on other threads; and its thread index is 0 on every plain thread.
//
// A commit must take a prefix of what each thread has staged, though one thread writes to several
// buffers and nobody waits for it. So the commit starts a new epoch, and reads the row counts of
// the older buffers until two readings agree. Counts only grow, and a row that it has seen makes
// all earlier ones visible, so such a reading has no gaps. It comes soon, because a writer that
// sees the new epoch moves on to new buffers. One that is stalled in mid-row simply does not
// change its count; its row goes into the next commit.
//
// If each buffer is sealed, or is the committing thread's own, no count can change. One reading is
// then enough, no epoch begins, and that thread goes on in its buffers.
//
// The order of buffers does not order what two threads stage in turn, so each command, and each
// run of entities, also has a ticket. A writer keeps its ticket for as long as that is the latest
// one issued, and otherwise takes a new one. If one call happens before another, the second writer
// reads the first one's ticket or a later one, so its own is no lower. A lone writer pays one load
// for this.

#include "exec/tuning.hpp"
#include "staging/worker_pools.hpp"
#include "storage/table.hpp"

#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace weft::detail {

class CommandWriter;

/// The size of a buffer for a writer that has filled smaller ones.
inline constexpr std::size_t full_buffer_bytes = std::size_t{64} << 10;

/// Orders what different threads stage; see the top of this file.
enum class Ticket : std::uint64_t { none };

/// A staged change to one entity.
struct Command {
    /// The numbers are those of the file format.
    enum class Kind : std::uint8_t {
        attach,
        detach,
        remove,
        set_parent,
        remove_subtree,
        link,
        unlink
    };

    static bool names_component(Kind kind) { return kind <= Kind::detach; }
    static bool names_relation(Kind kind) { return kind >= Kind::link; }

    /// For a command that names either.
    [[nodiscard]] const Component& type_in(const Registry& components) const {
        return (names_relation(kind) ? components.relations() : components)[component];
    }

    Kind kind;
    ComponentId component{};  ///< Or relation.
    std::uint32_t ticket = 0; ///< Its low half. Unused if the buffer has a ticket.
    Entity target;            ///< Of the command: the child, or the source of a link.
    Entity other = {};        ///< The parent, or the target of a link.
    /// To attach or link. Null for a tag, and once it has been moved out and destroyed.
    std::byte* value = nullptr;
};

/// Counts the commits that have begun.
enum class Epoch : std::uint64_t {};

enum class BatchNumber : std::uint64_t {};

/// Consecutive rows of a buffer that have one ticket.
struct StagedRun {
    std::int64_t order; ///< Lower for an earlier ticket. Batches come after all else.
    std::uint32_t first;
    std::uint32_t count;
};

/// Staged entities of one combination of components, column by column, like a small table. Or else
/// staged commands, one to a row, with their values packed downwards from the end of the memory.
///
/// One thread writes rows and publishes their number, while a commit may be taking the earlier
/// ones. The writer seals the buffer when it is done with it, and only then may it be freed.
///
///     0 <= taken <= cut <= published() <= capacity
struct CommandBuffer : PoolObject<CommandBuffer> {
    /// Room for about `rows` rows, and at least one.
    CommandBuffer(const Registry& registry, const ComponentMask& components, std::size_t rows,
                  MemoryPool& pool);
    /// Room for commands and their values, of `bytes` in all.
    CommandBuffer(const Registry& registry, std::size_t bytes, MemoryPool& pool);
    ~CommandBuffer() { drop_rows(published()); }

    [[nodiscard]] MemoryPool* release_pool() const { return columns.get_allocator().pool(); }

    [[nodiscard]] std::uint32_t published() const {
        // Pairs with the release store in StagedRow::publish.
        return row_count.load(std::memory_order_acquire);
    }

    /// The writer's last touch.
    void seal() noexcept {
        // Pairs with the acquire load in `is_sealed`.
        sealed_.store(true, std::memory_order_release);
    }

    [[nodiscard]] bool is_sealed() const {
        // Pairs with the release store in `seal`.
        return sealed_.load(std::memory_order_acquire);
    }
    /// Whether nothing more can come of it.
    [[nodiscard]] bool spent() const { return is_sealed() && taken == published(); }

    /// For its writer: whether it has no room for another entity, or for that one's ticket.
    [[nodiscard]] bool is_full() const { return published() == capacity || marks_ > capacity; }

    /// For the writer of a buffer of entities: the rows from the next one on have this ticket.
    void mark_ticket(Ticket latest);

    /// Visits the rows from `taken` up to `cut`, in order. `latest` is the queue's latest ticket.
    void for_each_due_run(Ticket latest, FunctionRef<void(const StagedRun&)> visit) const;

    /// For a spent buffer of entities: makes it as new.
    void reset() noexcept;

    /// Takes the rows up to `end` by destroying the values that they still hold.
    void drop_rows(std::uint32_t end) noexcept;

    // The writer's.
    std::atomic<std::uint32_t> row_count = 0;
    /// Set before a row is published whose values may be more than bytes.
    std::atomic<bool> has_objects = false;

    // Fixed by the time that the buffer is posted.
    std::uint32_t capacity = 0;
    std::size_t rows_asked = 0;            ///< What that was worked out from.
    Serial first_serial{};                 ///< That of row 0; the others follow.
    const CommandWriter* writer = nullptr; ///< It may be gone, so it is only compared.
    Epoch epoch{};
    Ticket ticket = Ticket::none; ///< For all its rows, if it came from a PassCommands.
    std::optional<BatchNumber> batch;
    bool is_of_frame = false; ///< Whether a frame or its hooks left it staged.
    bool is_local = false;    ///< Whether a local frame staged it.
    ComponentMask mask;
    PoolVector<Column> columns;
    Command* commands = nullptr; ///< Null for a buffer of entities.

    // The commit's.
    CommandBuffer* next = nullptr;
    std::uint32_t taken = 0;
    std::uint32_t cut = 0;        ///< Where the running commit stops.
    const Table* table = nullptr; ///< That of its mask, as of this version of the tables.
    std::uint64_t tables_version = 0;

private:
    /// The low half of the ticket of the entities from `row` on.
    struct TicketMark {
        std::uint32_t row;
        std::uint32_t ticket;
    };

    [[nodiscard]] TicketMark& mark(std::uint32_t number) const {
        return number == 0 ? first_mark_ : typed<TicketMark>(later_marks_.data())[number - 1];
    }

    const Registry* registry_;
    std::atomic<bool> sealed_ = false;
    Allocation memory_;
    mutable TicketMark first_mark_{};
    Allocation later_marks_; ///< Only once threads have taken turns.
    std::atomic<std::uint32_t> marks_ = 0;
};

/// The serials of a buffer that waits in a PassCommands, so that a commit can tell an entity that
/// may yet come from one that never will. The queue frees it once it has been released.
struct HeldSerials : PoolObject<HeldSerials> {
    HeldSerials(const CommandBuffer& buffer, MemoryPool& source)
        : first(buffer.first_serial), count(buffer.capacity), pool(&source) {}

    [[nodiscard]] MemoryPool* release_pool() const { return pool; }

    Serial first;
    std::uint32_t count;
    std::atomic<bool> released = false; ///< Set after the buffer is posted or dropped.
    HeldSerials* next = nullptr;
    MemoryPool* pool;
};

/// What is staged for one world. Writers share in owning it, since they can outlive the world.
class CommandQueue : NonCopyable {
public:
    CommandQueue(std::shared_ptr<const Registry> registry, std::size_t workers)
        : registry_(std::move(registry)), pools_(workers, tuning::spare_staging_bytes) {}
    ~CommandQueue();

    // For any thread. Lock-free.

    [[nodiscard]] const Registry& registry() const { return *registry_; }
    /// The calling thread's: for buffers, their writers, and the lists that a commit makes of their
    /// commands.
    [[nodiscard]] MemoryPool& pool() { return pools_.own(); }
    [[nodiscard]] std::size_t bytes() const { return pools_.bytes(); }

    [[nodiscard]] Epoch epoch() const {
        // Pairs with nothing: a writer needs only to see a new epoch soon, and never an older one.
        return Epoch{epoch_.load(std::memory_order_relaxed)};
    }

    [[nodiscard]] std::unique_ptr<CommandBuffer> make_entity_buffer(const ComponentMask& mask,
                                                                    std::size_t rows);
    [[nodiscard]] std::unique_ptr<CommandBuffer> make_command_buffer(std::size_t bytes) {
        MemoryPool& own = pool();
        return std::unique_ptr<CommandBuffer>(new (own) CommandBuffer(*registry_, bytes, own));
    }
    /// Takes a chain of buffers, newest first. They all land in one commit.
    void post(CommandBuffer* newest, Epoch epoch, Ticket ticket) noexcept;

    // These pair with nothing: all threads agree on the order of the changes to one atomic.
    [[nodiscard]] Ticket latest_ticket() const {
        return Ticket{tickets_.load(std::memory_order_relaxed)};
    }
    [[nodiscard]] Ticket new_ticket() {
        return Ticket{tickets_.fetch_add(1, std::memory_order_relaxed) + 1};
    }
    [[nodiscard]] Ticket renew_ticket(Ticket held) {
        return held == latest_ticket() ? held : new_ticket();
    }

    /// A restore or load is refused unless this is 0.
    std::atomic<std::size_t> open_batches = 0;

    /// For a buffer of entities that goes to a PassCommands, before any row is written.
    [[nodiscard]] HeldSerials* hold(const CommandBuffer& buffer);

    // For the holder of a structural claim.

    /// Whether a commit would find nothing to take or to free.
    [[nodiscard]] bool empty() const {
        return received_ == nullptr && posted_ == nullptr && newly_held_ == nullptr;
    }

    /// Sets `cut` in each buffer, and returns how many have rows to take. Nothing is taken yet.
    [[nodiscard]] std::size_t cut();
    /// As `cut`, if no buffer is open but those of the calling thread's writer, which may be null.
    /// It calls `accept(CommandBuffer&)` for each buffer that has rows to take, in order. Returns
    /// false if another buffer is open, or one is not accepted.
    template <class Accept>
    [[nodiscard]] bool try_cut_at_rest(const CommandWriter* own, Accept accept) {
        receive();
        for (CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
            if ((buffer->writer != own && !buffer->is_sealed()) || buffer->epoch < first_kept_) {
                return false;
            }
            buffer->cut = buffer->published();
            if (buffer->cut > buffer->taken && !accept(*buffer)) {
                return false;
            }
        }
        return posted_ == nullptr; // A writer posts its next buffer before it seals the last.
    }
    /// Whether a buffer of entities that was open at the cut ends before this serial.
    [[nodiscard]] bool has_open_serials_below(Serial end) const {
        for (const CommandBuffer* buffer = received_; buffer != nullptr; buffer = buffer->next) {
            if (buffer->commands == nullptr && buffer->first_serial + buffer->capacity < end &&
                !buffer->is_sealed()) {
                return true;
            }
        }
        return false;
    }
    /// After a `cut` that found any: appends the buffers that have rows to take, in order.
    void list_due(std::pmr::vector<CommandBuffer*>& buffers) const;

    /// Calls `visit(first, end)` for the serials of PendingSerials. Two runs overlap only if a
    /// buffer has been posted and is still held too.
    void for_each_pending(FunctionRef<void(Serial, Serial)> visit) const;
    /// Whether a batch or a pass held entities back at the last cut. It may yet drop them.
    [[nodiscard]] bool has_held_serials() const { return held_ != nullptr; }

    /// Whether a PassCommands holds any of these serials, apart from those of some buffers.
    [[nodiscard]] bool holds_any(Serial first, std::size_t count,
                                 std::span<const CommandBuffer* const> ignored);

    /// From now on, no new entity gets a lower serial.
    void skip_serials(Serial first) noexcept;

    /// Above that of every entity so far.
    [[nodiscard]] Serial next_serial() const { return Serial{serials_.load()}; }

    [[nodiscard]] bool has_any_staged() { return has_any_untaken(false); }
    [[nodiscard]] bool has_any_left_by_frames() { return has_any_untaken(true); }

    /// Destroys what a commit would take. Rows that were being written meanwhile go later.
    void discard() noexcept;

    /// Frees the buffers that are spent, and forgets the serials that are no longer held.
    void free_spent() noexcept;

    /// Frees the spent buffers, and gives back spare memory.
    void shrink() noexcept;

    /// Destroys every staged value. Returns whether there was any: destructors can stage more.
    bool drop_rows() noexcept;

private:
    void receive() noexcept;
    void receive_held() noexcept;
    bool has_any_untaken(bool only_of_frames);
    void settle_counts() noexcept;
    bool read_counts(Epoch due) noexcept;

    // Every insert reads the epoch, so it shares no cache line with what changes more often.
    alignas(cache_line) std::atomic<std::uint64_t> epoch_ = 0;
    std::shared_ptr<const Registry> registry_;

    alignas(cache_line) std::atomic<std::uint64_t> tickets_ = 1;

    alignas(cache_line) std::atomic<CommandBuffer*> posted_ = nullptr; ///< Newest first.
    std::atomic<std::uint64_t> serials_ = 0;
    std::atomic<HeldSerials*> newly_held_ = nullptr;
    /// A spent buffer of entities. Small commits in a row mostly need the same one again.
    std::atomic<CommandBuffer*> spare_ = nullptr;
    alignas(cache_line) WorkerPools pools_;

    CommandBuffer* received_ = nullptr; ///< Oldest first.
    CommandBuffer** received_end_ = &received_;
    CommandBuffer* first_due_ = nullptr; ///< Of the latest `cut` that found any.
    HeldSerials* held_ = nullptr;
    Epoch first_kept_{}; ///< Earlier rows were staged before, or during, a `discard`.
};

} // namespace weft::detail

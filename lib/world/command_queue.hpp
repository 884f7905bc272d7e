#pragma once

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
// The order of buffers does not order commands that two threads stage in turn, so each command
// also has a ticket. A writer keeps its ticket for as long as that is the latest one issued, and
// otherwise takes a new one. If one command happens before another, the second writer reads the
// first one's ticket or a later one, so its own is no lower. A lone writer pays one load for this.

#include "storage/table.hpp"

#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <vector>

namespace weft::detail {

/// Memory for staging. It keeps blocks of `block_bytes` for reuse, since malloc would hand them
/// back to the system after each commit, and every page would fault again. Lock-free.
class BlockPool final : public std::pmr::memory_resource, NonCopyable {
public:
    static constexpr std::size_t block_bytes = std::size_t{64} << 10;

    ~BlockPool() override;

    /// All that is allocated, in use or spare.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    /// For what buffers take from the heap themselves.
    void count_bytes(std::ptrdiff_t change) noexcept { bytes_ += static_cast<std::size_t>(change); }

    void release_spares() noexcept;

private:
    // The spares are a stack whose height is only a hint. A block belongs to whoever exchanges it
    // out of its cell, so a race can strand a block or miss one, but never share one. The cells
    // come in pages, which are made as the stack first grows, and then stay.
    static constexpr std::size_t page_cells = 64;
    using Page = std::array<std::atomic<void*>, page_cells>;

    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    void* take_spare() noexcept;
    void* keep_spare(void* block) noexcept;
    void release(void* memory, std::size_t bytes, std::size_t alignment) noexcept;

    std::array<std::atomic<Page*>, 128> pages_{};
    std::atomic<std::size_t> height_ = 0;
    std::atomic<std::size_t> bytes_ = 0;
};

/// Orders the commands of different threads; see the top of this file.
enum class Ticket : std::uint64_t { none };

/// A staged change to one entity.
struct Command {
    enum class Kind : std::uint8_t { attach, detach, remove, set_parent };

    Kind kind;
    ComponentId component{};
    std::uint32_t ticket = 0; ///< Its low half. Unused if the buffer has a ticket.
    Entity target;
    Entity parent = {};
    std::byte* value = nullptr; ///< To attach. Null for a tag, and once it has been moved out.
};

/// Counts the commits that have begun.
enum class Epoch : std::uint64_t {};

enum class BatchNumber : std::uint64_t {};

/// Staged entities of one combination of components, column by column, like a small table. Or else
/// staged commands, one to a row, with their values packed downwards from the end of the memory.
///
/// One thread writes rows and publishes their number, while a commit may be taking the earlier
/// ones. The writer seals the buffer when it is done with it, and only then may it be freed.
///
///     0 <= taken <= cut <= published() <= capacity
struct CommandBuffer : NonCopyable {
    /// Room for about `rows` rows, and at least one.
    CommandBuffer(const Registry& registry, const ComponentMask& components, std::size_t rows,
                  BlockPool& pool);
    /// Room for commands and their values, of `bytes` in all.
    CommandBuffer(const Registry& registry, std::size_t bytes, BlockPool& pool);
    ~CommandBuffer() {
        drop_rows(published());
        pool_->count_bytes(-overhead());
    }

    [[nodiscard]] std::uint32_t published() const {
        // Pairs with the release store in StagedRow::publish.
        return row_count.load(std::memory_order_acquire);
    }

    /// The writer's last touch.
    void seal() noexcept {
        // Pairs with the acquire load in `spent`.
        sealed_.store(true, std::memory_order_release);
    }

    /// Whether nothing more can come of it.
    [[nodiscard]] bool spent() const {
        // Pairs with the release store in `seal`.
        return sealed_.load(std::memory_order_acquire) && taken == published();
    }

    [[nodiscard]] std::span<Command> due_commands() const {
        return {commands + taken, commands + cut};
    }

    /// Takes the rows up to `end` by destroying the values that they still hold.
    void drop_rows(std::uint32_t end) noexcept;

    // The writer's.
    std::atomic<std::uint32_t> row_count = 0;

    // Fixed by the time that the buffer is posted.
    std::uint32_t capacity = 0;
    Serial first_serial{}; ///< That of row 0; the others follow.
    Epoch epoch{};
    Ticket ticket = Ticket::none; ///< For all its commands, if it came from a PassCommands.
    std::optional<BatchNumber> batch;
    bool is_of_frame = false; ///< Whether a frame left it staged, so that snapshots keep it.
    ComponentMask mask;
    std::vector<Column> columns;
    Command* commands = nullptr; ///< Null for a buffer of entities.

    // The commit's.
    CommandBuffer* next = nullptr;
    std::uint32_t taken = 0;
    std::uint32_t cut = 0; ///< Where the running commit stops.

private:
    [[nodiscard]] std::ptrdiff_t overhead() const {
        return static_cast<std::ptrdiff_t>(sizeof(CommandBuffer) + capacity_bytes(columns));
    }

    const Registry* registry_;
    BlockPool* pool_;
    std::atomic<bool> sealed_ = false;
    Allocation memory_;
};

/// The serials of a buffer that waits in a PassCommands, so that a commit can tell an entity that
/// may yet come from one that never will. The queue frees it once it has been released.
struct HeldSerials {
    Serial first;
    std::uint32_t count;
    std::atomic<bool> released = false; ///< Set after the buffer is posted or dropped.
    HeldSerials* next = nullptr;
};

/// What is staged for one world. Writers share in owning it, since they can outlive the world.
class CommandQueue : NonCopyable {
public:
    explicit CommandQueue(std::shared_ptr<const Registry> registry)
        : registry_(std::move(registry)) {}
    ~CommandQueue();

    // For any thread. Lock-free.

    [[nodiscard]] const Registry& registry() const { return *registry_; }
    [[nodiscard]] std::size_t bytes() const { return pool_.bytes(); }

    [[nodiscard]] Epoch epoch() const {
        // Pairs with nothing: a writer needs only to see a new epoch soon, and never an older one.
        return Epoch{epoch_.load(std::memory_order_relaxed)};
    }

    [[nodiscard]] std::unique_ptr<CommandBuffer> make_entity_buffer(const ComponentMask& mask,
                                                                    std::size_t rows);
    [[nodiscard]] std::unique_ptr<CommandBuffer> make_command_buffer(std::size_t bytes) {
        return std::make_unique<CommandBuffer>(*registry_, bytes, pool_);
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

    /// For a buffer of entities that goes to a PassCommands, before any row is written.
    [[nodiscard]] HeldSerials* hold(const CommandBuffer& buffer);

    // For the holder of a structural claim.

    /// Sets `cut` in each buffer, and lists in order those with rows to take. Nothing is taken
    /// yet.
    [[nodiscard]] std::vector<CommandBuffer*> cut();

    /// As of the latest `free_spent`: whether a later commit may create this entity. Several
    /// threads may ask at once.
    [[nodiscard]] bool is_pending(Serial serial) const;

    /// Whether a PassCommands holds any of these serials, apart from those of some buffers.
    [[nodiscard]] bool holds_any(Serial first, std::size_t count,
                                 std::span<const CommandBuffer* const> ignored);

    /// From now on, no new entity gets a lower serial.
    void skip_serials(Serial first) noexcept;

    /// In order: the buffers that frames have left staged.
    [[nodiscard]] std::vector<const CommandBuffer*> left_by_frames();

    /// Destroys what a commit would take. Rows that were being written meanwhile go later.
    void discard() noexcept;

    /// Frees the buffers that are spent, and forgets the serials that are no longer held.
    void free_spent() noexcept;

    /// The same, and gives back spare memory.
    void shrink() noexcept;

    /// Destroys every staged value. Returns whether there was any: destructors can stage more.
    bool drop_rows() noexcept;

private:
    void receive() noexcept;
    void receive_held() noexcept;
    void settle_counts() noexcept;
    bool read_counts(Epoch due) noexcept;

    // Every insert reads the epoch, so it shares no cache line with what changes more often.
    alignas(cache_line) std::atomic<std::uint64_t> epoch_ = 0;
    std::shared_ptr<const Registry> registry_;

    alignas(cache_line) std::atomic<std::uint64_t> tickets_ = 1;

    alignas(cache_line) std::atomic<CommandBuffer*> posted_ = nullptr; ///< Newest first.
    std::atomic<std::uint64_t> serials_ = 0;
    std::atomic<HeldSerials*> newly_held_ = nullptr;
    BlockPool pool_;

    CommandBuffer* received_ = nullptr; ///< Oldest first.
    CommandBuffer** received_end_ = &received_;
    HeldSerials* held_ = nullptr;
    Epoch first_kept_{}; ///< Earlier rows were staged before, or during, a `discard`.
};

} // namespace weft::detail

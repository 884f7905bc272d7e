#pragma once

// The only code that changes a world's structure: which entities exist, in which rows, and with
// which links. Everything else sees the Storage as const. So it alone has to keep the entity
// index, the hierarchy, the change ticks, the held sets and the hooks in step with the rows.
//
// A transaction has four stages, all within one structural call:
//
// 1. The caller describes the change: `create`, `move` (also to death), `permute`, `replace_all`.
// 2. `prepare` reserves all the memory. Up to here anything may throw, and nothing shows.
// 3. `apply` runs the `on_remove` hooks and makes the change, in parallel. It cannot fail.
// 4. `finish` runs the `on_add` hooks, and rethrows the first exception from any hook.
//
// `apply` appends the new rows first, then the rows that change tables, and then closes the gaps by
// swap-remove. Each of these follows from the description alone, so workers may take the blocks in
// any order. Toggled components follow their rows by a TogglePlan, and a LinkPlan edits relations.

#include "change/link_plan.hpp"
#include "change/local_values.hpp"
#include "change/toggle_plan.hpp"
#include "exec/workers.hpp"
#include "observe/observers.hpp"
#include "sets/sets.hpp"

#include <map>
#include <optional>
#include <vector>

namespace weft::detail {

/// A copy of a world's rows and entity index, as bytes.
struct StorageCopy {
    struct ToggledCopy {
        ComponentId id{};
        std::vector<RowBlock> members;
        std::vector<Tick> change_ticks; ///< For each of those.
        Buffer<std::byte> values;       ///< Of the members alone, if their bytes were copied.
    };
    struct TableCopy {
        ComponentMask mask;
        Buffer<Entity> handles;
        std::vector<Buffer<std::byte>> columns; ///< Each is empty unless its bytes were copied.
        std::vector<Tick> change_ticks;
        std::vector<ToggledCopy> toggled;
    };

    std::vector<TableCopy> tables;
    EntityIndex::Slots slots;
    ComponentMask records_writes; ///< The components that the change ticks are for.
    Tick clock{};
    EntityTicks entity_ticks;
};

class Transaction : NonCopyable {
public:
    /// Where the values of new rows come from. With no columns, the caller builds them in the
    /// table: before `apply`, or for a trivial column before `finish`.
    struct Source {
        std::span<const Column> columns;
        Row first{};
    };

    /// A staged value for an entity that moves, or stays. `apply` moves it in, and unless it is
    /// trivial sets the pointer to null.
    struct Assignment {
        Entity entity;
        const Component* component;
        std::byte** value;
        bool replaces;
    };

    explicit Transaction(Core& core);
    /// Unless it was applied, takes out the tables and gives back the room that it made.
    ~Transaction();

    /// For the caller's own plans. It lasts as long as the transaction.
    [[nodiscard]] std::pmr::memory_resource& arena() { return arena_; }

    /// Finds the table, or adds it to the end of storage order.
    const Table& table_for(const ComponentMask& mask);

    /// With the rows that it has been told to gain so far.
    [[nodiscard]] std::size_t size_after_growth(const Table& table) const;

    // Create.

    /// New entities at the end of a table, whose values `apply` moves in. Returns their first row.
    Row create(const Table& table, std::size_t count, Source values);

    /// The new rows from `first` on also have the toggled ones of these components, whose values
    /// `apply` moves in. It makes room for all that the table has been told to gain so far.
    void add_toggled(const Table& table, Row first, std::size_t count,
                     const ComponentMask& components, Source values);
    /// Adds the toggled components that each row has in a table that is in no world.
    void add_toggled(const Table& table, Row first, Table& from);

    /// The handles of all that is created, in that order. Good until the next stage.
    [[nodiscard]] HandleRange new_handles() const {
        return storage_->entities.next_handles(created_);
    }
    /// After `prepare`.
    [[nodiscard]] IdSet new_entities() const;

    // Destroy and move.

    /// Attaches the component to the members, or detaches it. The set must be the transaction's
    /// only subject. After `apply`, it has the new rows, where a gained component is raw memory for
    /// the caller to fill. Throws Error for a read-only table.
    void reshape(SetState& set, const Component& component, bool gains);

    // For many entities that each go their own way. They may be new ones.

    /// To another table, or with a null table to their death.
    void move(const RowBlock& rows, const Table* to);

    /// Before `move`: the staged commands on toggled components, in their order. A null value
    /// detaches. Those on read-only rows are skipped.
    void reserve_toggles(std::size_t count) { toggles_->reserve_commands(count); }
    void toggle(Location at, const Component& component, std::byte** value) {
        Table& table = storage_->tables[at.table];
        if (table.is_read_only()) {
            return;
        }
        if (index(at.row) >= table.capacity()) {
            reserve_new_rows(table);
        }
        if (value != nullptr) {
            toggles_->attach(table, component, at.row, value);
        } else {
            toggles_->detach(table, component, at.row);
        }
    }

    /// Whether `announce` has to be called for each such entity.
    [[nodiscard]] bool is_watched() const { return hooks_.is_watched(); }
    /// The entity ends up with the components `after`, of which it never went without `kept`,
    /// and was given values for `attached`. Hooks run in the order of these calls.
    void announce(Entity entity, Location from, const ComponentMask& after,
                  const ComponentMask& kept, const ComponentMask& attached);

    /// Lists may be applied in parallel. Values that are not trivial go in the order of the calls.
    void assign(PoolVector<Assignment> list, bool is_trivial) {
        assignments_.push_back({std::move(list), is_trivial});
    }

    /// For a staged command that is left out: `finish` throws an Error with the first such reason.
    void refuse(std::string why) {
        if (refusal_.empty()) {
            refusal_ = std::move(why);
        }
    }
    [[nodiscard]] bool has_refused() const { return !refusal_.empty(); }

    /// These two are applied in the order of the calls. A link that would close a cycle is refused.
    void set_parent(Entity child, Entity parent);
    void leave_hierarchy(Entity dying);

    /// For edits of relations. An entity that dies loses its links without being named here.
    [[nodiscard]] LinkPlan& links() { return links_ ? *links_ : start_link_plan(); }

    // Permute and replace.

    /// Row `i` of the table is to be what row `order[i]` is now.
    void permute(const Table& table, Buffer<std::uint32_t> order);

    /// Drops all rows of these read-only tables. Their entities either are `gone`, or get a row
    /// again from `refill`, along with `added` new ones.
    void clear_tables(std::span<const Table* const> tables, std::vector<Entity> gone,
                      std::size_t added);
    Row refill(const Table& table, std::span<const Entity> handles, Source values);

    /// Replaces all rows and handles. Every set that has members expires. The caller fills the
    /// columns that the copy lacks, after `apply`. The entities that `survive` keep their local
    /// components. Of the hooks, only those for the local components that are lost run.
    void replace_all(const StorageCopy& copy, const Survivors& survive);
    /// Replaces everything, by taking the tables and the index of another Storage.
    void replace_all(Storage& contents);
    void replace_hierarchy(Forest forest) { other_forest_ = std::move(forest); }
    /// With one for each relation.
    void replace_relations(std::vector<LinkTable> tables) { other_relations_ = std::move(tables); }

    // The other stages.

    /// Throws Error if the world would have too many entities.
    void prepare();
    /// `after_hooks` is called when those have run, and nothing has changed yet.
    void apply(FunctionRef<void()> after_hooks = [] {}) noexcept;
    void finish() {
        hooks_.run_on_add();
        if (refused_parent_ || has_refused()) {
            throw_refusal();
        }
    }

    /// For a caller that ends the lives of replaced values itself, between `prepare` and `apply`.
    void save_replaced_values() noexcept { hooks_.save_replaced_values(); }

    /// All three.
    void run() {
        prepare();
        apply();
        finish();
    }

    // All four stages at once, for one entity, with no plan to allocate.

    static Entity create_one(Core& core, const Shape& shape, std::span<const Value> values);
    /// The same if that needs no allocation, in a world with no `on_add` hook. The values are raw
    /// memory, in the columns that it lists in the order of the shape.
    static NewRow try_create_raw(Core& core, const Shape& shape, std::byte** columns) noexcept;
    /// Returns false if it was dead. It takes nobody along.
    static bool destroy_one(Core& core, Entity entity);
    /// Moves the values in. Throws Error if the entity is dead or read-only.
    static void attach_one(Core& core, Entity entity, const Shape& shape,
                           std::span<const Value> values);
    /// A receiver is for a shape of one component.
    static void detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver);
    /// Both must be alive, and it must not close a cycle.
    static void set_parent_one(Core& core, Entity child, Entity parent);
    /// It must keep the relation's rules. Moves from the value.
    static void link_one(Core& core, const Component& relation, LinkPair link, std::byte* value);
    static void unlink_one(Core& core, const Component& relation, LinkPair link) noexcept;

    /// All four stages for a set, and for those that go with its members. Returns how many it
    /// removed. If `takes_children`, the descendants of those who go with them go too.
    static std::size_t destroy_set(Core& core, SetState& set, bool takes_children = false);
    /// Removes entities that go to another world, and so take nobody along. `last_chance` is
    /// called when nothing else can fail any more, and nothing has changed yet.
    static void destroy_emigrants(Core& core, SetState& set, FunctionRef<void()> last_chance);

    /// Makes room for `count` more entities with these components.
    static void reserve(Core& core, const ComponentMask& mask, std::size_t count);
    /// Gives back spare memory.
    static void trim(Core& core);
    /// For a world that is being destroyed.
    static void destroy_all(Core& core) noexcept;

private:
    /// Rows that are appended to one table.
    struct Append {
        Table* table;
        Row first;
        std::size_t count;
        Source values;
        std::size_t number;    ///< Of its first entity, among the new handles,
        const Entity* handles; ///< or among these.
    };
    /// One block's members, on their way to the end of another table.
    struct Transfer {
        Table* to;
        const Table* from;
        const RowBlock* block;
        Row first;
    };
    /// One block of rows that leave their table.
    struct Removal {
        std::size_t plan;      ///< In `swap_removes_`.
        std::size_t block;     ///< Among that plan's.
        const RowBlock* dying; ///< Null if none of them are.
        std::size_t first_free_entry;
    };
    struct AssignmentList {
        PoolVector<Assignment> items;
        bool is_trivial;
    };
    struct ParentChange {
        Entity child;
        std::optional<Entity> parent; ///< Nothing if the child is dying.
    };
    struct Permutation {
        Table* table;
        Buffer<std::uint32_t> order;
        ChangeTicks old_ticks;
    };
    struct ReleaseSpares {
        void operator()(MemoryPool* pool) const noexcept { pool->release_spares(); }
    };
    template <bool Toggles>
    class PageRelease;
    template <bool Toggles>
    class OneRowMove;

    template <bool Toggles>
    static Entity create_one(Core& core, const Shape& shape, std::span<const Value> values);
    template <bool Toggles>
    static bool destroy_one(Core& core, Entity entity);
    template <bool Toggles>
    static void attach_one(Core& core, Entity entity, const Shape& shape,
                           std::span<const Value> values);
    template <bool Toggles>
    static void detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver);

    [[nodiscard]] Table& writable(const Table& table) const { return storage_->tables[table.id()]; }
    /// Returns where the rows will start.
    Row grow(const Table& table, std::size_t count);
    void reserve_new_rows(const Table& table);
    void reserve_rows(Table& table, std::size_t rows);
    Row transfer(const Table& to, const Table& from, std::span<const RowBlock> blocks);

    /// Both the table and the index must have room.
    static Entity append_one(Storage& storage, Table& table) noexcept;

    void toggle(const RowSet& rows, const Component& component, bool gains);

    void destroy(SetState& set);
    void announce_replacements(const Table& table, std::span<const RowBlock> blocks,
                               const Component& component);
    LinkPlan& start_link_plan();
    [[noreturn]] void throw_refusal() const;

    void plan_moves();
    void plan_toggled_moves();
    void plan_swap_removes();
    void plan_on_add_hooks();
    void displace_sets();

    void apply_appends() noexcept;
    void apply_links() noexcept;
    void apply_transfers() noexcept;
    void apply_assignments() noexcept;
    void apply_swap_removes() noexcept;
    bool remove_trivial(const Removal& removal, std::span<Entity> free_entries) const noexcept;
    void apply_permutation(const Permutation& permutation) const noexcept;
    void apply_replacement() noexcept;
    void apply_toggled_copies() const noexcept;

    Core* core_;
    Storage* storage_;
    /// A transaction that fails or adds tables is no part of a steady frame, so it leaves no
    /// spares. This comes before all that takes memory from the pool.
    std::unique_ptr<MemoryPool, ReleaseSpares> spares_to_release_;
    std::array<std::byte, 2048> first_bytes_; ///< Of the arena.
    std::pmr::monotonic_buffer_resource arena_;
    HookQueue hooks_;

    // Room.
    Tables::Additions new_tables_;
    const Table* latest_table_ = nullptr;
    std::pmr::map<TableId, std::size_t> sizes_{
        &arena_}; ///< Once the appends and transfers are done.
    std::pmr::vector<std::pair<Table*, std::size_t>> old_capacities_{&arena_};
    std::optional<EntityIndex::Reservation> new_slots_;

    // Create.
    std::pmr::vector<Append> appends_{&arena_};
    std::size_t created_ = 0;
    bool new_entities_gain_ = false; ///< Whether a move gives one a component with a hook.

    // Destroy and move. `TableId::none` is death.
    std::pmr::map<std::pair<TableId, TableId>, RowSetBuilder> moves_{&arena_};
    std::pmr::vector<RowSet> moved_rows_{&arena_};
    std::pmr::vector<Transfer> transfers_{&arena_};
    std::pmr::vector<AssignmentList> assignments_{&arena_};
    std::pmr::vector<ParentChange> parent_changes_{&arena_};
    std::optional<ParentChange> refused_parent_; ///< The first that `apply` found to close a cycle.
    std::string refusal_;
    std::optional<LinkPlan> links_;
    RowSet own_leaving_, own_dying_;
    const RowSet* leaving_ = &own_leaving_;
    const RowSet* dying_ = &own_dying_;
    std::pmr::vector<SwapRemovePlan> swap_removes_{&arena_};
    std::pmr::vector<Removal> removals_{&arena_};
    SetState* subject_ = nullptr;
    RowSet subject_after_;
    RowSet moving_; ///< All rows that will hold another entity, or none. Empty if no set cares.

    // Permute and replace.
    std::vector<Permutation> permutations_;
    Allocation scratch_;
    std::vector<Table*> cleared_; ///< For a copy, all tables, in their new order.
    std::vector<Entity> gone_;
    const StorageCopy* copy_ = nullptr;
    CopyList copies_;
    Storage* other_storage_ = nullptr;
    std::optional<Forest> other_forest_;
    std::vector<LinkTable> other_relations_;

    /// Nothing in a world without toggled components. It ends before the new tables do.
    std::optional<TogglePlan> toggles_;
    std::optional<LocalValues> local_values_;
};

/// For `Transaction::refuse`.
std::string why_not_parent(Entity child, Entity parent);

/// Throws the Error for changing a component in a read-only table.
[[noreturn]] void refuse_read_only(const Component& component);

} // namespace weft::detail

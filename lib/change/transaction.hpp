#pragma once

// Changes many rows at once: it creates entities, moves them between tables, destroys them, and
// edits their links. A transaction has four stages, all within one structural call:
//
// 1. The caller describes the change: `create`, `move` (also to death), or the calls on a set.
// 2. `prepare` reserves all the memory. Up to here anything may throw, and nothing shows.
// 3. `apply` runs the `on_remove` hooks and makes the change, in parallel. It cannot fail.
// 4. `finish` runs the `on_add` hooks, and rethrows the first exception from any hook.
//
// `apply` appends the new rows first, then the rows that change tables, and then closes the gaps by
// swap-remove. Each of these follows from the description alone, so workers may take the blocks in
// any order. Toggled components follow their rows by a TogglePlan, and a LinkPlan edits relations.

#include "change/link_plan.hpp"
#include "change/reservations.hpp"
#include "exec/workers.hpp"
#include "observe/hook_queue.hpp"
#include "sets/sets.hpp"

#include <map>
#include <optional>
#include <vector>

namespace weft::detail {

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

    /// Unless it is applied, its destructor takes out the tables and gives back the room it made.
    explicit Transaction(Core& core);

    /// For the caller's own plans. It lasts as long as the transaction.
    [[nodiscard]] std::pmr::memory_resource& arena() { return room_.arena(); }

    /// Finds the table, or adds it to the end of storage order.
    const Table& table_for(const ComponentMask& mask) { return room_.table_for(mask); }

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

    // For the members of a set. Each of these reads the tables as they are before the transaction,
    // so it must be the whole description, and throws Error otherwise; only links and new ghosts
    // may follow `destroy`. It tells the hooks, and the set is given its members' new rows.

    void destroy(SetState& set);
    /// Gives each member a copy of the value. Throws Error for a read-only table, as `detach` does.
    void attach(SetState& set, const Component& component, Value value);
    void detach(SetState& set, const Component& component);

    /// For entities that go to another world: drops what their local hooks stage or send.
    void confine_local_hooks() { hooks_.confine_local_hooks(); }

    // For many entities that each go their own way. They may be new ones.

    /// To another table, or with a null table to their death. The blocks must be counted, and come
    /// in storage order. This tells no hook: see `announce`.
    void move(const RowBlock& rows, const Table* to);
    /// For rows of about this many blocks.
    void reserve_moves(std::size_t blocks);

    /// Before `move`: the staged commands on toggled components, in their order. A null value
    /// detaches. Those on read-only rows are skipped.
    void reserve_toggles(std::size_t count) { room_.toggles->reserve_commands(count); }
    void toggle(Location at, const Component& component, std::byte** value) {
        Table& table = storage_->tables[at.table];
        if (table.is_read_only()) {
            return;
        }
        if (index(at.row) >= table.capacity()) {
            reserve_new_rows(table);
        }
        if (value != nullptr) {
            room_.toggles->attach(table, component, at.row, value);
        } else {
            room_.toggles->detach(table, component, at.row);
        }
    }

    /// Whether `announce` has to be called for each entity that is given to `move` or `toggle`.
    [[nodiscard]] bool is_watched() const { return hooks_.is_watched(); }
    /// The entity ends up with the components `after`, and was given values for `attached`. It has
    /// had `kept` throughout: any other that it had counts as lost, and the rest of `after` as
    /// gained. Hooks run in the order of these calls.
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

    /// For edits of relations and the hierarchy. An entity that dies loses its links without being
    /// named here.
    [[nodiscard]] LinkPlan& links() { return links_ ? *links_ : start_link_plan(); }

    // For ghosts.

    /// Drops all rows of these read-only tables. Their entities either are `gone`, or get a row
    /// again from `refill`, along with `added` new ones.
    void clear_tables(std::span<const Table* const> tables, std::vector<Entity> gone,
                      std::size_t added);
    Row refill(const Table& table, std::span<const Entity> handles, Source values);

    // The other stages.

    /// Throws Error if the world would have too many entities.
    void prepare();
    /// `after_hooks` is called when those have run, and nothing has changed yet.
    void apply(FunctionRef<void()> after_hooks = [] {}) noexcept;
    void finish() {
        hooks_.run_on_add();
        if (has_refused()) {
            throw_refusal();
        }
    }

    /// All three.
    void run() {
        prepare();
        apply();
        finish();
    }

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
    /// The value that the members of a set get.
    struct Attached {
        SetState* set;
        const Component* component;
        Value value;
        std::optional<Values> copies; ///< Unless it is trivial: one for each member.
    };

    [[nodiscard]] Table& writable(const Table& table) const { return storage_->tables[table.id()]; }
    /// Returns where the rows will start.
    Row grow(const Table& table, std::size_t count);
    void reserve_new_rows(const Table& table);
    Row transfer(const Table& to, const Table& from, std::span<const RowBlock> blocks);

    void describe_set();
    void reshape(SetState& set, const Component& component, bool gains);
    void toggle(const RowSet& rows, const Component& component, bool gains);
    void copy_attached();
    void drop_replaced() const noexcept;
    void fill_attached() noexcept;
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
    Core* core_;
    Storage* storage_;
    Reservations room_; ///< It comes before all that takes memory from the pool.
    HookQueue hooks_;
    /// Of the tables that grow, once the appends and transfers are done.
    std::pmr::map<TableId, std::size_t> sizes_{&arena()};
    std::optional<EntityIndex::Reservation> new_slots_;

    // Create.
    std::pmr::vector<Append> appends_{&arena()};
    std::size_t created_ = 0;
    bool new_entities_gain_ = false; ///< Whether a move gives one a component with a hook.

    // Destroy and move. The first three are what `move` has been told.
    RowBlocks leaving_blocks_, dying_blocks_;
    std::pmr::map<std::pair<TableId, TableId>, RowBlocks> moves_{&arena()};
    std::pmr::vector<Transfer> transfers_{&arena()};
    std::pmr::vector<AssignmentList> assignments_{&arena()};
    std::string refusal_;
    std::optional<LinkPlan> links_;
    RowSet own_leaving_, own_dying_;        ///< Unused if a set has exactly those rows.
    const RowSet* leaving_ = &own_leaving_; ///< The rows that die, or go to another table.
    const RowSet* dying_ = &own_dying_;
    std::pmr::vector<SwapRemovePlan> swap_removes_{&arena()};
    std::pmr::vector<Removal> removals_{&arena()};
    bool is_about_set_ = false;
    SetState* subject_ = nullptr; ///< That set, if any of its members leave their rows.
    RowSet subject_after_;        ///< Where its members will be.
    std::optional<Attached> attached_;
    RowSet moving_; ///< All rows that will hold another entity, or none. Empty if no set cares.

    // Ghosts.
    std::vector<Table*> cleared_;
    std::vector<Entity> gone_;
};

/// Throws the Error for changing a component in a read-only table.
[[noreturn]] void refuse_read_only(const Component& component);

} // namespace weft::detail

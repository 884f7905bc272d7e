#pragma once

// The part of a transaction that concerns toggled components. It is applied in the transaction's
// own order: first rows gain and lose components where they are, then they change tables, and then
// swap-remove closes the gaps.
//
// Each stage needs a page wherever a member arrives, and all pages are made while the transaction
// can still fail. But which rows will be members by then depends on the stages before. So each
// stage notes the rows that it expects in a page, and the next one plans for those as for members.

#include "exec/workers.hpp"
#include "storage/storage.hpp"

#include <list>

namespace weft::detail {

class TogglePlan : NonCopyable {
public:
    TogglePlan(Storage& storage, const Workers& workers, MemoryPool& pool)
        : storage_(&storage), workers_(&workers), pool_(&pool) {}
    /// Frees the pages that it has left empty, or made in vain.
    ~TogglePlan();

    // Planning, stage by stage. Tables must have room for their new rows, and whatever is given
    // must last until it has been applied.

    /// New rows all have these components. Their values lie in `columns`, from row `from` on.
    void fill(Table& table, Row first, std::size_t count, const ComponentMask& components,
              std::span<const Column> columns, Row from);
    /// New rows get the toggled components of the rows of a table that is in no world.
    void fill(Table& table, Row first, Table& from);

    /// The values of those that lack it are raw memory for the caller to fill.
    void attach(Table& table, const Component& component, std::span<const RowBlock> rows);
    void detach(Table& table, const Component& component, std::span<const RowBlock> rows);

    // Staged commands, which take effect one by one. An attach moves its value in, and unless that
    // is trivial sets the pointer to null.

    void reserve_commands(std::size_t count) { trivial_commands_.reserve(count); }
    void attach(Table& table, const Component& component, Row row, std::byte** value) {
        Page& page = expect(table.toggled_column(component), row);
        commands_for(component).push_back({&page, value, row});
    }
    void detach(Table& table, const Component& component, Row row) {
        if (table.toggled().page(component.id, row) != nullptr) {
            Page& page = reserve(table.toggled_column(component), row);
            commands_for(component).push_back({&page, nullptr, row});
        }
    }

    /// The rows go to consecutive ones of another table.
    void transfer(Table& to, Row first, Table& from, const RowBlock& rows);
    /// `size` is what the table will have before it.
    void swap_remove(const SwapRemovePlan& plan, std::size_t size);
    /// Row `i` is to be what row `order[i]` is now. It must be the table's only change.
    void permute(Table& table, std::span<const std::uint32_t> order);

    /// Once the tables have their new rows, and while the values of the staged ones last.
    void apply() noexcept;

private:
    static constexpr std::size_t nothing_expected = ~std::size_t{0};

    struct Pin {
        ToggledColumn* column;
        Page* page;
        std::size_t expected; ///< Its place in that list, or `nothing_expected`.
    };
    struct Fill {
        Table* table;
        Row first;
        std::size_t count;
        ComponentMask components;
        std::span<const Column> columns;
        Row from;
    };
    struct BlockChange {
        Page* page;
        const RowBlock* rows;
        bool attaches;
    };
    struct Command {
        Page* page;
        std::byte** value; ///< Null to detach.
        Row row;
    };
    struct Move {
        Page* to;
        Page* from;
        RowMove rows;
    };
    /// One column's part in a swap-remove.
    struct Compaction {
        ToggledColumn* column;
        const SwapRemovePlan* plan;
        std::span<const Row> destinations; ///< Of the rows from the new size on.
        bool empties_pages = false;
    };
    struct Permutation {
        Permutation(ToggledColumn& old, const Table& table, MemoryPool& pages)
            : column(&old), permuted(old.component(), table.id(), pages, entry) {}

        ToggledColumn* column;
        ToggledEntry entry;
        ToggledColumn permuted;
    };

    /// The page stays until the plan ends, even if it is empty.
    Page& reserve(ToggledColumn& column, Row row) {
        Page* const page = column.page(row);
        return page != nullptr && page->is_pinned() ? *page : pin(column, row);
    }
    /// Pins the page of a row that is to be a member.
    Page& expect(ToggledColumn& column, Row row) {
        Page& page = reserve(column, row);
        expected_in(page).add(row);
        return page;
    }
    /// For a pinned page.
    RowBlock& expected_in(const Page& page) {
        std::size_t& place = pins_[page.pin].expected;
        if (place == nothing_expected) {
            expected_.push_back({});
            place = expected_.size() - 1;
        }
        return expected_[place];
    }
    /// The rows that are members, or may be by the time that rows move.
    [[nodiscard]] RowBlock possible_members(const Page& page) const;
    Page& pin(ToggledColumn& column, Row row);
    PoolVector<Command>& commands_for(const Component& component) {
        return component.is_trivial() ? trivial_commands_ : other_commands_;
    }
    std::span<const Row> list_destinations(const SwapRemovePlan& plan, std::size_t size);

    void apply(const Fill& fill) const noexcept;
    void apply(const Command& command) const noexcept;
    void apply_commands() const noexcept;
    void apply_compactions() noexcept;
    static void apply(Compaction& compaction) noexcept;

    Storage* storage_;
    const Workers* workers_;
    MemoryPool* pool_;

    PoolVector<Pin> pins_{*pool_};
    RowBlocks expected_{*pool_}; ///< Without counts.
    PoolVector<Fill> fills_{*pool_};
    PoolVector<BlockChange> block_changes_{*pool_};
    PoolVector<Command> trivial_commands_{*pool_};
    PoolVector<Command> other_commands_{*pool_};
    PoolVector<Move> arrivals_{*pool_}; ///< From tables that are in no world.
    PoolVector<Move> moves_{*pool_};
    PoolVector<PoolVector<Row>> destinations_{*pool_};
    PoolVector<Compaction> compactions_{*pool_};
    std::list<Permutation> permutations_;
};

} // namespace weft::detail

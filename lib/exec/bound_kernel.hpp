#pragma once

#include "exec/access.hpp"
#include "storage/storage.hpp"

#include <weft/detail/pass.hpp>
#include <weft/view.hpp>

namespace weft::detail {

/// Where a closure's parameters are looked up.
struct BindingScope {
    const Registry& components;
    const Resources& resources;
    const Storage& storage;
    Core* world; ///< Only handed on, to a View or a Stage.
};

/// Adds what the parameters read and write, and puts what they require in the positive key.
/// Throws Error if a type is not registered.
void declare(std::span<const Parameter> parameters, const BindingScope& scope, Access& access);

/// Once all is declared: notes whether toggled components are named, and keeps hidden entities out
/// unless they are included or required. Throws Error if those could then be written.
void complete_access(const Registry& registry, Hidden hidden, Access& access);

/// A closure whose parameters have been looked up in one world.
class BoundKernel {
public:
    using Columns = InlineVector<std::byte*, 16>;
    using Presence = InlineVector<const std::uint64_t*, 16>;

    /// Throws Error if a type is not registered.
    BoundKernel(const BindingScope& scope, Closure closure);

    [[nodiscard]] Closure closure() const { return closure_; }
    [[nodiscard]] const Kernel& kernel() const { return *closure_.kernel; }
    [[nodiscard]] std::byte* object() const { return closure_.object; }

    /// Where a SinceLastRun parameter finds its value.
    void set_since_last_run(const double& seconds);

    /// Sets the columns that are the same for every table. Those of a Parent, a link and a replaced
    /// value stay null.
    void start_columns(Columns& columns) const {
        columns.resize(column_count_);
        for (std::size_t i = 0; i < sources_.size(); ++i) {
            columns[i] = sources_[i].start();
        }
        if (column_count_ > sources_.size()) {
            start_mut_columns(columns);
        }
    }

    /// Sets the others, for a closure that takes no toggled component.
    void find_columns(const Table& table, Columns& columns) const {
        std::byte* const* const from = table.all_data();
        std::byte** const to = columns.data();
        for (const TableSource source : table_sources_) {
            to[source.column] = from[source.place];
        }
    }

    /// Finds the columns of any closure, for the block that starts at `first`, which is then row 0.
    /// Returns what `Rows::presence` needs, which it keeps in `presence`.
    const std::uint64_t* const* find_block(const Table& table, Row first, Columns& columns,
                                           Presence& presence) const;

    /// Finds the columns for one row. Returns its number in the columns.
    std::size_t find_row(const Table& table, Row row, Columns& columns) const;

    /// Calls the closure once, and returns its bool if it has one. It must take no component.
    bool call_alone(Entity entity = {}) const;

    /// Records that the closure may write these rows.
    void mark_written(const Storage& storage, const Table& table, Row first,
                      std::size_t count) const;
    void mark_written(const Storage& storage, const Table& table, const RowBlock& rows) const;

    /// Asks for scattered rows all at once, so that the closure does not wait for each in turn.
    void prefetch(const Table& table, Row first, std::span<const std::uint16_t> indices) const;

private:
    struct Source {
        Role role;
        bool writes_rows; ///< All those that it visits.
        ComponentId id;
        std::byte* fixed;
        ResourceWrites* writes; ///< For a resource that the closure may write.

        /// For a closure that is about to run.
        [[nodiscard]] std::byte* start() const {
            if (writes != nullptr) {
                writes->note();
            }
            return fixed;
        }
    };

    /// A parameter whose column lies in the table.
    struct TableSource {
        std::uint32_t column; ///< That of its parameter, or one after those for a Mut.
        std::uint32_t place;  ///< In `Table::all_data`. For a component, that is its id.
    };

    void point_at_views();
    void start_mut_columns(Columns& columns) const;
    [[nodiscard]] std::size_t size_of(TableSource source) const;
    [[nodiscard]] const Page* page_of(TableSource source, const Table& table, Row row) const;
    [[nodiscard]] std::byte* start_of(TableSource source, const Table& table, Row row) const;

    Closure closure_;
    Core* world_;
    const Registry* components_;
    InlineVector<Source, 16> sources_;
    std::size_t column_count_;
    InlineVector<TableSource, 16> table_sources_;
    InlineVector<ViewBinding, 2> views_;
    InlineVector<ComponentId, 16> viewed_ids_;
};

/// For messages: "(Health&, const Regen&)".
std::string describe(const Kernel& kernel);

} // namespace weft::detail

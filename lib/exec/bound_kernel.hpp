#pragma once

#include "exec/access.hpp"
#include "storage/resources.hpp"
#include "storage/storage.hpp"

#include <weft/detail/pass.hpp>
#include <weft/sim/rng.hpp>
#include <weft/time.hpp>
#include <weft/view.hpp>

namespace weft::detail {

/// Where a closure's parameters are looked up.
struct BindingScope {
    const Registry& components;
    const Resources& resources;
    const Storage& storage;
    Core* world; ///< Only handed on, to a View or a Stage.
};

/// What the closures of a schedule's step know of it.
struct StepScope {
    std::string title;        ///< For messages.
    std::size_t position = 0; ///< In serial order.
    std::uint64_t phase = 0;  ///< Steps that may overlap have the same.
    double since_last_run = 0;
    std::optional<Time> own_time;   ///< Under `every`, what `Res<const Time>` shows.
    mutable std::uint64_t part = 0; ///< Counts its passes, each of which numbers its rows from 0.
};

/// For an Error that is being handled: throws it again, and names the step unless that is null.
[[noreturn]] void rethrow_in(const Error& error, const StepScope* step);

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

    /// For a closure of that step, which must outlive this.
    void join_step(const StepScope& step);

    [[nodiscard]] bool takes_rng() const { return takes_rng_; }
    [[nodiscard]] const RngSource& draws() const { return draws_; }
    void set_draws(const RngSource& source) { draws_ = source; }

    /// Sets the columns that are the same for every table. Those of a Parent, a link and a replaced
    /// value stay null.
    void start_columns(Columns& columns) const {
        columns.resize(column_count_);
        for (std::size_t i = 0; i < sources_.size(); ++i) {
            columns[i] = sources_[i].start();
        }
        columns[sources_.size()] = nullptr;
        if (column_count_ > sources_.size() + 1) {
            start_row_columns(columns);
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
        std::uint32_t column; ///< That of its parameter, or one after those.
        std::uint32_t place;  ///< In `Table::all_data`. For a component, that is its id.
    };

    void point_at_views();
    void start_row_columns(Columns& columns) const;
    [[nodiscard]] std::size_t size_of(TableSource source) const;
    [[nodiscard]] const Page* page_of(TableSource source, const Table& table, Row row) const;
    [[nodiscard]] std::byte* start_of(TableSource source, const Table& table, Row row) const;

    Closure closure_;
    Core* world_;
    const Registry* components_;
    InlineVector<Source, 16> sources_;
    /// One for each parameter, one for the handles in a step, and then those for each Mut and Rng.
    std::size_t column_count_;
    bool takes_rng_ = false;
    RngSource draws_;
    InlineVector<TableSource, 16> table_sources_;
    InlineVector<ViewBinding, 2> views_;
    InlineVector<ComponentId, 16> viewed_ids_;
};

/// Whether it is a `Res<const Time>`.
bool reads_time(const Parameter& parameter);

/// For messages: "(Health&, const Regen&)".
std::string signature_of(const Kernel& kernel);

} // namespace weft::detail

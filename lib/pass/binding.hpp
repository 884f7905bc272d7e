#pragma once

// A closure's parameters, looked up in one world. A kernel gets one column for each parameter, and
// a Binding says where each column comes from.

#include "exec/access.hpp"
#include "storage/resources.hpp"
#include "storage/storage.hpp"

#include <weft/detail/pass.hpp>
#include <weft/view.hpp>

namespace weft::detail {

/// The parts of a world in which a closure's parameters are looked up.
struct BindingScope {
    const Registry& components;
    const Resources& resources;
    const Storage& storage;
    Core* world; ///< Only handed on, to a View or a Stage.
};

/// Adds what the parameters read and write, and puts the components that they require in
/// `access.with`. Throws Error if a type is not registered.
void declare(std::span<const Parameter> parameters, const BindingScope& scope, Access& access);

/// It holds nothing of the closure's own code or data, so it may outlive a plug-in.
struct Binding : NonCopyable {
    /// A column that lies in the table being visited.
    struct TableSource {
        /// Unless the component is toggled.
        [[nodiscard]] std::byte* start_in(const Table& table) const {
            return component != nullptr ? table.data(component->id) : table.handle_bytes();
        }

        const Component* component; ///< Null for the handles.
        std::uint32_t column;
        bool is_optional;
    };
    /// A column that is known only once the closure is about to run.
    struct LateSource {
        enum class Kind : std::uint8_t { row_columns, draws, since_last_run, time };

        Kind kind;
        std::uint32_t column;
        std::uint32_t first_row_column = 0; ///< For a Mut or an Rng: where its RowColumns start.
    };

    /// Throws Error if a type is not registered.
    Binding(const BindingScope& scope, std::span<const Parameter> parameters);

    /// For a closure in no step that takes no Rng and no toggled component: writes out `columns`
    /// as they are for the table.
    void list_columns(const Table& table, std::byte** to) const;

    [[nodiscard]] bool has_writes_to_record() const {
        return (recorded_components.size() | written_resources.size()) != 0;
    }
    /// Records that the closure may write all of these rows.
    void record_writes(const Table& table, Row first, std::size_t count) const;
    void record_writes(const Table& table, const RowBlock& rows) const;

    /// One for each parameter, one for the handles, and then the RowColumns of each Mut and Rng.
    /// A column is null here unless it is the same in every run.
    InlineVector<std::byte*, 8> columns;
    /// The last is the column of handles, by which an Error in a system names its entity.
    InlineVector<TableSource, 6> table_sources;
    InlineVector<LateSource, 2> late_sources;
    InlineVector<ResourceWrites*, 2> written_resources;
    /// Those that the closure may write in each row, and whose writes are recorded.
    InlineVector<const Component*, 2> recorded_components;
    bool takes_rng = false;

private:
    void bind(const BindingScope& scope, const Parameter& parameter, std::uint32_t column);
    void add_table_source(std::size_t column, const Component* component, bool is_optional = false);
    std::uint32_t add_row_columns(std::uint32_t column, const Component* values);
    std::byte* add_view(std::span<const ComponentId> ids, WriteCheck check);

    Core* world_;
    const Storage* storage_;
    InlineVector<ViewBinding, 2> views_;
    InlineVector<ComponentId, 8> viewed_ids_;
};

/// Whether it is a `Res<const Time>`.
bool reads_time(const Parameter& parameter);

/// For messages: "(Health&, const Regen&)".
std::string signature_of(std::span<const Parameter> parameters);
inline std::string signature_of(const Kernel& kernel) {
    return signature_of(kernel.parameters);
}

} // namespace weft::detail

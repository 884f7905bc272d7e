#include "exec/bound_kernel.hpp"

#include <weft/error.hpp>

namespace weft::detail {

namespace {

std::string name_with_const(const Parameter& parameter) {
    return (parameter.writes ? "" : "const ") + type_name(*parameter.type);
}

template <class Name>
std::string join(std::span<const Parameter> parameters, Name name) {
    std::string list;
    for (const Parameter& parameter : parameters) {
        list += (list.empty() ? "" : ", ") + name(parameter);
    }
    return list;
}

std::string as_written(const Parameter& p) {
    switch (p.role) {
    case Role::entity: return "Entity";
    case Role::required: return name_with_const(p) + "&";
    case Role::optional: return name_with_const(p) + "*";
    case Role::view: return "View<" + join({p.members, p.member_count}, name_with_const) + ">";
    case Role::parent: return "Parent<" + type_name(*p.type) + ">";
    case Role::resource: return "Res<" + name_with_const(p) + ">";
    case Role::sender: return "Sender<" + type_name(*p.type) + ">";
    case Role::links: return "Links<" + type_name(*p.type) + ">";
    case Role::link: return "Entity, Entity, " + name_with_const(p) + "&";
    case Role::mut: return "Mut<" + type_name(*p.type) + ">";
    case Role::replaced: return "the old " + type_name(*p.type);
    case Role::since_last_run: return "SinceLastRun";
    case Role::rng: return "Rng";
    case Role::stage: break;
    }
    return "Stage";
}

} // namespace

// An Error of a user's own class stays as it is, so that it is still caught as that.

void rethrow_at(const Error& error, const std::byte* handles, std::size_t row) {
    if (handles == nullptr || typeid(error) != typeid(Error)) {
        throw;
    }
    throw Error(error.what() + ("; at " + name_of(reinterpret_cast<const Entity*>(handles)[row])));
}

void rethrow_in(const Error& error, const StepScope* step) {
    if (step == nullptr || typeid(error) != typeid(Error)) {
        throw;
    }
    throw Error(error.what() + ("; in " + step->title));
}

void declare(std::span<const Parameter> parameters, const BindingScope& scope, Access& access) {
    for (const Parameter& p : parameters) {
        if (p.role == Role::required || p.role == Role::optional || p.role == Role::mut) {
            const ComponentId id = scope.components.id_of(*p.type);
            access.rows.add(id, p.writes);
            if (p.role != Role::optional) {
                access.with.add(id);
            }
        } else if (p.role == Role::resource || p.role == Role::sender) {
            access.widen().resources.add(scope.resources.id_of(*p.type), p.writes);
        } else if (p.role == Role::parent) {
            access.widen().components.reads.add(scope.components.id_of(*p.type));
        } else if (p.role == Role::links || p.role == Role::link) {
            access.widen().relations.add(scope.components.relations().id_of(*p.type), p.writes);
        } else if (p.role == Role::rng && scope.components.identity()) {
            access.rows.reads.add(*scope.components.identity());
        }
        for (const Parameter& member : std::span(p.members, p.member_count)) {
            access.widen().components.add(scope.components.id_of(*member.type), member.writes);
        }
    }
}

void complete_access(const Registry& registry, Hidden hidden, Access& access) {
    if (registry.has_toggled() &&
        registry.toggled().intersects(access.with | access.without | access.rows.touched())) {
        access.toggled = &registry.toggled();
    }
    const std::optional<ComponentId> id = registry.hidden();
    if (id && hidden == Hidden::left_out && !access.with.has(*id)) {
        access.without.add(*id);
    } else if (id && !access.without.has(*id) && !access.rows.writes.empty()) {
        throw Error("weft: a closure that visits ghosts cannot write " +
                    registry.names(access.rows.writes) +
                    ", since they are read-only; take it as const, or leave them out");
    }
}

BoundKernel::BoundKernel(const BindingScope& scope, Closure closure)
    : closure_(closure), world_(scope.world), components_(&scope.components),
      sources_(closure.kernel->parameters.size()), column_count_(sources_.size() + 1) {
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        const Parameter& p = kernel().parameters[i];
        Source& source = sources_[i];
        const bool is_in_table = p.role == Role::required || p.role == Role::optional;
        source = {p.role, is_in_table && p.writes, {}, nullptr, nullptr};
        const auto find_at = [&](std::size_t column, std::size_t place) {
            table_sources_.push_back(
                {static_cast<std::uint32_t>(column), static_cast<std::uint32_t>(place)});
        };
        if (is_in_table) {
            source.id = scope.components.id_of(*p.type);
            find_at(i, index(source.id));
        } else if (p.role == Role::entity) {
            find_at(i, scope.components.size());
        } else if (p.role == Role::mut) {
            source.id = scope.components.id_of(*p.type);
            find_at(column_count_ + row_values, index(source.id));
            find_at(column_count_ + row_handles, scope.components.size());
            column_count_ += row_columns;
            views_.push_back({world_, &scope.storage.directory, nullptr,
                              scope.components[source.id].records_writes ? WriteCheck::while_watched
                                                                         : WriteCheck::never});
            viewed_ids_.push_back(source.id);
        } else if (p.role == Role::rng) {
            if (const std::optional<ComponentId> identity = scope.components.identity()) {
                find_at(column_count_ + row_values, index(*identity));
            }
            find_at(column_count_ + row_handles, scope.components.size());
            column_count_ += row_columns;
            takes_rng_ = true;
        } else if (p.role == Role::resource) {
            source.id = scope.resources.id_of(*p.type);
            source.fixed = scope.resources.value(source.id);
            source.writes = p.writes ? &scope.resources.writes(source.id) : nullptr;
        } else if (p.role == Role::stage) {
            source.fixed = bytes_of(world_);
        } else if (p.role == Role::links) {
            const ComponentId id = scope.components.relations().id_of(*p.type);
            source.fixed = bytes_of(scope.storage.relations[index(id)].directory());
        } else if (p.role == Role::sender) {
            views_.push_back({world_, &scope.storage.directory, nullptr, WriteCheck::never});
            viewed_ids_.push_back(scope.resources.id_of(*p.type));
        } else if (p.role == Role::view) {
            WriteCheck check = WriteCheck::never;
            for (const Parameter& member : std::span(p.members, p.member_count)) {
                const ComponentId id = scope.components.id_of(*member.type);
                viewed_ids_.push_back(id);
                if (member.writes) {
                    check = scope.components[id].is_toggled
                                ? WriteCheck::always
                                : std::max(check, scope.components.write_check(id));
                }
            }
            views_.push_back({world_, &scope.storage.directory, nullptr, check});
        }
    }
    if (views_.size() > 0) {
        point_at_views();
    }
}

/// Only now, since their vectors may have moved as they grew.
void BoundKernel::point_at_views() {
    ViewBinding* view = views_.data();
    const ComponentId* ids = viewed_ids_.data();
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        if (const Role role = sources_[i].role;
            role == Role::view || role == Role::sender || role == Role::mut) {
            view->ids = ids;
            ids += role == Role::view ? kernel().parameters[i].member_count : 1;
            sources_[i].fixed = bytes_of(*view++);
        }
    }
}

void BoundKernel::start_row_columns(Columns& columns) const {
    for (std::size_t i = 0, next = sources_.size() + 1; i < sources_.size(); ++i) {
        if (const Role role = sources_[i].role; role == Role::mut || role == Role::rng) {
            columns[next + row_values] = nullptr;
            columns[next + row_binding] = role == Role::mut ? sources_[i].fixed : bytes_of(draws_);
            columns[i] = bytes_of(columns[next]);
            next += row_columns;
        }
    }
}

void BoundKernel::join_step(const StepScope& step) {
    table_sources_.push_back({static_cast<std::uint32_t>(sources_.size()),
                              static_cast<std::uint32_t>(components_->size())});
    for (std::size_t i = 0; i < sources_.size(); ++i) {
        if (sources_[i].role == Role::since_last_run) {
            sources_[i].fixed = bytes_of(step.since_last_run);
        } else if (step.own_time && reads_time(kernel().parameters[i])) {
            sources_[i].fixed = bytes_of(*step.own_time);
        }
    }
}

inline std::size_t BoundKernel::size_of(TableSource source) const {
    return source.place < components_->size()
               ? (*components_)[static_cast<ComponentId>(source.place)].size
               : sizeof(Entity);
}

/// Null unless it is a toggled component, with members in that row's block.
inline const Page* BoundKernel::page_of(TableSource source, const Table& table, Row row) const {
    const Page* const page = source.place < components_->size()
                                 ? table.toggled().page(static_cast<ComponentId>(source.place), row)
                                 : nullptr;
    return page != nullptr && !page->empty() ? page : nullptr;
}

/// The column from that row on, to the end of its block. Null if none of the block has a value.
inline std::byte* BoundKernel::start_of(TableSource source, const Table& table, Row row) const {
    if (std::byte* const column = table.all_data()[source.place]) {
        return column + index(row) * size_of(source);
    }
    const Page* const page = page_of(source, table, row);
    return page != nullptr ? page->at(row) : nullptr;
}

const std::uint64_t* const* BoundKernel::find_block(const Table& table, Row first, Columns& columns,
                                                    Presence& presence) const {
    presence.resize(0);
    for (const TableSource source : table_sources_) {
        columns[source.column] = start_of(source, table, first);
        const Page* const page =
            source.column < sources_.size() && sources_[source.column].role == Role::optional
                ? page_of(source, table, first)
                : nullptr;
        if (page != nullptr && page->members().count < table.rows_in_block(first)) {
            while (presence.size() < sources_.size()) {
                presence.push_back(nullptr);
            }
            presence[source.column] = page->members().words.data();
        }
    }
    return presence.size() > 0 ? presence.data() : nullptr;
}

std::size_t BoundKernel::find_row(const Table& table, Row row, Columns& columns) const {
    if (table.toggled().empty()) {
        find_columns(table, columns);
        return index(row);
    }
    for (const TableSource source : table_sources_) {
        const Page* const page = page_of(source, table, row);
        columns[source.column] =
            page == nullptr || page->has(row) ? start_of(source, table, row) : nullptr;
    }
    return 0;
}

bool BoundKernel::call_alone(Entity entity) const {
    Columns columns;
    start_columns(columns);
    for (const TableSource source : table_sources_) {
        const bool is_handle =
            source.place == components_->size() && (entity || source.column != sources_.size());
        columns[source.column] = is_handle ? bytes_of(entity) : nullptr;
    }
    std::uint8_t flag = 0;
    kernel().dense(object(), {.columns = columns.data(), .first = 0, .count = 1, .flags = &flag});
    return flag != 0;
}

void BoundKernel::mark_written(const Storage& storage, const Table& table, Row first,
                               std::size_t count) const {
    for (const Source& source : sources_) {
        if (source.writes_rows) {
            storage.mark_written(table, (*components_)[source.id], first, count);
        }
    }
}

void BoundKernel::mark_written(const Storage& storage, const Table& table,
                               const RowBlock& rows) const {
    for (const Source& source : sources_) {
        if (source.writes_rows) {
            storage.mark_written(table, (*components_)[source.id], rows);
        }
    }
}

void BoundKernel::prefetch(const Table& table, Row first,
                           std::span<const std::uint16_t> indices) const {
    for (const TableSource source : table_sources_) {
        const std::size_t size = size_of(source);
        const std::byte* const column = start_of(source, table, first);
        // The processor itself follows indices that touch nearly every line.
        if (column != nullptr && source.column != sources_.size() &&
            indices.size() * cache_line < block_rows * size) {
            for (const std::size_t offset : indices) {
                detail::prefetch(column + offset * size);
            }
        }
    }
}

bool reads_time(const Parameter& parameter) {
    return parameter.role == Role::resource && !parameter.writes &&
           same_type(*parameter.type, resource_type<Time>);
}

std::string signature_of(const Kernel& kernel) {
    return '(' + join(kernel.parameters, as_written) + ')';
}

} // namespace weft::detail

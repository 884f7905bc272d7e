#include "pass/binding.hpp"

#include <weft/error.hpp>
#include <weft/time.hpp>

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
            if (p.role == Role::link && scope.components.identity()) {
                access.widen().components.reads.add(*scope.components.identity());
            }
        } else if (p.role == Role::rng && scope.components.identity()) {
            access.rows.reads.add(*scope.components.identity());
        }
        for (const Parameter& member : std::span(p.members, p.member_count)) {
            access.widen().components.add(scope.components.id_of(*member.type), member.writes);
        }
    }
}

Binding::Binding(const BindingScope& scope, std::span<const Parameter> parameters)
    : columns(parameters.size() + 1), world_(scope.world), storage_(&scope.storage) {
    std::fill_n(columns.data(), columns.size(), nullptr);

    // Columns point into these two, which must therefore never grow.
    std::size_t ids = 0;
    for (const Parameter& parameter : parameters) {
        ids += std::max<std::size_t>(parameter.member_count, 1);
    }
    views_.reserve(parameters.size());
    viewed_ids_.reserve(ids);

    for (std::uint32_t column = 0; const Parameter& parameter : parameters) {
        bind(scope, parameter, column++);
    }
    add_table_source(parameters.size(), nullptr);
}

void Binding::bind(const BindingScope& scope, const Parameter& parameter, std::uint32_t column) {
    const Registry& components = scope.components;
    switch (parameter.role) {
    case Role::entity: return add_table_source(column, nullptr);
    case Role::required:
    case Role::optional: {
        const Component& component = components[components.id_of(*parameter.type)];
        if (parameter.writes && component.records_writes) {
            recorded_components.push_back(&component);
        }
        return add_table_source(column, &component, parameter.role == Role::optional);
    }
    case Role::mut: {
        const Component& component = components[components.id_of(*parameter.type)];
        const std::uint32_t first = add_row_columns(column, &component);
        columns[first + row_binding] =
            add_view({&component.id, 1},
                     component.records_writes ? WriteCheck::while_watched : WriteCheck::never);
        return;
    }
    case Role::rng: {
        const std::optional<ComponentId> identity = components.identity();
        const std::uint32_t first =
            add_row_columns(column, identity ? &components[*identity] : nullptr);
        takes_rng = true;
        return late_sources.push_back({LateSource::Kind::draws, first + row_binding});
    }
    case Role::resource: {
        const ComponentId id = scope.resources.id_of(*parameter.type);
        columns[column] = scope.resources.value(id);
        if (parameter.writes) {
            written_resources.push_back(&scope.resources.writes(id));
        } else if (reads_time(parameter)) {
            late_sources.push_back({LateSource::Kind::time, column});
        }
        return;
    }
    case Role::sender: {
        const ComponentId channel = scope.resources.id_of(*parameter.type);
        columns[column] = add_view({&channel, 1}, WriteCheck::never);
        return;
    }
    case Role::view: {
        InlineVector<ComponentId, 8> ids;
        WriteCheck check = WriteCheck::never;
        for (const Parameter& member : std::span(parameter.members, parameter.member_count)) {
            const ComponentId id = components.id_of(*member.type);
            ids.push_back(id);
            if (member.writes) {
                check = components[id].is_toggled ? WriteCheck::always
                                                  : std::max(check, components.write_check(id));
            }
        }
        columns[column] = add_view(ids, check);
        return;
    }
    case Role::links: {
        const ComponentId id = components.relations().id_of(*parameter.type);
        columns[column] = bytes_of(storage_->links[id].directory());
        return;
    }
    case Role::stage: columns[column] = bytes_of(world_); return;
    case Role::since_last_run:
        return late_sources.push_back({LateSource::Kind::since_last_run, column});
    case Role::parent: // Whoever runs such a closure sets these columns.
    case Role::link:
    case Role::replaced: return;
    }
}

void Binding::add_table_source(std::size_t column, const Component* component, bool is_optional) {
    table_sources.push_back({component, static_cast<std::uint32_t>(column), is_optional});
}

/// Returns where the new RowColumns start. `values` may be null.
std::uint32_t Binding::add_row_columns(std::uint32_t column, const Component* values) {
    const auto first = static_cast<std::uint32_t>(columns.size());
    while (columns.size() < first + row_columns) {
        columns.push_back(nullptr);
    }
    if (values != nullptr) {
        add_table_source(first + row_values, values);
    }
    add_table_source(first + row_handles, nullptr);
    late_sources.push_back({LateSource::Kind::row_columns, column, first});
    return first;
}

std::byte* Binding::add_view(std::span<const ComponentId> ids, WriteCheck check) {
    views_.push_back({world_, &storage_->directory, viewed_ids_.end(), check});
    for (const ComponentId id : ids) {
        viewed_ids_.push_back(id);
    }
    return bytes_of(views_[views_.size() - 1]);
}

void Binding::list_columns(const Table& table, std::byte** to) const {
    std::ranges::copy(columns, to);
    // The last is only for a step.
    for (const TableSource& source : std::span(table_sources).first(table_sources.size() - 1)) {
        to[source.column] = source.start_in(table);
    }
    for (const LateSource& source : late_sources) {
        if (source.kind == LateSource::Kind::row_columns) {
            to[source.column] = bytes_of(to[source.first_row_column]);
        }
    }
}

void Binding::record_writes(const Table& table, Row first, std::size_t count) const {
    for (const Component* component : recorded_components) {
        storage_->writes.record(table, *component, first, count);
    }
}

void Binding::record_writes(const Table& table, const RowBlock& rows) const {
    for (const Component* component : recorded_components) {
        storage_->writes.record(table, *component, rows);
    }
}

bool reads_time(const Parameter& parameter) {
    return parameter.role == Role::resource && !parameter.writes &&
           same_type(*parameter.type, resource_type<Time>);
}

std::string signature_of(std::span<const Parameter> parameters) {
    return '(' + join(parameters, as_written) + ')';
}

} // namespace weft::detail

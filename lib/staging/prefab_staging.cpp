// A prefab is staged as `insert` would stage it, with a Shape that is made at run time. Its names
// stand for provisional handles that exist only once all its entities are staged. So a value that
// holds a name is staged again after them, with those handles, and the commit takes the net effect.

#include "staging/prefab.hpp"

#include "storage/column.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

template <std::size_t Size>
void repeat_sized(std::byte* to, const std::byte* value, std::size_t count) {
    std::array<std::byte, Size> bytes;
    std::memcpy(bytes.data(), value, Size);
    for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(to + i * Size, bytes.data(), Size);
    }
}

/// Writes `count` copies of a value, one after another.
void repeat(std::byte* to, const std::byte* value, std::size_t size, std::size_t count) {
    switch (size) {
    case 4: return repeat_sized<4>(to, value, count);
    case 8: return repeat_sized<8>(to, value, count);
    case 12: return repeat_sized<12>(to, value, count);
    case 16: return repeat_sized<16>(to, value, count);
    default:
        for (std::size_t i = 0; i < count; ++i) {
            copy_small(to + i * size, value, size);
        }
    }
}

/// The usual case, which runs no code of the user's. Null if it does not apply, or if an override
/// adds a component.
Entity try_stage_bytes(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                       const PrefabPlan::Row& entity, const Overrides& overrides) {
    std::array<std::size_t, 16> places;
    const std::size_t count = overrides.values.size();
    if (!entity.is_bitwise || !overrides.are_bitwise || count > places.size()) {
        return {};
    }
    const ComponentTypes types = entity.shape.types;
    for (std::size_t i = 0; i < count; ++i) {
        places[i] = static_cast<std::size_t>(std::ranges::find(types, overrides.shape.types[i]) -
                                             types.begin());
        if (places[i] == types.size()) {
            return {};
        }
    }

    CommandWriter* writer = commands.latest_writer(*queue);
    if (writer == nullptr || !writer->ready_for(*queue, entity.shape)) {
        writer = &commands.writer_for(queue);
        writer->prepare(entity.shape);
    }
    const StagedRow row = writer->sink().next_row();
    if (const std::size_t rows = writer->rows_to_prefill(); rows > 0) {
        for (const auto [source, size, place] : entity.bytes) {
            repeat(row.columns[place] + row.row * size, source, size, rows);
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        if (const std::size_t size = types[places[i]]->size; size > 0) {
            copy_small(row.columns[places[i]] + row.row * size, overrides.values[i].source, size);
        }
    }
    row.publish();
    return row.provisional;
}

Entity stage_entity(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabPlan::Row& entity, const Overrides& overrides) {
    if (const Entity staged = try_stage_bytes(commands, queue, entity, overrides)) {
        return staged;
    }
    RunTimeShape all;
    overrides.list_with(queue->registry(), *entity.node, all);
    return commands.stage(queue, all.shape(), all.values());
}

/// Stages the links of one entity, and its values that hold names.
void stage_ties(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                const PrefabParts& parts, std::size_t part, const Overrides& overrides,
                std::span<const Entity> staged) {
    const auto handle_for = [&](Entity handle) {
        handle = parts.look_up(part, handle);
        return is_numbered(handle) ? staged[number_in(handle)] : handle;
    };
    const auto stage = [&](const Command& command, const SharedValue& shared) {
        const Component& type = *shared.type;
        if (shared.names.empty()) {
            return commands.stage(queue, command, type, shared.value());
        }
        Values copy(*type.description, 1);
        copy.build([&](std::byte* place, std::size_t) { type.build(place, shared.value()); });
        replace_provisional(type, copy.at(0), 1, handle_for);
        commands.stage(queue, command, type, {copy.at(0), shared.copy});
    };
    const PrefabNode& node = *parts.all()[part].node;
    for (const SharedValue& value : node.values) {
        if (!value.names.empty() && !overrides.has(queue->registry(), *value.type)) {
            stage({.kind = Command::Kind::attach,
                   .component = value.type->id,
                   .target = staged[part]},
                  value);
        }
    }
    for (const auto& [value, target] : node.links) {
        stage({.kind = Command::Kind::link,
               .component = value.type->id,
               .target = staged[part],
               .other = handle_for(target)},
              value);
    }
}

/// If it throws, some may have been staged, and are in `staged`.
void stage_tree(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                const PrefabPlan& plan, const Overrides& overrides,
                InlineVector<Entity, 16>& staged) {
    const Overrides none{shape_of<>, {}, true};
    const std::span<const PrefabParts::Part> parts = plan.parts.all();
    staged.reserve(parts.size());
    staged.push_back(stage_entity(commands, queue, plan.rows[0], overrides));
    for (std::size_t i = 1; i < parts.size(); ++i) {
        staged.push_back(stage_entity(commands, queue, plan.rows[i], none));
        commands.writer_for(queue).stage({.kind = Command::Kind::set_parent,
                                          .target = staged[i],
                                          .other = staged[parts[i].parent]});
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        stage_ties(commands, queue, plan.parts, i, i == 0 ? overrides : none,
                   {staged.begin(), staged.end()});
    }
}

} // namespace

Entity stage_prefab(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabTree& prefab, const Overrides& overrides) {
    const PrefabPlan& plan = PrefabTree::State::of(prefab, queue->registry()).plan();
    if (plan.is_lone) {
        return stage_entity(commands, queue, plan.rows.front(), overrides);
    }
    overrides.require_no_names(queue->registry());

    InlineVector<Entity, 16> staged;
    if (commands.destination().pass_commands != nullptr) { // No commit takes part of these.
        try {
            stage_tree(commands, queue, plan, overrides, staged);
        } catch (...) {
            for (const Entity entity : staged) {
                commands.writer_for(queue).stage({.kind = Command::Kind::remove, .target = entity});
            }
            throw;
        }
        return staged[0];
    }

    // Or another thread's commit could come between a parent and its child, and orphan that.
    PassCommands together;
    ThreadCommands own({.pass_commands = &together,
                        .frame_of = commands.destination().frame_of,
                        .first_buffer_bytes = 256});
    FirstError error;
    error.attempt([&] { stage_tree(own, queue, plan, overrides, staged); });
    own.close_all();
    error.rethrow();
    together.post_after(commands);
    return staged[0];
}

} // namespace weft::detail

#include "io/unfinished_frame.hpp"

#include "io/encoding.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

bool names_type(Command::Kind kind) {
    return Command::names_component(kind) || Command::names_relation(kind);
}

/// What the steps of the running frame, if there is one, have staged since its last commit.
std::vector<const CommandBuffer*> held_by_frame(const Core& core) {
    if (core.frame == nullptr) {
        return {};
    }
    return core.threads.current().thread_commands().destination().pass_commands->buffers_for(
        *core.queue);
}

/// Copies what is staged.
class StagingCopier {
public:
    StagingCopier(const Core& core, UnfinishedFrame::For purpose, WriteContext& context,
                  UnfinishedFrame& copy)
        : registry_(core.registry.get()), provisional_(&core.provisional_map), purpose_(purpose),
          context_(&context), copy_(&copy) {}

    void add(const CommandBuffer& buffer, std::uint32_t first_row, std::size_t count) {
        if (buffer.commands != nullptr) {
            for (const Command& command : std::span(buffer.commands + first_row, count)) {
                if (names_type(command.kind) && command.type_in(*registry_).is_local()) {
                    continue;
                }
                copy_->commands.push_back({command.kind,
                                           latest_handle(provisional_, command.target),
                                           latest_handle(provisional_, command.other),
                                           {},
                                           buffer.batch});
                if (names_type(command.kind)) {
                    copy_->commands.back().component =
                        values(command.type_in(*registry_), Command::names_relation(command.kind),
                               command.value, command.value != nullptr ? 1 : 0);
                }
            }
        } else if (count > 0) {
            UnfinishedFrame::StagedEntities& entities = copy_->entities.emplace_back();
            entities.batch = buffer.batch;
            for (std::size_t row = first_row; row < first_row + count; ++row) {
                entities.handles.push_back(make_provisional(buffer.first_serial + row));
            }
            auto column = buffer.columns.begin();
            buffer.mask.for_each([&](ComponentId id) {
                const Component& type = (*registry_)[id];
                std::byte* const first = type.is_tag() ? nullptr : (column++)->at(Row{first_row});
                if (!type.is_local()) {
                    entities.components.push_back(values(type, false, first, count));
                }
            });
        }
    }

private:
    UnfinishedFrame::StagedValues values(const Component& component, bool is_relation,
                                         std::byte* first, std::size_t count) {
        const auto type =
            static_cast<std::uint32_t>(std::ranges::find(seen_, &component) - seen_.begin());
        if (type == seen_.size()) {
            seen_.push_back(&component);
            copy_->ids.push_back(component.id);
            copy_->is_relation.push_back(is_relation);
            copy_->types.push_back(stored_type(component));
        }
        const ScopedValue real_handles(context_->provisional, provisional_); // For another world.
        if (purpose_ == UnfinishedFrame::For::snapshot && is_copied(component)) {
            copy_->types[type].mode = StorageMode::plain;
            Bytes copies(first, first + count * component.size);
            use_real_handles(component, copies.data(), count, *context_);
            return {type, std::move(copies)};
        }
        return {type, encode_values(component, {first, count}, *context_)};
    }

    const Registry* registry_;
    const ProvisionalMap* provisional_;
    UnfinishedFrame::For purpose_;
    WriteContext* context_;
    UnfinishedFrame* copy_;
    std::vector<const Component*> seen_;
};

/// The one description of its form in a file, for writing and for reading.
template <class Coder, class AnyFrame>
void transfer_frame(Coder& coder, AnyFrame& frame, std::vector<FramePosition>& positions,
                    bool has_layouts) {
    const auto number = [&](auto& item) { coder.number(item); };
    const auto values = [&](auto& staged) {
        coder.number(staged.type);
        coder.list(staged.bytes, number);
    };
    coder.list(positions, [&](auto& position) {
        coder.number(position.schedule);
        coder.number(position.steps_done);
        coder.flag(position.is_in_group);
        coder.text(position.group);
        coder.list(position.captures, [&](auto& capture) {
            coder.number(capture.number);
            coder.list(capture.latest, number);
            coder.list(capture.gathered, number);
        });
    });
    coder.list(frame.types, [&](auto& type) { transfer_type(coder, type, has_layouts); });
    coder.list(frame.entities, [&](auto& entities) {
        coder.list(entities.handles, number);
        coder.list(entities.components, values);
        coder.optional(entities.batch);
    });
    coder.list(frame.commands, [&](auto& command) {
        coder.number(command.kind);
        coder.number(command.target);
        coder.number(command.other);
        values(command.component);
        coder.optional(command.batch);
    });
}

void stage_entities(const Core& core, const UnfinishedFrame::StagedEntities& staged,
                    std::span<const TypeMapping> mappings, ReadContext& context,
                    PassCommands& pass_commands) {
    const std::size_t count = staged.handles.size();
    ComponentMask mask;
    std::vector<std::pair<const Component*, Values>> columns;
    for (const auto& [type, bytes] : staged.components) {
        std::vector<Values> values = mappings[type].decode(bytes, count, context);
        for (std::size_t n = 0; n < values.size(); ++n) {
            const Component* const target = mappings[type].targets()[n];
            require_sound(!mask.has(target->id), "it would give a staged entity two of one type");
            mask.add(target->id);
            if (!target->is_tag()) {
                columns.emplace_back(target, std::move(values[n]));
            }
        }
    }

    for (std::size_t first = 0; first < count;) {
        std::unique_ptr<CommandBuffer> owner = core.queue->make_entity_buffer(mask, count - first);
        CommandBuffer& buffer = *owner;
        buffer.first_serial = serial_of(staged.handles[0]) + first;
        pass_commands.add(core.queue, {}, std::move(owner));
        const std::size_t rows = std::min<std::size_t>(buffer.capacity, count - first);
        for (auto& [component, values] : columns) {
            values.move_next_to(
                std::ranges::find(buffer.columns, component, &Column::component)->data, rows);
        }
        buffer.row_count = static_cast<std::uint32_t>(rows);
        buffer.seal();
        first += rows;
    }
}

void stage_command(const UnfinishedFrame::StagedCommand& staged,
                   std::span<const TypeMapping> mappings, ReadContext& context,
                   CommandWriter& writer) {
    const auto& [kind, target, other, component, batch] = staged;
    Command command{.kind = kind, .target = target, .other = other};
    if (!names_type(kind)) {
        return writer.stage(command);
    }
    const TypeMapping& mapping = mappings[component.type];
    std::vector<Values> values;
    if (kind == Command::Kind::attach || kind == Command::Kind::link) {
        values = mapping.decode(component.bytes, 1, context);
    }
    for (std::size_t n = 0; n < mapping.targets().size(); ++n) {
        const Component& type = *mapping.targets()[n];
        command.component = type.id;
        if (values.empty() || type.is_tag()) {
            writer.stage(command);
        } else {
            values[n].move_to(writer.open_command(command, type).value);
            writer.publish_command();
        }
    }
}

} // namespace

UnfinishedFrame UnfinishedFrame::of(Core& core, For purpose, WriteContext& context) {
    UnfinishedFrame frame;
    const bool is_in_frame =
        core.frame != nullptr && !core.frame->is_local() && !core.frame->was_restored();
    if (is_in_frame && core.unfinished_frame) {
        throw Error("weft: a job cannot save or snapshot a world that was restored to the middle "
                    "of a frame of another clock; run that schedule first");
    }
    frame.position = is_in_frame ? core.frame->position() : core.unfinished_frame;

    // What a commit would take, in its order.
    std::pmr::vector<CommandBuffer*> due;
    if (core.queue->cut() > 0) {
        core.queue->list_due(due);
    }
    const Ticket latest = core.queue->latest_ticket();
    std::vector<std::pair<StagedRun, const CommandBuffer*>> runs;
    for (const CommandBuffer* buffer : due) {
        buffer->for_each_due_run(latest,
                                 [&](const StagedRun& run) { runs.emplace_back(run, buffer); });
    }
    std::ranges::stable_sort(runs, {}, [](const auto& entry) { return entry.first.order; });

    StagingCopier copier(core, purpose, context, frame);
    for (const auto& [run, buffer] : runs) {
        copier.add(*buffer, run.first, run.count);
    }
    for (const CommandBuffer* buffer : held_by_frame(core)) {
        copier.add(*buffer, 0, buffer->published());
    }
    return frame;
}

Bytes UnfinishedFrame::encode() const {
    std::vector<FramePosition> positions;
    if (position) {
        positions.push_back(*position);
    }
    FieldWriter writer{Bytes(sizeof(std::uint64_t))}; // A serialized value starts with its length.
    transfer_frame(writer, *this, positions, true);
    if (position && !position->clock.empty()) {
        writer.text(position->clock);
    }
    const std::uint64_t length = writer.out.size() - sizeof length;
    std::memcpy(writer.out.data(), &length, sizeof length);
    return std::move(writer.out);
}

UnfinishedFrame UnfinishedFrame::decode(std::span<const std::byte> section, std::uint32_t version) {
    UnfinishedFrame frame;
    std::vector<FramePosition> positions;
    FieldReader reader{SerializedSection(section, 1).values};
    transfer_frame(reader, frame, positions, version >= 3);
    if (!positions.empty() && !reader.rest.empty()) {
        reader.text(positions[0].clock);
    }

    bool sound = reader.rest.empty() && positions.size() <= 1;
    frame.is_relation.resize(frame.types.size());
    for (const StagedCommand& command : frame.commands) {
        if (Command::names_relation(command.kind) && command.component.type < frame.types.size()) {
            frame.is_relation[command.component.type] = true;
        }
    }
    const auto is_component = [&](const StagedValues& values) {
        return values.type < frame.types.size() && !frame.is_relation[values.type];
    };
    for (const auto& [handles, components, batch] : frame.entities) {
        sound &= !handles.empty() && is_provisional(handles[0]) &&
                 serial_of(handles[0]) < highest_serial &&
                 std::ranges::all_of(components, is_component);
    }
    for (const StagedCommand& command : frame.commands) {
        sound &= command.kind <= Command::Kind::unlink &&
                 (!Command::names_component(command.kind) || is_component(command.component)) &&
                 (!names_type(command.kind) || command.component.type < frame.types.size());
    }
    require_sound(sound, "its unfinished frame makes no sense");
    std::ranges::for_each(frame.types, check_type);
    for (const auto& [handles, components, batch] : frame.entities) {
        for (const auto& [type, bytes] : components) {
            check_values(frame.types[type], {bytes.size()}, handles.size());
        }
    }
    if (!positions.empty()) {
        frame.position = std::move(positions[0]);
    }
    return frame;
}

void UnfinishedFrame::stage(const Core& core, std::span<const TypeMapping> mappings,
                            ReadContext& context, PassCommands& pass_commands) const {
    PassCommands part;
    const auto finish_part = [&](std::optional<BatchNumber> batch) {
        part.label(batch, core.queue.get());
        part.forward(pass_commands);
    };
    for (const StagedEntities& staged : entities) {
        stage_entities(core, staged, mappings, context, part);
        finish_part(staged.batch);
    }
    for (auto command = commands.begin(); command != commands.end();) {
        const std::optional<BatchNumber> batch = command->batch;
        for (CommandWriter writer(core.queue, {&part});
             command != commands.end() && command->batch == batch; ++command) {
            stage_command(*command, mappings, context, writer);
        }
        finish_part(batch);
    }
}

void UnfinishedFrame::reserve_handles(const Core& core) const {
    const std::vector<const CommandBuffer*> doomed = held_by_frame(core);
    CommandQueue& queue = *core.queue;
    for (const StagedEntities& staged : entities) {
        const Serial first = serial_of(staged.handles[0]);
        queue.skip_serials(first + staged.handles.size());
        if (queue.holds_any(first, staged.handles.size(), doomed)) {
            throw Error("weft: a running pass has staged the same provisional handles as the "
                        "restored world holds; let it end before the restore or load");
        }
    }
}

} // namespace weft::detail

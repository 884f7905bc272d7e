#include "commit/short_commit.hpp"

#include "change/one_row.hpp"

#include <algorithm>

namespace weft::detail {

bool ShortCommit::cut(const CommandWriter* own) {
    const Storage& storage = core_->storage();
    if (!core_->queue->try_cut_at_rest(own, [&](CommandBuffer& buffer) { return add(buffer); }) ||
        rows_ == 0 || !storage.has_room_for_entities(created_)) {
        return false;
    }
    if (runs_.size() > 1) {
        std::ranges::sort(runs_);
    }
    const Table* previous = nullptr;
    std::size_t room = 0;
    for (const StagedRows& run : runs_) {
        const Table* const table = due_[run.buffer].table;
        if (table == nullptr) {
            break;
        }
        room = std::exchange(previous, table) == table ? room : table->capacity() - table->size();
        if (run.count > room) {
            return false;
        }
        room -= run.count;
    }
    return true;
}

bool ShortCommit::add(CommandBuffer& buffer) {
    const std::uint32_t count = buffer.cut - buffer.taken;
    rows_ += count;
    if (rows_ > tuning::most_rows_of_short_commit || buffer.batch || buffer.has_objects) {
        return false;
    }
    const Table* table = nullptr;
    if (buffer.commands != nullptr) {
        if (!std::ranges::all_of(std::span(buffer.commands + buffer.taken, count),
                                 [&](const Command& c) { return only_replaces(c); })) {
            return false;
        }
    } else {
        table = find_table(buffer);
        if (table == nullptr || !table->is_trivial() ||
            buffer.mask.intersects(core_->observers.observed())) {
            return false;
        }
        created_ += count;
    }
    const auto number = static_cast<std::uint32_t>(due_.size());
    due_.push_back({&buffer, table});
    buffer.for_each_due_run(core_->queue->latest_ticket(), [&](const StagedRun& run) {
        runs_.push_back({table != nullptr ? table->id() : TableId::none, 0, run.order, number,
                         run.first, run.count});
    });
    return true;
}

/// Null if there is none yet, or the buffer has toggled components.
const Table* ShortCommit::find_table(CommandBuffer& buffer) const {
    const Tables& tables = core_->storage().tables;
    if (buffer.tables_version != tables.version()) {
        buffer.table = tables.find(buffer.mask);
        buffer.tables_version = tables.version();
    }
    return buffer.table;
}

bool ShortCommit::only_replaces(const Command& command) const {
    const Storage& storage = core_->storage();
    const Location* const at = storage.entities.find(command.target);
    if (command.kind != Command::Kind::attach || at == nullptr) {
        return false;
    }
    const Component& component = (*core_->registry)[command.component];
    return component.is_trivial() && !core_->observers.observed().has(component.id) &&
           storage.tables[at->table].can_write(component, at->row);
}

IdSet ShortCommit::new_entities() const {
    return created_ > 0 ? core_->sets->make_newborn(
                              core_->storage().entities.next_handles(created_), created_)
                        : core_->no_entities;
}

WEFT_FLATTEN void ShortCommit::apply() {
    const Storage& storage = core_->storage();
    InlineVector<SerialRange, 8> ranges;
    for (std::size_t number = 0; const StagedRows& run : runs_) {
        if (run.table != TableId::none) {
            ranges.push_back(
                {due_[run.buffer].buffer->first_serial + run.first, run.count, number, {}});
            number += run.count;
        }
    }
    if (ranges.size() > 1) {
        std::ranges::sort(ranges, {}, &SerialRange::serial);
    }
    if (created_ > 0) {
        const HandleRange handles = storage.entities.next_handles(created_);
        core_->provisional_map.reserve(ranges.size(), handles);
        core_->provisional_map.record(ranges, handles, core_->is_in_local_frame(),
                                      core_->parallel_copy());
        const NewEntities entities(*core_, created_);
        std::size_t number = 0;
        for (const StagedRows& run : std::span(runs_).first(ranges.size())) {
            entities.append(run.table, {number, number + run.count},
                            due_[run.buffer].buffer->columns, Row{run.first});
            number += run.count;
        }
    }
    for (const StagedRows& run : std::span(runs_).subspan(ranges.size())) {
        for (const Command& command :
             std::span(due_[run.buffer].buffer->commands + run.first, run.count)) {
            const Component& component = (*core_->registry)[command.component];
            component.relocate_one(storage.write(*storage.entities.find(command.target), component),
                                   command.value);
        }
    }
    for (const Due due : due_) {
        due.buffer->taken = due.buffer->cut;
    }
}

bool ShortCommit::keeps_serials_rising() const {
    return !core_->queue->has_open_serials_below(core_->queue->next_serial() +
                                                 (created_ > 0 ? 0 : 1));
}

} // namespace weft::detail

#include "io/state_parts.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

bool is_in_snapshots(const ToggledColumn* column) {
    return column->has_pages() && !column->component().is_local();
}

/// Returns the size of the copy.
std::size_t take_toggled(const ToggledColumn& column, StorageCopy::ToggledCopy& copy,
                         Bytes& section, WriteContext& context) {
    const Component& type = column.component();
    copy.id = type.id;
    copy.members.clear();
    copy.change_ticks.clear();
    column.for_each_page([&](const Page& page) {
        copy.members.push_back(page.members());
        copy.change_ticks.push_back(page.change_tick());
    });

    std::byte* to =
        resize_afresh(copy.values, is_copied(type) ? column.count_members() * type.size : 0);
    if (!copy.values.empty()) {
        column.for_each_run([&](const std::byte* from, std::size_t count) {
            copy_small(to, from, count * type.size);
            to += count * type.size;
        });
    }
    section.clear();
    if (is_encoded_in_snapshots(type)) {
        std::vector<std::byte*> values;
        column.for_each_page([&](const Page& page) {
            page.members().for_each([&](Row row) { values.push_back(page.at(row)); });
        });
        encode_values(type, values, context, section);
    }
    return copy.members.size() * sizeof(RowBlock) + copy.values.size() + section.size();
}

Difference unnamed_difference(const char* message) {
    return {{}, "", message};
}

[[noreturn]] WEFT_NOINLINE void refuse_handle(Entity handle) {
    throw Error("it is corrupt: it names " + name_of(handle) + " twice, or where it cannot be");
}

/// The index is not stored: each slot is named once, by a row, a free handle or a retired one.
EntityIndex::Slots rebuild_slots(Decoding& decoded) {
    EntityIndex::Slots slots;
    for (const Table* table : decoded.storage.tables.all()) {
        slots.counts.living += table->size();
    }
    slots.counts.retired = decoded.retired.size();
    slots.counts.fresh_generation = Generation{decoded.manifest.fresh_generation};
    const std::size_t count = slots.counts.living + decoded.free.size() + decoded.retired.size();

    const auto is_valid = [](Generation g) {
        return g >= Generation::first && g <= Generation{max_generations};
    };
    bool sound = count <= max_entities && is_valid(slots.counts.fresh_generation);
    slots.entries.assign(sound ? count : 0, IndexEntry{});
    const std::span<IndexEntry> entries = slots.entries;
    const auto name = [&](Entity handle, Generation generation, Location location) {
        const std::size_t slot = index(slot_of(handle));
        if (slot >= entries.size() || entries[slot].generation != Generation{} ||
            !is_valid(generation)) {
            refuse_handle(handle);
        }
        entries[slot] = {generation, location};
    };

    for (const Table* table : decoded.storage.tables.all()) {
        const TableId id = table->id();
        for (Row row{}; const Entity handle : std::span(table->entities(), table->size())) {
            name(handle, generation_of(handle), {id, row});
            row = row + 1;
        }
    }
    constexpr Location nowhere{TableId::none, Row{}};
    for (const Entity next : decoded.free) {
        sound &= is_valid(generation_of(next));
        name(next, static_cast<Generation>(index(generation_of(next)) - 1), nowhere);
    }
    for (const Entity last : decoded.retired) {
        name(last, generation_of(last), nowhere);
    }
    if (!sound) {
        throw Error("it is corrupt: it has a generation that cannot be");
    }
    slots.free = std::move(decoded.free);
    return slots;
}

} // namespace

Restoring::Restoring(Core& world, StorageReplacement& replacement, Origin from, const char* call)
    : core(world), storage(replacement), origin(from),
      is_own_snapshot(from == Origin::own_snapshot) {
    if (core.queue->open_batches > 0) {
        throw Error(std::string("weft: ") + call +
                    " was called while a Batch is open, whose commands would then hit other "
                    "entities; end it first");
    }
    core.observers.require_replayable(call);
}

// Entities.

std::size_t EntitiesPart::take(Core& core, CopyList& copies, WriteContext& context) {
    const Storage& live = core.storage();
    std::size_t bytes = 0;
    storage.tables.resize(live.tables.size());
    encoded.resize(live.tables.size());
    for (const Table* table : live.tables.all()) {
        StorageCopy::TableCopy& copy = storage.tables[index(table->id())];
        std::vector<Bytes>& sections = encoded[index(table->id())];
        copy.mask = table->mask();
        copy.change_ticks = table->change_ticks().ticks();
        copies.add_all(resize_afresh(copy.handles, table->size()),
                       std::span(table->entities(), table->size()));
        copy.columns.resize(table->columns().size());
        copy.toggled.resize(static_cast<std::size_t>(
            std::ranges::count_if(table->toggled().all(), is_in_snapshots)));
        sections.resize(copy.columns.size() + copy.toggled.size());
        for (std::size_t i = 0; const ToggledColumn* column : table->toggled().all()) {
            if (is_in_snapshots(column)) {
                bytes += take_toggled(*column, copy.toggled[i], sections[copy.columns.size() + i],
                                      context);
                ++i;
            }
        }
        for (std::size_t i = 0; i < copy.columns.size(); ++i) {
            const auto [type, values] = table->columns()[i];
            const std::size_t size = is_copied(*type) ? table->size() * type->size : 0;
            copies.add(resize_afresh(copy.columns[i], size), values, size);
            sections[i].clear();
            if (is_encoded_in_snapshots(*type)) {
                encode_values(*type, {values, table->size()}, context, sections[i]);
                bytes += sections[i].size();
            }
        }
    }
    const EntityIndex::Slots& slots = live.entities.slots();
    copies.add_all(resize_afresh(storage.slots.entries, slots.entries.size()), slots.entries);
    copies.add_all(resize_afresh(storage.slots.free, slots.free.size()), slots.free);
    storage.slots.counts = slots.counts;
    storage.records_writes = core.registry->records_writes();
    storage.clock = live.writes.now();
    storage.entity_ticks = live.writes.entity_ticks;
    births.clear();
    if (!core.registry->local().empty() || !core.observers.followed_outside().empty() ||
        core.cursors.has_local()) {
        const std::vector<Birth>& stamped = core.lineage.stamp(slots.entries);
        births.resize(stamped.size());
        copies.add_all(births.data(), stamped);
    }
    return bytes;
}

void EntitiesPart::encode(Core& core, Encoding& encoding) {
    for (const Component& type : core.registry->all()) {
        require_storable(*core.registry, type, encoding.call());
    }
    const Storage& live = core.storage();
    ComponentMask used;
    for (const Table* table : live.tables.all()) {
        used = used | components_in(*table, nullptr);
    }
    encoding.list_components(core, used);
    for (const Table* table : live.tables.all()) {
        encoding.add_table(core, *table, nullptr);
    }
    Manifest& manifest = encoding.manifest();
    for (const Component& type : core.registry->all()) {
        if (encoding.purpose() == Encoding::For::file && !type.is_local() && !used.has(type.id)) {
            manifest.unused.push_back(stored_type(type));
        }
    }
    manifest.free = Encoding::borrow(live.entities.slots().free);
    manifest.retired = encoding.keep(live.entities.retired());
    manifest.fresh_generation =
        static_cast<std::uint32_t>(live.entities.slots().counts.fresh_generation);
}

std::optional<Difference> EntitiesPart::compare(const WorldCopy& a, const WorldCopy& b,
                                                Aspect aspect) {
    if (aspect == Aspect::values) {
        for (const Entity entity : a.entities()) {
            if (!b.has(entity)) {
                return Difference{entity, "", name_of(entity) + " is only in the first world"};
            }
            if (auto found =
                    compare_values(entity, a.components_of(entity), b.components_of(entity))) {
                return found;
            }
        }
        for (const Entity entity : b.entities()) {
            if (!a.has(entity)) {
                return Difference{entity, "", name_of(entity) + " is only in the second world"};
            }
        }
        return std::nullopt;
    }
    if (const auto at = std::ranges::mismatch(a.entities(), b.entities()).in1;
        at != a.entities().end()) {
        return Difference{*at, "", name_of(*at) + " has another place in storage order"};
    }
    const auto slots_of = [](const Manifest& m) {
        return std::tuple(m.free.checksum, m.retired.checksum, m.fresh_generation);
    };
    if (slots_of(a.manifest()) != slots_of(b.manifest())) {
        return unnamed_difference("the free slots differ, so new entities would get other handles");
    }
    return std::nullopt;
}

EntitiesPart::Change::Change(Restoring& restoring, const EntitiesPart& saved) {
    if (restoring.is_own_snapshot) {
        births = saved.births;
        restoring.survivors = {saved.storage.slots.entries, saved.births,
                               restoring.core.lineage.births};
    }
    restoring.hooks.emplace(restoring.core, restoring.survivors, &saved.storage);
    restoring.storage.take_rows(saved.storage, restoring.survivors);
    std::map<ComponentId, Decoder> decoders;
    const auto decode = [&](const Component& type, const Bytes& section, std::size_t count) {
        return decoders.try_emplace(type.id, type)
            .first->second.decode(section, count, restoring.context);
    };
    for (std::size_t t = 0; t < saved.encoded.size(); ++t) {
        const StorageCopy::TableCopy& copy = saved.storage.tables[t];
        const Table& table = *restoring.storage.tables()[t];
        for (std::size_t i = 0; i < table.columns().size(); ++i) {
            if (const auto [type, values] = table.columns()[i]; !is_copied(*type)) {
                columns.emplace_back(values,
                                     decode(*type, saved.encoded[t][i], copy.handles.size()));
            }
        }
        for (std::size_t i = 0; i < copy.toggled.size(); ++i) {
            const ToggledColumn* const column = table.toggled().find(copy.toggled[i].id);
            if (const Component& type = column->component(); !is_copied(type) && !type.is_tag()) {
                std::size_t count = 0;
                for (const RowBlock& block : copy.toggled[i].members) {
                    count += block.count;
                }
                toggled_columns.emplace_back(
                    column, decode(type, saved.encoded[t][copy.columns.size() + i], count));
            }
        }
    }
}

EntitiesPart::Change::Change(Restoring& restoring, Decoding& decoded) {
    decoded.storage.entities.adopt(rebuild_slots(decoded));
    restoring.hooks.emplace(restoring.core, restoring.survivors, nullptr);
    restoring.storage.take_rows(decoded.storage);
}

void EntitiesPart::Change::apply(Core& core) noexcept {
    core.lineage.births.swap(births);
    for (auto& [column, values] : columns) {
        values.move_to(column);
    }
    for (auto& [column, values] : toggled_columns) {
        column->for_each_run(
            [&from = values](std::byte* to, std::size_t count) { from.move_next_to(to, count); });
    }
}

// Staging.

std::size_t StagingPart::take(Core& core, CopyList& /*copies*/, WriteContext& context) {
    frame = UnfinishedFrame::of(core, UnfinishedFrame::For::snapshot, context);
    provisional_map = core.provisional_map;
    last_settled = core.references.last_settling.tick;
    is_any_out = core.references.last_settling.next_serial != core.queue->next_serial();
    return 0;
}

void StagingPart::encode(Core& core, Encoding& encoding) {
    if (encoding.purpose() != Encoding::For::file) {
        return;
    }
    if (const auto unfinished =
            UnfinishedFrame::of(core, UnfinishedFrame::For::file, encoding.context());
        !unfinished.empty()) {
        encoding.manifest().unfinished_frame = encoding.keep(unfinished.encode());
    }
}

StagingPart::Change::Change(Restoring& restoring, const StagingPart& saved)
    : is_foreign(!restoring.is_own_snapshot), position(saved.frame.position),
      provisional_map(saved.provisional_map), last_settled(saved.last_settled),
      is_any_out(is_foreign || saved.is_any_out) {
    std::vector<TypeMapping> mappings;
    for (std::size_t i = 0; i < saved.frame.types.size(); ++i) {
        mappings.emplace_back(saved.frame.registry_of(i, restoring.core)[saved.frame.ids[i]],
                              saved.frame.types[i].mode);
    }
    if (is_foreign) {
        saved.frame.reserve_handles(restoring.core);
    }
    saved.frame.stage(restoring.core, mappings, restoring.context, staged);
}

StagingPart::Change::Change(Restoring& restoring, Decoding& decoded)
    : is_foreign(true), position(decoded.unfinished_frame.position) {
    decoded.unfinished_frame.reserve_handles(restoring.core);
    decoded.unfinished_frame.stage(restoring.core, decoded.staged_mappings, decoded.context,
                                   staged);
}

void StagingPart::Change::apply(Core& core) noexcept {
    CommandQueue& queue = *core.queue;
    if (is_foreign) { // Its provisional handles must not come to mean this world's new entities.
        queue.skip_serials(core.references.adopt(std::exchange(provisional_map, {})));
        provisional_map.expire_before(queue.next_serial());
    }
    ThreadState& thread = core.threads.current();
    do { // The destructors of what is dropped may stage more.
        thread.own_commands.close(queue);
        thread.release_staged(core);
        queue.discard();
    } while (thread.thread_commands().has_writer_for(queue));
    staged.post_after(thread.own_commands);
    core.unfinished_frame = std::move(position);
    core.provisional_map = std::move(provisional_map);
    core.references.last_settling = {last_settled, is_any_out ? std::nullopt
                                                              : std::optional(queue.next_serial())};
}

// Clocks.

std::size_t ClocksPart::take(Core& core, CopyList& /*copies*/, WriteContext& /*context*/) {
    clocks = core.clocks.store(*core.time);
    draws = core.draws.store();
    return 0;
}

void ClocksPart::encode(Core& core, Encoding& encoding) {
    StoredClocks& stored = encoding.manifest().clocks;
    stored = core.clocks.store(*core.time);
    if (encoding.purpose() == Encoding::For::hash_without_frame_clock) {
        stored.forget_frame_clock();
    }
    if (encoding.purpose() != Encoding::For::file) {
        stored.forget_turns();
    }
    encoding.manifest().draws = core.draws.store();
}

std::optional<Difference> ClocksPart::compare(const WorldCopy& a, const WorldCopy& b,
                                              Aspect aspect) {
    const auto encoded = [](const WorldCopy& world) {
        Manifest only;
        only.clocks = world.manifest().clocks;
        return only.encode();
    };
    if (aspect == Aspect::arrangement && encoded(a) != encoded(b)) {
        return unnamed_difference("the clocks of the schedules differ");
    }
    if (aspect == Aspect::arrangement && a.manifest().draws != b.manifest().draws) {
        return unnamed_difference(
            "the seeds differ, or how many passes and hooks have taken an Rng");
    }
    return std::nullopt;
}

} // namespace weft::detail

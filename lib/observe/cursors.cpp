// The registry of cursors, and the insides of `Changes`, `LinkChanges` and `Removals`.

#include "observe/cursors.hpp"

#include "world/guards.hpp"

#include <weft/changes.hpp>

namespace weft::detail {

namespace {

/// Whether the calling thread runs a frame of the world's simulation.
bool is_simulating(const Core& core) {
    return core.threads.current().frame_world == &core && !core.frame->is_local();
}

/// The entities that a reader of links has to report, apart from ghosts.
RowSet changed_sources(const Core& core, const ChangeCursor& cursor) {
    const Storage& storage = core.storage();
    const std::span<const IndexEntry> entries = storage.directory.entries;
    RowSetBuilder changed(*core.pool);
    const auto add = [&](Slot slot) {
        const Location at = entries[index(slot)].location;
        if (at.table != TableId::none && !storage.tables[at.table].is_read_only()) {
            changed.add(at);
        }
    };
    if (cursor.last_look != Tick{}) {
        storage.writes.entity_ticks.for_each_touched(cursor.component, cursor.last_look, add);
    } else if (cursor.has_looked) {
        for (const Table* table : storage.tables.all()) {
            changed.add_range({table->id(), Row{}}, table->is_read_only() ? 0 : table->size());
        }
    } else {
        const ComponentId relation = core.registry->followed(cursor.component).id;
        storage.links[relation].graph().from.for_each_end(
            [&](Slot source, Slot /*target*/, std::byte* /*value*/) { add(source); });
    }
    return std::move(changed).finish();
}

} // namespace

bool CursorRegistry::has_local() {
    bool found = false;
    for_each_cursor_kind([&]<class Cursor>() {
        found |= std::ranges::any_of(living<Cursor>(),
                                     [](const auto& entry) { return entry.second->is_local; });
    });
    return found;
}

std::size_t CursorRegistry::bytes() {
    std::size_t total = 0;
    for_each_cursor_kind([&]<class Cursor>() {
        for (const auto& entry : living<Cursor>()) {
            total += sizeof(Cursor) + sizeof entry;
            if constexpr (requires { &Cursor::listed_bytes; }) {
                total += as_atomic(entry.second->listed_bytes).load();
            }
        }
    });
    return total;
}

void require_tracked(const Core& core, const ComponentType& type) {
    if (const Component& component = core.component(type); !component.is_tracked) {
        throw Error("weft: changes to " + component.name +
                    " are not tracked; call track for it on the Builder");
    }
}

ChangeReader::ChangeReader(const World& world, const ComponentType& type, Of subject, bool is_local)
    : world_(world) {
    Core& core = Core::of(world);
    if (subject == Of::values) {
        require_tracked(core, type);
        cursor_ = core.cursors.add(ChangeCursor{core.registry->id_of(type), is_local});
        return;
    }
    const Component& relation = core.registry->links_of(type);
    if (!relation.is_tracked) {
        throw Error("weft: the links of " + relation.name +
                    " are not tracked; call track_links for it on the Builder");
    }
    cursor_ = core.cursors.add(ChangeCursor{Registry::followed_id(relation), is_local});
}

ChangeReader::ChangeReader(const ChangeReader& other) : world_(other.world_) {
    Core& core = world_.core("Changes");
    const StructureReadLock read_lock(core, "a copy of Changes");
    cursor_ = core.cursors.add(*other.cursor_);
}

IdSet ChangeReader::take() {
    Core& core = world_.core("Changes");
    ChangeCursor& cursor = *cursor_;
    const bool is_of_links = Registry::follows_links(cursor.component);
    ThreadState& thread = require_outside(core, "Changes::take");
    Access access;
    access.widen().moves_cursor = true;
    if (!is_of_links) {
        access.rows.reads.add(cursor.component);
        access.with.add(cursor.component);
        declare(nullptr, core.scope(), access);
    } else if (const Component& relation = core.registry->followed(cursor.component);
               &relation != &core.registry->hierarchy()) {
        access.widen().relations.reads.add(relation.id);
    }
    const WorldClaim claim(core, thread, {&access});
    const WriteLog& writes = core.storage().writes;
    IdSet changed =
        SetState::make(core, is_of_links ? changed_sources(core, cursor)
                                         : writes.changed_rows(cursor.component, cursor.last_look,
                                                               access.without, *core.pool));
    // The claim keeps writers out until the clock has moved on, so their ticks will be later.
    cursor.last_look = writes.advance_clock();
    cursor.has_looked = is_of_links;
    cursor.is_used_by_frames |= is_simulating(core);
    return changed;
}

RemovalReader::RemovalReader(World& world, const ComponentType& type, bool is_local)
    : world_(world) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "Removals");
    log_ = core.cursors.add(RemovalLog{core.registry->id_of(type), is_local});
    core.observers.add_removal_log(log_);
}

std::vector<Entity> RemovalReader::take() {
    const Core& core = world_.core("Removals");
    RemovalLog& log = *log_;
    const StructureReadLock read_lock(core, "Removals::take");
    const auto lock = core.cursors.lock();
    std::vector<Entity> taken = std::exchange(log.entities, {});
    log.is_used_by_frames |= is_simulating(core);
    log.count_bytes();
    return taken;
}

} // namespace weft::detail

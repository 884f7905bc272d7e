// How far readers and steps have come, and the state of schedules and stacks.

#include "io/state_parts.hpp"

namespace weft::detail {

namespace {

/// For a cursor that is not rewound: it starts afresh, and learns of the entities that vanish.
void start_afresh(const Restoring& restoring, CursorsPart::Change::Update& update) {
    const Storage& storage = restoring.core.storage();
    Cursor& next = update.next = *update.cursor;
    next.last_look = {};
    next.last_count.reset();
    next.entered.clear();
    next.uses = 0;
    const auto survives = [&](Entity entity) {
        return storage.entities.find(entity) != nullptr &&
               restoring.survivors.find(entity) != nullptr;
    };
    if (!next.removals_of) {
        std::ranges::remove_copy_if(next.entities, std::back_inserter(next.departed), survives);
        std::erase_if(next.entities, std::not_fn(survives));
        return;
    }
    // From a file, the handle alone says who stays. `Changes` then reports all of those.
    std::vector<Entity> candidates;
    storage.for_each_holder(*next.removals_of, [&](Entity entity) {
        (restoring.origin == Origin::elsewhere || survives(entity) ? candidates : next.entities)
            .push_back(entity);
    });
    update.first_candidate = next.entities.size();
    next.entities.insert(next.entities.end(), candidates.begin(), candidates.end());
}

} // namespace

std::size_t CursorsPart::take(Core& core, CopyList& /*copies*/, WriteContext& /*context*/) {
    cursors.clear();
    unclaimed = core.unclaimed_memories;
    auto living = core.cursors.living();
    std::erase_if(living, [](const auto& entry) { return entry.second->is_local; });
    for (const auto& [number, cursor] : living) {
        const std::shared_ptr<Recorded> recorded = cursor->recorded.lock();
        cursors.push_back({number, {}, recorded ? recorded->record() : nullptr});
    }
    const auto lock = core.cursors.lock(); // Once, so that the copies are of one moment.
    for (std::size_t i = 0; i < living.size(); ++i) {
        cursors[i].cursor = *living[i].second;
    }
    return 0;
}

void CursorsPart::encode(Core& core, Encoding& encoding) {
    if (encoding.purpose() == Encoding::For::file) {
        encoding.manifest().memories = encoding.keep(StoredMemories::of(core).encode());
    }
}

CursorsPart::Change::Change(Restoring& restoring, Decoding& decoded)
    : dates(decoded.memories.dates(restoring.core)) {
    Core& core = restoring.core;
    const auto living = core.cursors.living(); // Before the file's own cursors join them.
    Memories memories = decoded.memories.revive(core);
    for (const auto& [number, cursor] : living) {
        Update& update =
            updates.emplace_back(Update{cursor, *cursor, std::nullopt, nullptr, nullptr});
        if (!decoded.memories.take_reader(core, update.next)) {
            start_afresh(restoring, update);
        }
        if (std::shared_ptr<Recorded> recorded = cursor->recorded.lock()) {
            update.recorded_state = recorded->prepare_load(core, memories);
            update.recorded = update.recorded_state != nullptr ? std::move(recorded) : nullptr;
        }
    }
    memories.stacks.clear();
    if (!memories.schedules.empty()) {
        unclaimed = std::make_shared<const Memories>(std::move(memories));
    }
}

CursorsPart::Change::Change(Restoring& restoring, const CursorsPart& saved)
    : unclaimed(restoring.is_own_snapshot ? saved.unclaimed : nullptr) {
    for (const auto& [number, cursor] : restoring.core.cursors.living()) {
        Update& update = updates.emplace_back(Update{cursor, {}, std::nullopt, nullptr, nullptr});
        const auto found = std::ranges::lower_bound(saved.cursors, number, {}, &Copy::number);
        if (!restoring.is_own_snapshot || found == saved.cursors.end() || found->number != number) {
            start_afresh(restoring, update);
            continue;
        }
        update.next = found->cursor;
        update.recorded = found->recorded_state != nullptr ? cursor->recorded.lock() : nullptr;
        if (update.recorded != nullptr) {
            update.recorded_state = update.recorded->prepare_rewind(found->recorded_state);
        }
    }
}

void CursorsPart::Change::apply(Core& core) noexcept {
    for (auto& [cursor, next, first_candidate, recorded, recorded_state] : updates) {
        if (first_candidate) {
            const auto keeps_it = [&, id = *next.removals_of](Entity entity) {
                return core.storage().directory.has(entity, id);
            };
            const auto first =
                next.entities.begin() + static_cast<std::ptrdiff_t>(*first_candidate);
            next.entities.erase(std::remove_if(first, next.entities.end(), keeps_it),
                                next.entities.end());
        }
        *cursor = std::move(next);
        cursor->count_bytes();
    }
    for (const Update& update :
         updates) { // Only now, since a schedule may move its steps' cursors.
        if (update.recorded != nullptr) {
            update.recorded->rewind(update.recorded_state);
        }
    }
    core.unclaimed_memories.swap(unclaimed);
    StoredMemories::date_writes(core, dates);
}

} // namespace weft::detail

// How far readers and steps have come, and the state of schedules and stacks.

#include "io/state_parts.hpp"

namespace weft::detail {

namespace {

template <class Cursor>
using Update = CursorsPart::Change::Update<Cursor>;

bool survives(const Restoring& restoring, Entity entity) {
    return restoring.core.storage().entities.find(entity) != nullptr &&
           restoring.survivors.find(entity) != nullptr;
}

// A cursor that is not rewound starts afresh, and learns of the entities that vanish.

void start_afresh(const Restoring& /*restoring*/, Update<ChangeCursor>& update) {
    update.next.last_look = {};
}

void start_afresh(const Restoring& /*restoring*/, Update<ShuffleCursor>& update) {
    update.next.uses = 0;
}

void start_afresh(const Restoring& restoring, Update<SystemCursor>& update) {
    SystemCursor& next = update.next;
    next.last_look = {};
    next.last_count.reset();
    next.entered.clear();
    const auto vanishes = [&](Entity entity) { return !survives(restoring, entity); };
    std::ranges::copy_if(next.members, std::back_inserter(next.departed), vanishes);
    std::erase_if(next.members, vanishes);
}

void start_afresh(const Restoring& restoring, Update<RemovalLog>& update) {
    // From a file, the handle alone says who stays. `Changes` then reports all of those.
    std::vector<Entity>& removals = update.next.entities;
    std::vector<Entity> candidates;
    restoring.core.storage().for_each_holder(update.next.component, [&](Entity entity) {
        const bool may_stay = restoring.origin == Origin::elsewhere || survives(restoring, entity);
        (may_stay ? candidates : removals).push_back(entity);
    });
    removals.insert(removals.end(), candidates.begin(), candidates.end());
    update.candidates = candidates.size();
}

/// The number and the copy that a snapshot has of a cursor or a Recorded, or null.
template <class Copy>
const Copy* find_copy(const Restoring& restoring, const std::vector<Copy>& copies,
                      CursorRegistry::Number number) {
    const auto found = std::ranges::lower_bound(copies, number, {}, &Copy::first);
    return restoring.is_own_snapshot && found != copies.end() && found->first == number ? &*found
                                                                                        : nullptr;
}

} // namespace

std::size_t CursorsPart::take(Core& core, CopyList& /*copies*/, WriteContext& /*context*/) {
    unclaimed = core.unclaimed_memories;
    records.clear();
    for (const auto& [number, link] : core.cursors.living<RecordedLink>()) {
        if (const std::shared_ptr<Recorded> object = link->object.lock()) {
            records.emplace_back(number, object->record());
        }
    }
    for_each_cursor_kind([&]<class Cursor>() {
        Copies<Cursor>& copies = std::get<Copies<Cursor>>(cursors);
        copies.clear();
        const auto living = core.cursors.living<Cursor>();
        const auto lock = core.cursors.lock(); // Once, so that the copies are of one moment.
        for (const auto& [number, cursor] : living) {
            if (!cursor->is_local) {
                copies.emplace_back(number, *cursor);
            }
        }
    });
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
    for_each_cursor_kind([&]<class Cursor>() {
        for (const auto& [number, cursor] : core.cursors.living<Cursor>()) {
            auto& update =
                std::get<Updates<Cursor>>(updates).emplace_back(Update<Cursor>{cursor, *cursor});
            if (!decoded.memories.take_reader(*core.registry, update.next)) {
                start_afresh(restoring, update);
            }
        }
    });
    Memories memories = decoded.memories.revive(core); // It adds the file's own cursors.
    for (const auto& [number, link] : core.cursors.living<RecordedLink>()) {
        const std::shared_ptr<Recorded> object = link->object.lock();
        if (auto state = object != nullptr ? object->prepare_load(core, memories) : nullptr) {
            rewinds.emplace_back(object, std::move(state));
        }
    }
    memories.stacks.clear();
    if (!memories.schedules.empty()) {
        unclaimed = std::make_shared<const Memories>(std::move(memories));
    }
}

CursorsPart::Change::Change(Restoring& restoring, const CursorsPart& saved)
    : unclaimed(restoring.is_own_snapshot ? saved.unclaimed : nullptr) {
    CursorRegistry& registry = restoring.core.cursors;
    for_each_cursor_kind([&]<class Cursor>() {
        for (const auto& [number, cursor] : registry.living<Cursor>()) {
            const auto* const copy =
                find_copy(restoring, std::get<Copies<Cursor>>(saved.cursors), number);
            auto& update = std::get<Updates<Cursor>>(updates).emplace_back(
                Update<Cursor>{cursor, copy != nullptr ? copy->second : *cursor});
            if (copy == nullptr) {
                start_afresh(restoring, update);
            }
        }
    });
    for (const auto& [number, link] : registry.living<RecordedLink>()) {
        const auto* const copy = find_copy(restoring, saved.records, number);
        const std::shared_ptr<Recorded> object = link->object.lock();
        if (object != nullptr && copy != nullptr && copy->second != nullptr) {
            rewinds.emplace_back(object, object->prepare_rewind(copy->second));
        }
    }
}

void CursorsPart::Change::apply(Core& core) noexcept {
    for (Update<RemovalLog>& update : std::get<Updates<RemovalLog>>(updates)) {
        std::vector<Entity>& removals = update.next.entities;
        const auto keeps_it = [&](Entity entity) {
            return core.storage().directory.has(entity, update.next.component);
        };
        const auto first = removals.end() - static_cast<std::ptrdiff_t>(update.candidates);
        removals.erase(std::remove_if(first, removals.end(), keeps_it), removals.end());
    }
    for_each_cursor_kind([&]<class Cursor>() {
        for (Update<Cursor>& update : std::get<Updates<Cursor>>(updates)) {
            *update.cursor = std::move(update.next);
            if constexpr (requires { &Cursor::count_bytes; }) {
                update.cursor->count_bytes();
            }
        }
    });
    // These come after the cursors, since a schedule may move the cursors of its steps.
    for (const auto& [object, state] : rewinds) {
        object->rewind(state);
    }
    core.unclaimed_memories.swap(unclaimed);
    StoredMemories::date_writes(core, dates);
}

} // namespace weft::detail

#include "io/stored_memories.hpp"

#include "io/encoding.hpp"
#include "io/stored_objects.hpp"
#include "io/type_mapping.hpp"

namespace weft::detail {

namespace {

using Place = StoredMemories::Place;
using Reader = StoredMemories::Reader;

/// `Conversions::drop` knows the stacks by this name.
constexpr std::string_view stacks_name = "weft.states";

/// The one description of the section, for writing and for reading.
template <class Coder, class AnyMemories>
void transfer_memories(Coder& coder, AnyMemories& memories) {
    const auto number = [&](auto& item) { coder.number(item); };
    const auto text = [&](auto& item) { coder.text(item); };
    const auto place = [&](auto& own) {
        coder.number(own.look);
        coder.optional(own.last_count);
        coder.number(own.uses);
        coder.list(own.entered, number);
        coder.list(own.entities, number);
        coder.list(own.gains, text);
        coder.list(own.losses, text);
    };
    const auto state = [&](auto& own) {
        coder.flag(own.is_local);
        coder.text(own.key);
    };
    coder.number(memories.looks);
    coder.list(memories.schedules, [&](auto& schedule) {
        coder.text(schedule.key);
        coder.flag(schedule.is_in_frame);
        coder.list(schedule.steps, [&](auto& step) {
            coder.text(step.path);
            coder.flag(step.memory.enabled);
            coder.flag(step.memory.is_on);
            coder.flag(step.memory.is_initialised);
            coder.list(step.memory.objects, [&](auto& object) { coder.list(object, number); });
            coder.list(step.places, place);
        });
    });
    coder.list(memories.stacks, [&](auto& stack) {
        coder.flag(stack.is_known);
        coder.flag(stack.is_in_frame);
        coder.list(stack.states, state);
        coder.list(stack.changes, [&](auto& change) {
            coder.flag(change.exits);
            coder.flag(change.has_begun);
            coder.list(change.incoming, state);
        });
    });
    coder.list(memories.readers, [&](auto& reader) {
        coder.number(reader.role);
        coder.text(reader.subject);
        coder.list(reader.places, place);
    });
    coder.list(memories.writes, [&](auto& writes) {
        coder.text(writes.component);
        coder.list(writes.looks_before, number);
    });
}

/// Calls `visit(Place&)` for those of the steps and of the readers.
template <class Visit>
void for_each_place(StoredMemories& memories, Visit visit) {
    for (StoredMemories::Schedule& schedule : memories.schedules) {
        for (StoredMemories::Step& step : schedule.steps) {
            std::ranges::for_each(step.places, visit);
        }
    }
    for (Reader& reader : memories.readers) {
        std::ranges::for_each(reader.places, visit);
    }
}

// How a file knows a reader, without its place. Nothing for one that no file keeps.

std::optional<Reader> reader_of(const Registry& /*registry*/, const ShuffleCursor& cursor) {
    return Reader{Reader::Role::shuffle, std::to_string(cursor.seed), {}};
}

template <class Cursor>
std::optional<Reader> reader_of(const Registry& registry, const Cursor& cursor) {
    const Component& component = registry.followed(cursor.component);
    if (cursor.is_local || component.is_local()) {
        return std::nullopt;
    }
    return Reader{std::is_same_v<Cursor, ChangeCursor> ? Reader::Role::changes
                                                       : Reader::Role::removals,
                  component.stored_name,
                  {}};
}

// After a load, look number n is at tick n, and a write after n looks at tick n + 1.

void move_to(ChangeCursor& cursor, const Place& place) {
    cursor.last_look = Tick{place.look};
    cursor.has_looked = place.uses > 0;
    cursor.is_used_by_frames = true;
}

void move_to(RemovalLog& log, const Place& place) {
    log.entities = place.entities;
    log.is_used_by_frames = true;
}

void move_to(ShuffleCursor& cursor, const Place& place) {
    cursor.uses = place.uses;
}

/// Copies the places of cursors, and numbers their looks.
class PlaceCopier {
public:
    explicit PlaceCopier(const Registry& registry) : registry_(&registry) {}

    void copy(const ChangeCursor& cursor, std::vector<Place>& places) {
        if (cursor.is_used_by_frames) {
            add(places, cursor.last_look).uses = cursor.has_looked ? 1 : 0;
        }
    }
    void copy(const RemovalLog& log, std::vector<Place>& places) {
        if (log.is_used_by_frames) {
            add(places).entities = log.entities;
        }
    }
    void copy(const ShuffleCursor& cursor, std::vector<Place>& places) {
        add(places).uses = cursor.uses;
    }
    /// The log may be null.
    void copy(const SystemCursor& cursor, const EntryLog* log, std::vector<Place>& places) {
        Place& place = add(places, cursor.last_look);
        place.last_count = cursor.last_count;
        place.entered = cursor.entered;
        place.entities = cursor.members;
        if (log != nullptr) {
            place.gains = names_of(log->gains);
            place.losses = names_of(log->losses);
        }
    }

    void finish(const Storage& storage, StoredMemories& memories) const {
        std::vector<Tick> looks = ticks_;
        std::erase(looks, Tick{});
        std::ranges::sort(looks);
        looks.erase(std::ranges::unique(looks).begin(), looks.end());
        memories.looks = static_cast<std::uint32_t>(looks.size());
        for_each_place(memories, [&](Place& place) {
            const auto after = std::ranges::upper_bound(looks, ticks_[place.look]);
            place.look = static_cast<std::uint32_t>(after - looks.begin());
        });
        for (const ComponentId id : registry_->followed_ids()) {
            const Component& type = registry_->followed(id);
            if (type.is_local() || looks.empty()) {
                continue;
            }
            const std::span<const Tick> ticks = storage.writes.entity_ticks.of(id);
            std::vector<std::uint32_t> looks_before(storage.slots_in_use());
            const auto date = [&](std::size_t slot) {
                looks_before[slot] = static_cast<std::uint32_t>(
                    std::ranges::lower_bound(looks, ticks[slot]) - looks.begin());
            };
            if (Registry::follows_links(id)) {
                for (std::size_t slot = 0; slot < looks_before.size(); ++slot) {
                    date(slot);
                }
            } else {
                storage.for_each_holder(id, [&](Entity entity) { date(index(slot_of(entity))); });
            }
            memories.writes.push_back({type.stored_name, std::move(looks_before)});
        }
        std::ranges::sort(memories.writes, {}, &StoredMemories::Writes::component);
    }

private:
    /// Until `finish`, the place's `look` is only an index into `ticks_`.
    Place& add(std::vector<Place>& places, Tick last_look = {}) {
        places.emplace_back().look = static_cast<std::uint32_t>(ticks_.size());
        ticks_.push_back(last_look);
        return places.back();
    }

    [[nodiscard]] std::vector<std::string> names_of(const ComponentMask& mask) const {
        std::vector<std::string> names;
        mask.for_each([&](ComponentId id) { names.push_back((*registry_)[id].stored_name); });
        std::ranges::sort(names);
        return names;
    }

    const Registry* registry_;
    std::vector<Tick> ticks_;
};

} // namespace

StoredMemories StoredMemories::of(Core& core) {
    Memories memories;
    if (core.unclaimed_memories != nullptr) {
        memories = *core.unclaimed_memories;
    }
    memories.objects = make_object_codec({});
    for (const auto& [number, link] : core.cursors.living<RecordedLink>()) {
        if (const std::shared_ptr<Recorded> object = link->object.lock()) {
            object->remember(core, memories);
        }
    }
    const auto changes = core.cursors.living<ChangeCursor>();
    const auto removals = core.cursors.living<RemovalLog>();
    const auto shuffles = core.cursors.living<ShuffleCursor>();

    StoredMemories stored;
    stored.stacks.assign(memories.stacks.begin(), memories.stacks.end());
    PlaceCopier copier(*core.registry);
    const auto lock = core.cursors.lock();
    for (const auto& [key, schedule] : memories.schedules) {
        Schedule& own = stored.schedules.emplace_back(Schedule{key, schedule.is_in_frame, {}});
        for (const auto& [path, step] : schedule.steps) {
            own.steps.push_back(
                {path, {step.enabled, step.is_on, step.is_initialised, {}, {}, step.objects}, {}});
            if (step.cursor != nullptr && !step.cursor->is_local) {
                copier.copy(*step.cursor, step.entry_log.get(), own.steps.back().places);
            }
        }
    }
    const auto add_readers = [&](const auto& living) {
        for (const auto& [number, cursor] : living) {
            if (std::optional<Reader> reader = reader_of(*core.registry, *cursor)) {
                copier.copy(*cursor, reader->places);
                stored.readers.push_back(std::move(*reader));
            }
        }
    };
    add_readers(changes);
    add_readers(removals);
    add_readers(shuffles);
    if (std::ranges::all_of(stored.readers, [](const Reader& own) { return own.places.empty(); })) {
        stored.readers.clear(); // They only keep the order of the others.
    }
    copier.finish(core.storage(), stored);
    return stored;
}

Bytes StoredMemories::encode() const {
    FieldWriter writer;
    if (!schedules.empty() || !stacks.empty() || !readers.empty()) {
        transfer_memories(writer, *this);
    }
    return std::move(writer.out);
}

StoredMemories StoredMemories::decode(std::span<const std::byte> section,
                                      std::span<const Conversion> conversions) {
    StoredMemories memories;
    if (section.empty()) {
        return memories;
    }
    memories.objects = make_object_codec(conversions);
    FieldReader reader{section};
    transfer_memories(reader, memories);

    const auto rename = [&](std::string& name) { name = renamed(name, conversions); };
    bool is_sound = reader.rest.empty() && memories.looks <= section.size();
    for_each_place(memories, [&](Place& place) {
        is_sound &= place.look <= memories.looks;
        std::ranges::for_each(place.gains, rename);
        std::ranges::for_each(place.losses, rename);
    });
    for (auto& [component, looks_before] : memories.writes) {
        rename(component);
        is_sound &= std::ranges::all_of(looks_before, [&](auto n) { return n <= memories.looks; });
    }
    for (Reader& own : memories.readers) {
        rename(own.subject);
    }
    require_sound(is_sound, "what its schedules remember makes no sense");
    if (std::ranges::any_of(conversions, [](const Conversion& conversion) {
            return conversion.is_drop() && conversion.name == stacks_name;
        })) {
        memories.stacks.clear();
    }
    return memories;
}

void StoredMemories::forget_places() {
    for (Schedule& schedule : schedules) {
        for (Step& step : schedule.steps) {
            step.places.clear();
        }
    }
    std::erase_if(readers, [](const Reader& own) { return own.role != Reader::Role::shuffle; });
    writes.clear();
}

Memories StoredMemories::revive(Core& core) const {
    while (index(core.storage().writes.now()) <= looks) {
        core.storage().writes.advance_clock();
    }
    const auto mask_of = [&](const std::vector<std::string>& names) {
        ComponentMask mask;
        for (const std::string& name : names) {
            if (const Component* const type = core.registry->find(name)) {
                mask.add(type->id);
            }
        }
        return mask;
    };
    Memories memories;
    memories.objects = objects;
    memories.stacks.assign(stacks.begin(), stacks.end());
    for (const auto& [key, is_in_frame, steps] : schedules) {
        memories.schedules[key].is_in_frame = is_in_frame;
        for (const auto& [path, memory, places] : steps) {
            StepMemory& own = memories.schedules[key].steps[path] = memory;
            if (places.empty()) {
                continue;
            }
            own.cursor = core.cursors.add(SystemCursor{.last_look = Tick{places[0].look},
                                                       .entered = places[0].entered,
                                                       .last_count = places[0].last_count,
                                                       .members = places[0].entities});
            own.cursor->count_bytes();
            if (!places[0].gains.empty() || !places[0].losses.empty()) {
                own.entry_log = std::make_shared<const EntryLog>(
                    EntryLog{mask_of(places[0].gains), mask_of(places[0].losses), own.cursor});
                core.observers.add_entry_log(own.entry_log);
            }
        }
    }
    return memories;
}

template <class Cursor>
bool StoredMemories::take_reader(const Registry& registry, Cursor& cursor) {
    const std::optional<Reader> own = reader_of(registry, cursor);
    const auto found = std::ranges::find_if(readers, [&](const Reader& stored) {
        return own && stored.role == own->role && stored.subject == own->subject;
    });
    if (found == readers.end()) {
        return false;
    }
    const bool has_place = !found->places.empty();
    if (has_place) {
        move_to(cursor, found->places[0]);
    }
    readers.erase(found);
    return has_place;
}

template bool StoredMemories::take_reader(const Registry&, ChangeCursor&);
template bool StoredMemories::take_reader(const Registry&, RemovalLog&);
template bool StoredMemories::take_reader(const Registry&, ShuffleCursor&);

StoredMemories::Dates StoredMemories::dates(const Core& core) const {
    Dates all;
    for (const ComponentId id : core.registry->followed_ids()) {
        const std::string& name = core.registry->followed(id).stored_name;
        if (const auto own = std::ranges::find(writes, name, &Writes::component);
            own != writes.end()) {
            all.emplace_back(id, own->looks_before);
        }
    }
    return all;
}

void StoredMemories::date_writes(const Core& core, const Dates& dates) noexcept {
    for (const auto& [id, looks_before] : dates) {
        const std::span<Tick> ticks = core.storage().writes.entity_ticks.of(id);
        for (std::size_t slot = 0; slot < std::min(ticks.size(), looks_before.size()); ++slot) {
            ticks[slot] = Tick{std::uint64_t{looks_before[slot]} + 1};
        }
    }
}

} // namespace weft::detail

#include "io/decoding.hpp"
#include "io/encoding.hpp"
#include "io/rewind.hpp"

#include <weft/io/file.hpp>

namespace weft {

using namespace detail;

namespace {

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
            throw Error("it is corrupt: it names " + name_of(handle) +
                        " twice, or where it cannot be");
        }
        entries[slot] = {generation, location};
    };

    for (const Table* table : decoded.storage.tables.all()) {
        const TableId id = table->id();
        for (Row row{}; const Entity handle : std::span(table->entities(), table->size())) {
            name(handle, generation_of(handle), {id, std::exchange(row, row + 1)});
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

void save(const World& world, const std::filesystem::path& path) {
    Core& core = Core::of(world);
    // The world is free again before the wait for the disk.
    write_atomically(path, [&](AtomicFile& file) {
        const StructuralCall call(core, "save");
        Encoding::for_file(core).write(
            [&](std::span<const std::byte> bytes) { file.write(bytes); });
    });
}

void load(World& world, const std::filesystem::path& path, const Conversions& conversions) {
    const std::string title = "load " + path.string();
    std::optional<Source> source;
    while_reading(title, [&] { source.emplace(path); });
    load_from(world, *source, title, conversions, Checksums::checked);
}

void detail::load_from(World& world, const Source& source, const std::string& title,
                       const Conversions& conversions, Checksums checksums,
                       FunctionRef<void()> last_chance) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "load");
    std::optional<Decoding> decoded;
    std::optional<Rewind> rewind;
    while_reading(title, [&] {
        Storage& storage =
            decoded.emplace(core, source, Contents::world, conversions, checksums).storage;
        storage.entities.adopt(rebuild_slots(*decoded));
        link_all(decoded->links, storage.forest, [&](Entity handle) {
            return storage.entities.find(handle) != nullptr ? handle : Entity{};
        });
        rewind.emplace(core, Rewind::Target{decoded->manifest.clocks,
                                            decoded->unfinished_frame,
                                            decoded->staged_mappings,
                                            {},
                                            nullptr});
    });
    last_chance();

    // Nothing fails from here on.
    core.storage.tables.clear();
    core.storage.swap_contents(decoded->storage);
    for (Table* table : core.storage.tables.all()) {
        table->change_ticks().touch_all(Row{}, table->size(), core.storage.now());
    }
    for (auto& [id, value] : decoded->resources) {
        value.replace(core.resources.value(id));
    }
    decoded.reset();
    rewind->finish();
}

} // namespace weft

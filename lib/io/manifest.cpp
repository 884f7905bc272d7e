#include "io/manifest.hpp"

#include <xxhash.h>

#include <cmath>

namespace weft::detail {

namespace {

// As in PNG, these show a transfer that dropped the high bit or changed the line endings.
constexpr std::array<char, 8> magic{'\x89', 'W', 'E', 'F', 'T', '\r', '\n', '\x1a'};

struct Header {
    std::array<char, 8> magic;
    std::uint32_t version;
    Contents contents;
    std::uint64_t file_length;
    std::uint64_t manifest_length;
    std::uint64_t checksum;
};
static_assert(sizeof(Header) == header_bytes);

std::uint64_t checksum_of(std::span<const std::byte> front) {
    return hash_bytes(front.subspan(header_bytes),
                      hash_bytes(front.first(offsetof(Header, checksum))));
}

Header header_of(std::span<const std::byte> front) {
    Header header{};
    std::ranges::copy(front.first(std::min(front.size(), header_bytes)), bytes_of(header));
    return header;
}

/// A clock as the manifest lists it.
struct ClockEntry {
    struct Group {
        std::string name;
        FixedClock clock;
    };
    struct LastRun {
        bool is_in_group = false;
        std::string group;
        std::string step;
        double elapsed = 0;
    };

    std::string name;
    Time time;
    bool started = false;
    std::vector<Group> groups = {};
    std::vector<LastRun> last_runs = {};
    std::vector<LastRun> last_turns = {};
};

/// Only those that have been used.
struct ClockEntries {
    ClockEntry frame;
    std::vector<ClockEntry> named;
};

/// A group with steps due has a second entry, under its name and this suffix.
constexpr std::string_view due_suffix{"\0due", 4};

ClockEntry list_clock(const std::string& name, const Time& time, const Clock& clock) {
    ClockEntry entry{name, time, clock.started};
    for (const auto& [group, own] : clock.fixed) {
        if (own.remainder != 0 || own.elapsed != 0 || own.steps != 0) {
            entry.groups.push_back({group, own});
        }
        if (own.due > 0) {
            entry.groups.push_back({group + std::string(due_suffix),
                                    FixedClock{.elapsed = own.due_length, .steps = own.due}});
        }
    }
    const auto list = [](const auto& times, std::vector<ClockEntry::LastRun>& to) {
        for (const auto& [key, elapsed] : times) {
            if (elapsed) {
                to.push_back({key.group.has_value(), key.group.value_or(""), key.step, *elapsed});
            }
        }
    };
    list(clock.last_runs, entry.last_runs);
    list(clock.last_turns, entry.last_turns);
    return entry;
}

ClockEntries list_clocks(const StoredClocks& clocks) {
    ClockEntries entries{list_clock("", {}, clocks.frame), {}};
    for (const auto& [name, own] : clocks.named) {
        if (ClockEntry entry = list_clock(name, own.time, own.clock);
            entry.started || !entry.groups.empty()) {
            entries.named.push_back(std::move(entry));
        }
    }
    return entries;
}

Clock read_clock(const ClockEntry& entry) {
    Clock clock{entry.started, {}, {}, {}};
    for (const auto& [name, stored] : entry.groups) {
        require_sound(stored.remainder >= 0 && std::isfinite(stored.remainder),
                      "a clock has no time");
        if (name.ends_with(due_suffix)) {
            FixedClock& own = clock.fixed[name.substr(0, name.size() - due_suffix.size())];
            require_sound(stored.steps <= FixedClock::most_due,
                          "it has more than a million fixed steps due");
            own.due = stored.steps;
            own.due_length = stored.elapsed;
        } else {
            clock.fixed[name] = stored;
        }
    }
    const auto read = [](const std::vector<ClockEntry::LastRun>& times, auto& to) {
        for (const auto& [is_in_group, group, step, elapsed] : times) {
            to[{is_in_group ? std::optional(group) : std::nullopt, step}] = elapsed;
        }
    };
    read(entry.last_runs, clock.last_runs);
    read(entry.last_turns, clock.last_turns);
    return clock;
}

StoredClocks read_clocks(const ClockEntries& entries) {
    StoredClocks clocks{read_clock(entries.frame), {}};
    for (const ClockEntry& entry : entries.named) {
        clocks.named[entry.name] = {entry.time, read_clock(entry)};
    }
    return clocks;
}

template <class Coder, class AnyEntry>
void transfer_clock(Coder& coder, AnyEntry& clock, std::uint32_t version) {
    coder.flag(clock.started);
    coder.list(clock.groups, [&](auto& group) {
        coder.text(group.name);
        coder.number(group.clock.remainder);
        coder.number(group.clock.elapsed);
        coder.number(group.clock.steps);
    });
    const auto step_time = [&](auto& run) {
        coder.flag(run.is_in_group);
        coder.text(run.group);
        coder.text(run.step);
        coder.number(run.elapsed);
    };
    if (version >= 2) {
        coder.list(clock.last_runs, step_time);
    }
    if (version >= 3) {
        coder.list(clock.last_turns, step_time);
    }
}

template <class Coder, class AnyChannel>
void transfer_channel(Coder& coder, AnyChannel& channel) {
    coder.text(channel.name);
    coder.number(channel.from_frame_start);
    coder.number(channel.from_frame_end);
    coder.list(channel.readers, [&](auto& reader) {
        coder.text(reader.key.clock);
        coder.optional(reader.key.step.group);
        coder.text(reader.key.step.step);
        coder.number(reader.unread);
        coder.number(reader.patience);
        coder.flag(reader.has_lapsed);
        coder.flag(reader.is_tentative);
    });
}

/// The one description of the manifest, for writing and for reading.
template <class Coder, class AnyManifest>
void transfer(Coder& coder, AnyManifest& manifest, ClockEntries& clocks, std::uint32_t version,
              bool has_layouts) {
    const auto section = [&](auto& s) {
        coder.number(s.length);
        coder.number(s.checksum);
    };
    const auto type = [&](auto& t) { transfer_type(coder, t, has_layouts); };
    const auto relation = [&](auto& r) {
        type(r.type);
        coder.flag(r.is_symmetric);
        section(r.links);
        section(r.ends);
        section(r.values);
    };
    coder.list(manifest.components, type);
    coder.list(manifest.tables, [&](auto& table) {
        section(table.handles);
        coder.list(table.columns, [&](auto& column) {
            coder.number(column.type);
            section(column.values);
        });
        if (version >= 2) {
            coder.list(table.toggled, [&](auto& column) {
                coder.number(column.type);
                section(column.members);
                section(column.values);
            });
        }
    });
    section(manifest.links);
    section(manifest.free);
    section(manifest.retired);
    coder.list(manifest.resources, [&](auto& resource) {
        type(resource.type);
        section(resource.value);
    });
    coder.number(manifest.fresh_generation);
    transfer_clock(coder, clocks.frame, version);
    if (version >= 2) {
        coder.list(clocks.named, [&](auto& clock) {
            coder.text(clock.name);
            coder.number(clock.time);
            transfer_clock(coder, clock, version);
        });
        coder.list(manifest.relations, relation);
    }
    if (version >= 3) {
        coder.list(manifest.outside_links, relation);
        section(manifest.outside);
        section(manifest.outside_parents);
        section(manifest.unfinished_frame);
        section(manifest.memories);
        coder.optional(manifest.draws);
        coder.list(manifest.channels, [&](auto& channel) { transfer_channel(coder, channel); });
        coder.list(manifest.unused, type);
    }
}

void check_shape(const Manifest& manifest) {
    std::ranges::for_each(manifest.components, check_type);
    for (const StoredTable& table : manifest.tables) {
        require_sound(table.handles.length % sizeof(Entity) == 0, "a table ends in half a handle");
        for (const StoredColumn& column : table.columns) {
            require_sound(column.type < manifest.components.size(), "a column has no type");
            check_values(manifest.components[column.type], column.values, table.rows());
        }
        for (const StoredToggledColumn& column : table.toggled) {
            require_sound(column.type < manifest.components.size(), "a column has no type");
            require_sound(column.members.length == divide_up(table.rows(), 8),
                          "a bitmap has the wrong length for its table");
        }
    }
    for (const StoredResource& resource : manifest.resources) {
        check_type(resource.type);
        check_values(resource.type, resource.value, 1);
    }
    const auto check_relation = [](const StoredRelation& relation) {
        check_type(relation.type);
        require_sound(relation.links.length % sizeof(StoredPair) == 0 &&
                          relation.ends.length % sizeof(StoredPair) == 0,
                      "a relation ends in half a link");
        check_values(relation.type, relation.values, relation.size());
    };
    std::ranges::for_each(manifest.relations, check_relation);
    std::ranges::for_each(manifest.outside_links, check_relation);
    require_sound(manifest.links.length % sizeof(StoredLink) == 0 &&
                      manifest.outside_parents.length % sizeof(StoredLink) == 0 &&
                      manifest.outside.length % sizeof(Entity) == 0 &&
                      manifest.free.length % sizeof(Entity) == 0 &&
                      manifest.retired.length % sizeof(Entity) == 0,
                  "a list ends in half a handle");
}

} // namespace

void check_values(const StoredType& type, const Section& section, std::uint64_t count) {
    const bool fits = type.mode == StorageMode::plain
                          ? section.length % type.size == 0 && section.length / type.size == count
                      : type.mode == StorageMode::serialized
                          ? section.length / sizeof(std::uint64_t) >= count
                      : type.mode == StorageMode::memberwise ? section.length >= count
                                                             : section.length == 0;
    require_sound(fits, "a section has the wrong length for its values");
}

Members list_members(std::span<const std::byte> bitmap) {
    Members rows;
    for (std::size_t i = 0; i < bitmap.size(); ++i) {
        for (auto bits = std::to_integer<unsigned>(bitmap[i]); bits != 0; bits &= bits - 1) {
            rows.push_back(static_cast<std::uint32_t>(8 * i) +
                           static_cast<std::uint32_t>(std::countr_zero(bits)));
        }
    }
    return rows;
}

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::uint64_t hash_of_layout(const StoredType& type) {
    FieldWriter writer;
    transfer_layout(writer, type.layout);
    return hash_bytes(writer.out);
}

std::uint64_t Manifest::hash() const {
    ClockEntries entries = list_clocks(clocks);
    FieldWriter writer;
    transfer(writer, *this, entries, format_version, false);
    return hash_bytes(writer.out);
}

Bytes Manifest::encode() const {
    ClockEntries entries = list_clocks(clocks);
    FieldWriter writer{Bytes(header_bytes)};
    transfer(writer, *this, entries, version, version >= 3);

    Header header{magic, version, contents, writer.out.size(), writer.out.size() - header_bytes, 0};
    for_each_section(*this, [&](const Section& section) { header.file_length += section.length; });
    std::memcpy(writer.out.data(), &header, header_bytes);
    header.checksum = checksum_of(writer.out);
    std::memcpy(writer.out.data(), &header, header_bytes);
    return std::move(writer.out);
}

std::size_t Manifest::check_header(std::span<const std::byte> start, std::uint64_t source_length,
                                   Contents expected) {
    const Header header = header_of(start);
    const std::size_t known = std::min(start.size(), magic.size());
    if (start.empty() || !std::equal(magic.begin(), magic.begin() + known, header.magic.begin())) {
        throw Error(start.empty() ? "it is empty"
                                  : "it is not in Weft's format, or its start is corrupt");
    }
    if (start.size() >= offsetof(Header, contents) && header.version > format_version) {
        throw Error("it is of format version " + std::to_string(header.version) +
                    ", and this release reads only up to version " +
                    std::to_string(format_version) + "; a newer one wrote it");
    }
    if (start.size() < header_bytes || source_length < header.file_length) {
        throw Error(
            "it is truncated: it has only " + std::to_string(source_length) +
            (start.size() < header_bytes ? "" : " of " + std::to_string(header.file_length)) +
            " bytes");
    }
    require_sound(header.version > 0 &&
                      (header.contents == Contents::world || header.contents == Contents::pack),
                  "its header makes no sense");
    require_sound(source_length == header.file_length, "it is longer than its header says");
    require_sound(header.manifest_length <= source_length - header_bytes,
                  "its manifest is longer than it");
    if (header.contents != expected) {
        throw Error(expected == Contents::world ? "it holds packed entities, which merge reads"
                                                : "it holds a whole world, which load reads");
    }
    return header.manifest_length;
}

Manifest Manifest::decode(std::span<const std::byte> front, std::uint64_t source_length,
                          Checksums checksums) {
    const Header header = header_of(front);
    require_sound(checksums == Checksums::ignored || header.checksum == checksum_of(front),
                  "the checksum of its manifest is wrong");
    Manifest manifest;
    manifest.version = header.version;
    manifest.contents = header.contents;
    ClockEntries entries;
    FieldReader reader{front.subspan(header_bytes)};
    transfer(reader, manifest, entries, header.version, header.version >= 3);
    require_sound(reader.rest.empty(), "its manifest ends too late");

    manifest.clocks = read_clocks(entries);
    std::uint64_t offset = front.size();
    for_each_section(manifest, [&](Section& section) {
        require_sound(section.length <= source_length - offset, "a section lies beyond its end");
        section.offset = std::exchange(offset, offset + section.length);
    });
    require_sound(offset == source_length, "its sections end before it does");
    check_shape(manifest);
    return manifest;
}

} // namespace weft::detail

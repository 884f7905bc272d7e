#include "io/manifest.hpp"

#include <weft/error.hpp>

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <cstring>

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

void require_sound(bool sound, const char* problem) {
    if (!sound) {
        throw Error(std::string("it is corrupt: ") + problem);
    }
}

class FieldWriter {
public:
    template <class Number>
    void number(const Number& value) {
        put(std::as_bytes(std::span(&value, 1)));
    }
    void text(const std::string& value) {
        number(static_cast<std::uint32_t>(value.size()));
        put(std::as_bytes(std::span(value)));
    }
    template <class List, class Each>
    void list(const List& items, Each each) {
        number(static_cast<std::uint32_t>(items.size()));
        std::ranges::for_each(items, each);
    }

    Bytes out = Bytes(header_bytes);

private:
    void put(std::span<const std::byte> bytes) {
        out.insert(out.end(), bytes.begin(), bytes.end());
    }
};

class FieldReader {
public:
    template <class Number>
    void number(Number& value) {
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
    }
    void text(std::string& value) {
        std::uint32_t size = 0;
        number(size);
        value.assign(reinterpret_cast<const char*>(take(size).data()), size);
    }
    /// It grows item by item, so a false count runs out of bytes and not of memory.
    template <class List, class Each>
    void list(List& items, Each each) {
        std::uint32_t count = 0;
        for (number(count); count > 0; --count) {
            each(items.emplace_back());
        }
    }

    std::span<const std::byte> rest;

private:
    std::span<const std::byte> take(std::size_t size) {
        require_sound(size <= rest.size(), "its manifest ends too soon");
        return std::exchange(rest, rest.subspan(size)).first(size);
    }
};

using NamedClocks = std::vector<std::pair<std::string, FixedClock>>;

/// The one description of the manifest, for writing and for reading.
template <class Coder, class AnyManifest>
void transfer(Coder& coder, AnyManifest& manifest, std::uint8_t& started, NamedClocks& clocks) {
    const auto section = [&](auto& s) {
        coder.number(s.length);
        coder.number(s.checksum);
    };
    const auto type = [&](auto& t) {
        coder.text(t.name);
        coder.number(t.keeping);
        coder.number(t.size);
    };
    coder.list(manifest.components, type);
    coder.list(manifest.tables, [&](auto& table) {
        section(table.handles);
        coder.list(table.columns, [&](auto& column) {
            coder.number(column.type);
            section(column.values);
        });
    });
    section(manifest.links);
    section(manifest.free);
    section(manifest.retired);
    coder.list(manifest.resources, [&](auto& resource) {
        type(resource.type);
        section(resource.value);
    });
    coder.number(manifest.fresh_generation);
    coder.number(started);
    coder.list(clocks, [&](auto& named) {
        coder.text(named.first);
        coder.number(named.second.remainder);
        coder.number(named.second.elapsed);
        coder.number(named.second.steps);
    });
}

void check_values(const StoredType& type, const Section& section, std::uint64_t count) {
    const bool fits = type.keeping == Keeping::plain
                          ? section.length % type.size == 0 && section.length / type.size == count
                      : type.keeping == Keeping::serialized
                          ? section.length / sizeof(std::uint64_t) >= count
                          : section.length == 0;
    require_sound(fits, "a section has the wrong length for its values");
}

void check_type(const StoredType& type) {
    require_sound(type.keeping < Keeping::unstated &&
                      (type.keeping == Keeping::plain) == (type.size > 0),
                  "a type is stored in no known way");
}

void check_shape(const Manifest& manifest) {
    std::ranges::for_each(manifest.components, check_type);
    for (const StoredTable& table : manifest.tables) {
        require_sound(table.handles.length % sizeof(Entity) == 0, "a table ends in half a handle");
        for (const StoredColumn& column : table.columns) {
            require_sound(column.type < manifest.components.size(), "a column has no type");
            check_values(manifest.components[column.type], column.values, table.rows());
        }
    }
    for (const StoredResource& resource : manifest.resources) {
        check_type(resource.type);
        check_values(resource.type, resource.value, 1);
    }
    require_sound(manifest.links.length % sizeof(StoredLink) == 0 &&
                      manifest.free.length % sizeof(Entity) == 0 &&
                      manifest.retired.length % sizeof(Entity) == 0,
                  "a list ends in half a handle");
}

} // namespace

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Bytes Manifest::encode() const {
    NamedClocks named;
    std::ranges::copy_if(clocks.fixed, std::back_inserter(named),
                         [](const auto& clock) { return clock.second != FixedClock{}; });
    std::uint8_t started = clocks.started ? 1 : 0;
    FieldWriter writer;
    transfer(writer, *this, started, named);

    Header header{
        magic, format_version, contents, writer.out.size(), writer.out.size() - header_bytes, 0};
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
    manifest.contents = header.contents;
    std::uint8_t started = 0;
    NamedClocks named;
    FieldReader reader{front.subspan(header_bytes)};
    transfer(reader, manifest, started, named);
    require_sound(reader.rest.empty(), "its manifest ends too late");

    manifest.clocks = {started != 0, {named.begin(), named.end()}};
    for (const auto& [name, clock] : named) {
        require_sound(clock.remainder >= 0 && std::isfinite(clock.remainder),
                      "a clock has no time");
    }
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

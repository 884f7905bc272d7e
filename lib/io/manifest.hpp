#pragma once

// The file format, which docs/file-format.md describes: a header, a manifest, and the sections that
// the manifest lists, one after another.

#include "io/values.hpp"
#include "world/channels.hpp"
#include "world/clocks.hpp"
#include "world/draws.hpp"

#include <weft/error.hpp>
#include <weft/io/conversions.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <vector>

namespace weft::detail {

static_assert(std::endian::native == std::endian::little, "weft::io copies numbers as they are");

/// The one that is written. All earlier ones are read too.
inline constexpr std::uint32_t format_version = 3;
inline constexpr std::size_t header_bytes = 40;
/// A section's checksum is the hash of the hashes of pieces this long, so workers can share it.
inline constexpr std::size_t checksum_piece = std::size_t{256} << 10;

enum class Contents : std::uint32_t { world = 1, pack = 2 };

/// A fuzzer could not get past checksums.
enum class Checksums : bool { ignored, checked };

std::uint64_t hash_bytes(std::span<const std::byte> bytes, std::uint64_t seed = 0);

struct Section {
    std::uint64_t length = 0;
    std::uint64_t checksum = 0;
    const std::byte* data = nullptr; ///< When it is written.
    std::uint64_t offset = 0;        ///< When it is read.

    [[nodiscard]] std::span<const std::byte> bytes() const { return {data, length}; }
    template <class T>
    [[nodiscard]] std::span<const T> items() const {
        return {reinterpret_cast<const T*>(data), length / sizeof(T)};
    }
};

struct StoredType {
    std::string name;
    StorageMode mode = StorageMode::tag;
    std::uint64_t size = 0; ///< 0 unless it is plain.

    friend bool operator==(const StoredType&, const StoredType&) = default;
};

struct StoredColumn {
    std::uint32_t type = 0; ///< Its place among the manifest's components.
    Section values;
};

/// A component that some rows of a table have.
struct StoredToggledColumn {
    std::uint32_t type = 0;
    Section members; ///< A bit for each row.
    Section values;  ///< Of the members alone.
};

/// The rows whose bits are set, in ascending order.
using Members = std::vector<std::uint32_t>;
Members list_members(std::span<const std::byte> bitmap);

struct StoredTable {
    Section handles;
    std::vector<StoredColumn> columns;
    std::vector<StoredToggledColumn> toggled;

    [[nodiscard]] std::size_t rows() const { return handles.length / sizeof(Entity); }
};

struct StoredResource {
    StoredType type;
    Section value;
};

struct StoredLink {
    Entity child;
    Entity parent;
};

/// A link of a relation.
struct StoredPair {
    Entity source;
    Entity target;

    friend auto operator<=>(const StoredPair&, const StoredPair&) = default;
};

struct StoredRelation {
    StoredType type;
    bool is_symmetric = false;
    Section links; ///< Each once, in the order that their sources list them.
    Section ends;  ///< In the order that their targets do; so a symmetric link is there both ways.
    Section values;

    [[nodiscard]] std::size_t size() const { return links.length / sizeof(StoredPair); }
};

struct Manifest {
    /// The header and the manifest. The sections' checksums must be set.
    [[nodiscard]] Bytes encode() const;

    /// Checks the header of a source of this length, and returns how long the manifest is.
    /// Throws Error, with no prefix, as `decode` does.
    static std::size_t check_header(std::span<const std::byte> start, std::uint64_t source_length,
                                    Contents expected);
    /// From the header and the manifest. Every section then lies within the source.
    static Manifest decode(std::span<const std::byte> front, std::uint64_t source_length,
                           Checksums checksums);

    /// In the order of the file.
    template <class Self, class Visit>
    static void for_each_section(Self& self, Visit visit) {
        for (auto& table : self.tables) {
            visit(table.handles);
            for (auto& column : table.columns) {
                visit(column.values);
            }
            for (auto& column : table.toggled) {
                visit(column.members);
                visit(column.values);
            }
        }
        visit(self.links);
        visit(self.free);
        visit(self.retired);
        for (auto& resource : self.resources) {
            visit(resource.value);
        }
        for (auto* relations : {&self.relations, &self.outside_links}) {
            for (auto& relation : *relations) {
                visit(relation.links);
                visit(relation.ends);
                visit(relation.values);
            }
        }
        visit(self.outside);
        visit(self.outside_parents);
        visit(self.unfinished_frame);
    }

    std::uint32_t version = format_version;
    Contents contents = Contents::world;
    std::vector<StoredType> components;    ///< By name.
    std::vector<StoredTable> tables;       ///< In storage order.
    Section links;                         ///< Of the hierarchy.
    std::vector<StoredRelation> relations; ///< By name.
    // What leads out of a pack.
    Section outside; ///< The living entities that it leads to, ascending.
    Section outside_parents;
    std::vector<StoredRelation> outside_links; ///< They have no `ends`.

    // The rest is empty in a pack.
    Section free;
    Section retired;
    std::vector<StoredResource> resources; ///< By name.
    std::uint32_t fresh_generation = 1;
    StoredClocks clocks;
    std::optional<StoredDraws> draws;    ///< Nothing before version 3.
    std::vector<StoredChannel> channels; ///< By name.
    /// The components and relations that no entity has, so that a reader can tell them from a wrong
    /// name.
    std::vector<std::string> unused;
    Section unfinished_frame;
};

// The numbers, texts and lists of the file format. The writer and the reader have the same calls,
// so that one function can describe a structure for both.

inline void require_sound(bool sound, const char* problem) {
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
    void flag(bool value) { number(static_cast<std::uint8_t>(value)); }
    void text(const std::string& value) {
        number(static_cast<std::uint32_t>(value.size()));
        put(std::as_bytes(std::span(value)));
    }
    template <class Number>
    void optional(const std::optional<Number>& value) {
        flag(value.has_value());
        number(value.value_or(Number{}));
    }

    void optional(const std::optional<std::string>& value) {
        flag(value.has_value());
        text(value.value_or(""));
    }
    template <class List, class Each>
    void list(const List& items, Each each) {
        number(static_cast<std::uint32_t>(items.size()));
        std::ranges::for_each(items, each);
    }

    Bytes out;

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
    void flag(bool& value) { value = take(1)[0] != std::byte{}; }
    void text(std::string& value) {
        std::uint32_t size = 0;
        number(size);
        value.assign(reinterpret_cast<const char*>(take(size).data()), size);
    }
    template <class T>
    void optional(std::optional<T>& value) {
        bool is_there = false;
        flag(is_there);
        if constexpr (std::is_same_v<T, std::string>) {
            text(value.emplace());
        } else {
            number(value.emplace());
        }
        value = is_there ? value : std::nullopt;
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
        require_sound(size <= rest.size(), "a list of its fields ends too soon");
        return std::exchange(rest, rest.subspan(size)).first(size);
    }
};

template <class Coder, class AnyType>
void transfer_type(Coder& coder, AnyType& type) {
    coder.text(type.name);
    coder.number(type.mode);
    coder.number(type.size);
}

inline void check_type(const StoredType& type) {
    require_sound(type.mode < StorageMode::unstated &&
                      (type.mode == StorageMode::plain) == (type.size > 0),
                  "a type is stored in no known way");
}

/// Throws Error, with no prefix, unless the section's length can be that of so many values.
void check_values(const StoredType& type, const Section& section, std::uint64_t count);

/// What becomes of one stored type.
struct TypeMapping {
    /// The target's values, from a section of the stored type. Throws Error, with no prefix, if the
    /// bytes do not fit.
    [[nodiscard]] Values decode(const StoredType& stored, std::span<const std::byte> section,
                                std::size_t count) const;

    const Component* target = nullptr; ///< Null if it is dropped.
    const Conversion* conversion = nullptr;
    bool is_resource = false;
};

/// Throws Error, with no prefix, if it can go nowhere.
TypeMapping mapping_for(const StoredType& stored, const Registry& registry,
                        const std::vector<Conversion>& conversions);

} // namespace weft::detail

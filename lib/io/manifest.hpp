#pragma once

// The file format, which docs/file-format.md describes: a header, a manifest, and the sections that
// the manifest lists, one after another.

#include "frames/channels.hpp"
#include "frames/clocks.hpp"
#include "frames/draws.hpp"
#include "io/stored_layout.hpp"
#include "io/values.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <vector>

namespace weft::detail {

static_assert(std::endian::native == std::endian::little, "weft::io copies numbers as they are");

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

    SharedLayout layout = {}; ///< Null if none is known, as before version 3.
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

    /// Of the same, without the version and the layouts, which say nothing of the values.
    [[nodiscard]] std::uint64_t hash() const;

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
        visit(self.memories);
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
    std::vector<StoredType> unused;
    Section unfinished_frame;
    Section memories;
};

template <class Coder, class AnyType>
void transfer_type(Coder& coder, AnyType& type, bool has_layout) {
    coder.text(type.name);
    coder.number(type.mode);
    coder.number(type.size);
    if (has_layout) {
        transfer_layout(coder, type.layout);
    }
}

inline void check_type(const StoredType& type) {
    const Layout* const layout = type.layout.get();
    require_sound(type.mode < StorageMode::unstated &&
                      (type.mode == StorageMode::plain) == (type.size > 0),
                  "a type is stored in no known way");
    require_sound(type.mode == StorageMode::memberwise
                      ? layout != nullptr && !layout->is_flat
                      : type.mode != StorageMode::plain || layout == nullptr ||
                            layout->size == type.size,
                  "a type's layout does not fit the way that it is stored");
}

/// For ranks, which must agree on their types.
std::uint64_t hash_of_layout(const StoredType& type);

/// Throws Error, with no prefix, unless the section's length can be that of so many values.
void check_values(const StoredType& type, const Section& section, std::uint64_t count);

} // namespace weft::detail

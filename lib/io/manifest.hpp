#pragma once

// The file format, which docs/file-format.md describes: a header, a manifest, and the sections that
// the manifest lists, one after another.

#include "io/values.hpp"
#include "world/clocks.hpp"

#include <bit>
#include <string>
#include <vector>

namespace weft::detail {

static_assert(std::endian::native == std::endian::little, "weft::io copies numbers as they are");

inline constexpr std::uint32_t format_version = 1;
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

struct StoredTable {
    Section handles;
    std::vector<StoredColumn> columns;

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
        }
        visit(self.links);
        visit(self.free);
        visit(self.retired);
        for (auto& resource : self.resources) {
            visit(resource.value);
        }
    }

    Contents contents = Contents::world;
    std::vector<StoredType> components; ///< By name.
    std::vector<StoredTable> tables;    ///< In storage order.
    Section links;
    // The rest is empty in a pack.
    Section free;
    Section retired;
    std::vector<StoredResource> resources; ///< By name.
    std::uint32_t fresh_generation = 1;
    Clocks clocks;
};

} // namespace weft::detail

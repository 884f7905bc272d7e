#pragma once

#include "io/files.hpp"
#include "io/manifest.hpp"
#include "io/unfinished_frame.hpp"
#include "world/core.hpp"

#include <weft/io/pack.hpp>

#include <deque>

namespace weft::detail {

/// A file or a pack, read into tables of its own, so that nothing in the world has changed yet.
/// The handles are those that were stored, and have not been checked.
class Decoding {
public:
    /// For a structural call. Throws Error, with no prefix, for anything wrong with the bytes.
    Decoding(Core& core, const Source& source, Contents expected, const Conversions& conversions,
             Checksums checksums);
    Decoding(const Decoding&) = delete;
    Decoding& operator=(const Decoding&) = delete;
    ~Decoding() { storage.tables.clear(); }

    /// A transaction has moved the values out of its tables.
    void release_values() noexcept {
        for (const Table* table : storage.tables.all()) {
            storage.set_built_rows(table->id(), 0);
        }
    }

    Manifest manifest;
    Storage storage; ///< Only its tables are filled.
    Buffer<StoredLink> links;
    Buffer<Entity> free;
    Buffer<Entity> retired;
    std::vector<std::pair<ComponentId, Values>> resources;
    UnfinishedFrame unfinished_frame;
    std::vector<TypeMapping> staged_mappings; ///< For its types.

private:
    class SectionReader;
};

/// Makes the links, between the handles that `rename` gives. Throws Error if one of those is null,
/// or if the links are no forest.
Forest link_all(std::span<const StoredLink> links, FunctionRef<Entity(Entity)> rename);

/// Calls `body`, and says in any Error from it what could not be read.
template <class Body>
auto while_reading(const std::string& what, Body body) {
    try {
        return body();
    } catch (const Error& error) {
        throw Error("weft: cannot " + what + ": " + error.what());
    } catch (const std::system_error& error) {
        throw Error("weft: cannot " + what + ": " + error.what());
    }
}

/// `load` and `merge`, with the choices that tests need. `last_chance` is called when nothing else
/// can fail any more, and nothing has changed yet.
void load_from(
    World& world, const Source& source, const std::string& title, const Conversions& conversions,
    Checksums checksums, FunctionRef<void()> last_chance = [] {});
IdSet merge_from(World& world, std::span<const std::byte> packed, std::vector<Renaming>* renamings,
                 const Conversions& conversions, Checksums checksums);

} // namespace weft::detail

#pragma once

#include "io/files.hpp"
#include "io/stored_memories.hpp"
#include "io/stored_relations.hpp"
#include "io/unfinished_frame.hpp"

#include <weft/detail/sim/key_index.hpp>
#include <weft/error.hpp>
#include <weft/io/pack.hpp>

#include <optional>

namespace weft::detail {

/// Throws Error, with no prefix, for anything wrong with it.
Manifest read_manifest(const Source& source, Contents expected, Checksums checksums);

/// A file or a pack, read into tables of its own, so that nothing in the world has changed yet.
/// The handles are those that were stored, and have not been checked.
class Decoding : NonCopyable {
public:
    /// For a structural call. Throws Error, with no prefix, for anything wrong with the bytes.
    Decoding(Core& core, const Source& source, Contents expected, const Conversions& conversions,
             Checksums checksums);
    ~Decoding() { storage.tables.clear(); }

    /// A transaction has moved the values out of its tables.
    void release_values() noexcept {
        for (const Table* table : storage.tables.all()) {
            storage.tables[table->id()].set_size(0);
        }
    }

    Manifest manifest;
    ReadContext context;
    Storage storage; ///< Only its tables are filled.
    Buffer<StoredLink> links;
    std::deque<DecodedRelation> relations;
    Buffer<StoredLink> outside_parents;
    std::deque<DecodedRelation> outside_links;
    Buffer<Entity> free;
    Buffer<Entity> retired;
    std::vector<std::pair<ComponentId, Values>> resources;
    UnfinishedFrame unfinished_frame;
    std::vector<TypeMapping> staged_mappings; ///< For its types.
    StoredMemories memories;

private:
    class SectionReader;
};

/// The hierarchy that these links make, between the slots that `slot_for` gives. Throws Error if
/// that gives none, or if the links are no forest.
LinkTable build_hierarchy(const Registry& registry, std::span<const StoredLink> links,
                          FunctionRef<std::optional<Slot>(Entity)> slot_for);

/// Calls `body`, and says in any Error from it what could not be read.
template <class Body>
auto while_reading(const std::string& what, Body body) {
    try {
        return body();
    } catch (const Error& error) {
        const std::string_view cause = error.what();
        throw Error("weft: cannot " + what + ": " +
                    std::string(cause.substr(cause.starts_with("weft: ") ? 6 : 0)));
    } catch (const std::system_error& error) {
        throw Error("weft: cannot " + what + ": " + error.what());
    }
}

/// `load` and `merge`, with the choices that tests need. `last_chance` is called when nothing else
/// can fail any more, and nothing has changed yet.
void load_from(
    World& world, const Source& source, const std::string& title, const Conversions& conversions,
    Checksums checksums, FunctionRef<void()> last_chance = [] {}, bool keeps_handles = true);
IdSet merge_from(World& world, std::span<const std::byte> packed, std::vector<Renaming>* renamings,
                 const OutsideRule* outside, const Conversions& conversions, Checksums checksums);

/// For a structural call: adds the entities under new handles. `title` is for `while_reading`.
/// `outside` says what stands for the entities that were not packed, in the order of `before`.
IdSet merge_decoded(Core& core, Decoding& decoded, const std::string& title,
                    std::vector<Renaming>* renamings, std::span<const Renaming> outside = {});

/// The entities of a pack, numbered table by table.
class HandleRemap {
public:
    /// Throws Error, with no prefix, if a handle is null or there twice.
    HandleRemap(const Core& core, const Tables& tables) {
        for (const Table* table : tables.all()) {
            handles_.insert(handles_.end(), table->entities(), table->entities() + table->size());
        }
        numbers_.resize(handles_.size());
        index_.build(
            &core, handles_.size(), [&](std::size_t i) { return handles_[i]; },
            [&](std::size_t to, std::size_t from) { numbers_[to] = from; });
        index_.for_each(nullptr, [](Entity handle, auto group) {
            if (!handle || group.size > 1) {
                throw Error("it is corrupt: it holds " + name_of(handle) +
                            (handle ? " twice" : ""));
            }
        });
    }

    [[nodiscard]] std::span<const Entity> handles() const { return handles_; }

    /// What `names` has under the entity's number. Null if it was not packed.
    template <class Names>
    [[nodiscard]] Entity renamed(Entity old, const Names& names) const {
        const std::optional<std::size_t> number = number_of(old);
        return number ? names[*number] : Entity{};
    }

    [[nodiscard]] std::optional<std::size_t> number_of(Entity old) const {
        const auto group = index_.find(old);
        return group.size > 0 ? std::optional(numbers_[group.begin]) : std::nullopt;
    }

private:
    std::vector<Entity> handles_;
    KeyIndex<Entity, DefaultHash<Entity>> index_;
    std::vector<std::size_t> numbers_;
};

/// Renames the handles in a decoded pack's values.
inline void rename_handles(const Tables& decoded, HandleMap rename) noexcept {
    for (const Table* table : decoded.all()) {
        for (const auto& [component, data] : table->columns()) {
            rename_handles(*component, data, table->size(), rename);
        }
        for (const ToggledColumn* column : table->toggled().all()) {
            column->for_each_run([&](std::byte* values, std::size_t count) {
                rename_handles(column->component(), values, count, rename);
            });
        }
    }
}

} // namespace weft::detail

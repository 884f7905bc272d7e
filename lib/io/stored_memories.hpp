#pragma once

// The section of a file that holds how far systems and readers have come, and the state of
// schedules and stacks.
//
// Ticks are not stored, since their values depend on timing. Each look of a reader is numbered by
// its place among all looks, and each write by how many looks came before it.

#include "io/fields.hpp"
#include "world/core.hpp"

#include <weft/io/conversions.hpp>

namespace weft::detail {

struct StoredMemories {
    struct Place {
        std::uint32_t look = 0; ///< From 1; or 0 if it has never looked.
        std::optional<std::uint64_t> last_count;
        std::uint64_t uses = 0; ///< Of a shuffle. For a reader of links, 1 once it has looked.
        std::vector<Entity> entered;
        std::vector<Entity> entities;
        /// The components whose gain or loss makes an entity enter.
        std::vector<std::string> gains;
        std::vector<std::string> losses;
    };
    struct Step {
        std::string path;
        StepMemory memory;         ///< Without its cursor.
        std::vector<Place> places; ///< At most one.
    };
    struct Schedule {
        std::string key;
        bool is_in_frame = false;
        std::vector<Step> steps;
    };
    /// A Changes, a Removals or a shuffled query. Alike ones are told apart by their order.
    struct Reader {
        enum class Role : std::uint8_t { changes, removals, shuffle };

        Role role = Role::changes;
        std::string subject;       ///< Its component, or its seed.
        std::vector<Place> places; ///< One, unless it is to start afresh.
    };
    /// Of one tracked component or relation.
    struct Writes {
        std::string component;
        std::vector<std::uint32_t> looks_before; ///< By slot.
    };

    /// For a reading call.
    static StoredMemories of(Core& core);

    /// No bytes at all, if there is nothing to remember.
    [[nodiscard]] Bytes encode() const;
    /// Throws Error, with no prefix, if the section makes no sense.
    static StoredMemories decode(std::span<const std::byte> section,
                                 std::span<const Conversion> conversions);

    /// For a world whose entities get other handles: its systems and readers start afresh.
    void forget_places();

    /// For a structural call: gives each step that has a place a cursor, which from then on follows
    /// the world. It moves the world's clock past all the looks.
    [[nodiscard]] Memories revive(Core& core) const;

    /// Takes out the place of the first stored reader that is like this one, and gives it to the
    /// cursor. Returns false if there is none.
    template <class Cursor>
    bool take_reader(const Registry& registry, Cursor& cursor);
    /// A system is no reader: it finds its place by its name, in what `revive` returns.
    static bool take_reader(const Registry& /*registry*/, SystemCursor& /*cursor*/) {
        return false;
    }

    /// The `writes` of those components that this world tracks.
    using Dates = std::vector<std::pair<ComponentId, std::span<const std::uint32_t>>>;
    [[nodiscard]] Dates dates(const Core& core) const;
    /// Once the world has the file's entities: dates their writes to fit the looks.
    static void date_writes(const Core& core, const Dates& dates) noexcept;

    ObjectCodec objects; ///< With the conversions that it was decoded with.
    std::uint32_t looks = 0;
    std::vector<Schedule> schedules;
    std::vector<StackMemory> stacks;
    std::vector<Reader> readers;
    std::vector<Writes> writes;
};

} // namespace weft::detail

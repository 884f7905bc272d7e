#pragma once

// The handles that `Builder::refs` declares, and those in channels.
//
// A provisional handle can be written anywhere before the commit that creates its entity. So a
// component that holds handles has change ticks as a tracked one does, and each commit looks
// through the blocks that have been written since the last. A resource and a relation have a flag
// for the same purpose, and a channel a count of the items that have been looked at.

#include "world/sets.hpp"

#include <mutex>
#include <optional>
#include <vector>

namespace weft::detail {

/// Which real handle each provisional one of the latest commit became.
class ProvisionalMap {
public:
    /// The staged entities from `serial` on got the range's handles from `number` on.
    struct SerialRange {
        Serial serial;
        std::size_t count;
        std::size_t number;
        Location first; ///< Where they arrive; they may not stay there.

        [[nodiscard]] std::size_t offset_of(Entity provisional) const {
            return index(serial_of(provisional)) - index(serial);
        }
    };

    /// The range that has this handle, among ranges in order of serial; or null.
    static const SerialRange* find(std::span<const SerialRange> ranges, Entity handle);

    /// Throws if there is no memory for a `record` of these handles in so many ranges, and for
    /// `substitute` to mark `markable` of its handles: all, or none in a world that never calls it.
    void reserve(std::size_t ranges, const HandleRange& new_handles, std::size_t markable);

    /// Replaces the record. `ranges` must be in order of serial.
    void record(std::span<const SerialRange> ranges, const HandleRange& new_handles,
                std::size_t markable, CopyBytes copy) noexcept;

    [[nodiscard]] HandleRange handles() const { return {recycled_, first_fresh_}; }

    /// For `World::resolve`, from any thread.
    [[nodiscard]] Entity resolve(Entity handle) const;

    /// For a commit's threads: the handle to put in the place of a provisional one. Null if the
    /// commit did not create it.
    [[nodiscard]] Entity substitute(Entity provisional) noexcept;
    /// For a commit that calls `substitute`.
    void forget_substitutes() noexcept { substitutes_ = {}; }

    void shrink() noexcept {
        try_shrink(ranges_);
        try_shrink(recycled_);
        try_shrink(substituted_);
    }
    [[nodiscard]] std::size_t bytes() const;

private:
    /// The handles that `substitute` has returned, listed when `resolve` first asks. A copy is
    /// empty.
    struct Substitutes {
        Substitutes() = default;
        Substitutes(const Substitutes& /*other*/) noexcept {}
        Substitutes& operator=(
            const Substitutes& /*other*/) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
            sorted.reset();
            return *this;
        }
        ~Substitutes() = default;

        std::mutex mutex;
        std::optional<std::vector<Entity>> sorted;
    };

    std::vector<SerialRange> ranges_;
    Buffer<Entity> recycled_;
    Entity first_fresh_;
    std::vector<std::uint8_t> substituted_; ///< By number.
    mutable Substitutes substitutes_;
};

class References {
public:
    /// Throws Error if a type is not registered.
    References(const Registry& components, const Registry& resources,
               const WorldDescription& description);

    [[nodiscard]] bool empty() const {
        return components_.empty() && resources_.empty() && relations_.empty();
    }

    /// Whether any of these components holds handles.
    [[nodiscard]] bool any_in(const ComponentMask& mask) const {
        return std::ranges::any_of(components_, [&](ComponentId id) { return mask.has(id); });
    }

    /// Replaces each handle in these values with what `map` gives for it: once, however many
    /// declarations cover it.
    void rename(const Component& component, std::byte* values, std::size_t count,
                HandleMap map) const noexcept;

    /// Renames the handles in all values of a relation.
    void rename(const LinkTable& links, HandleMap map) const noexcept;

    /// After a link has been given this value.
    void note_link_value(const LinkTable& links, std::byte* value) const noexcept {
        if (!relations_.empty()) {
            look_at_link_value(links, value);
        }
    }
    /// For a thread that may write any value of the relation.
    void note_link_values(const LinkTable& links) const noexcept {
        if (const Relation* const relation = find(links)) {
            relation->is_unsettled = true;
        }
    }

    /// At the end of a commit: replaces the provisional handles in all that has been written since
    /// the last one, its own new values included. A handle whose entity may yet be created stays,
    /// and is looked at again.
    void settle_written(Core& core) const noexcept;

    /// For values from another world or a file: a serial above that of any provisional handle in
    /// them.
    [[nodiscard]] Serial first_unused_serial(const Core& core) const noexcept;

private:
    using Fields = std::vector<ReferenceField>;
    class Settling;

    struct Resource {
        void rename(const Resources& resources, HandleMap map) const noexcept;

        ComponentId id;
        Fields fields;
        const ChannelType* channel; ///< Null unless its items hold handles.
        Fields payload_fields;
    };

    struct Relation {
        ComponentId id;
        Fields fields;
        /// Whether a value may hold a provisional handle. Claims order the writers and the commit.
        mutable bool is_unsettled = false;
    };

    /// Null unless its values hold handles.
    [[nodiscard]] const Relation* find(const LinkTable& links) const noexcept;
    void look_at_link_value(const LinkTable& links, std::byte* value) const noexcept;
    void rename_fields(ComponentId id, std::byte* values, std::size_t count,
                       HandleMap map) const noexcept;
    void settle_blocks(Core& core) const noexcept;

    std::vector<Fields> fields_;          ///< By component.
    std::vector<ComponentId> components_; ///< Those that have any.
    std::vector<Resource> resources_;
    std::vector<Relation> relations_;
};

} // namespace weft::detail

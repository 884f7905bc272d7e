#pragma once

// The handles in components, resources, the values of links, and messages.
//
// A provisional handle can be written anywhere before the commit that creates its entity. So a
// component that holds handles has change ticks as a tracked one does, and each commit looks
// through the blocks that have been written since the last. A resource and a relation have a flag
// for the same purpose, and a channel a count of the items that have been looked at.
//
// A commit looks only while a provisional handle is *out*: from its `insert` to the end of the turn
// after that of its commit. Until then the ticks and flags pile up. A handle that is written later
// still stands for its entity, and the commit that would make it expire has one out, and so looks.

#include "commit/provisional_map.hpp"
#include "exec/workers.hpp"
#include "staging/pending_serials.hpp"
#include "storage/resources.hpp"
#include "storage/storage.hpp"
#include <optional>
#include <vector>

namespace weft::detail {

/// When a commit last looked for provisional handles.
struct LastSettling {
    Tick tick{};
    /// That of the next entity to be staged. Nothing, if a handle was left for a later commit.
    std::optional<Serial> next_serial = Serial{};
};

/// Replaces each handle in these values with what `map` gives for it: once, however many
/// declarations cover it. The type is a component, or the value of a relation.
void rename_handles(const Component& type, std::byte* values, std::size_t count,
                    HandleMap map) noexcept;

/// Renames the handles in all values of a relation.
void rename_handles(const LinkTable& links, HandleMap map) noexcept;

/// Calls `visit` with each handle in one value.
void visit_handles(const Component& type, std::byte* value, FunctionRef<void(Entity)> visit);

class References {
public:
    /// The parts of a world that hold handles, or know what has become of them.
    struct Parts {
        const Registry& registry;
        const Resources& resources;
        const Storage& storage;
        const CommandQueue& queue;
        const ProvisionalMap& provisional_map;
        const Workers& workers;
    };

    /// It only reads the types here. Throws Error if one is not registered.
    References(Parts world, const WorldDescription& description);

    [[nodiscard]] bool empty() const {
        return components_.empty() && resources_.empty() && relations_.empty();
    }

    /// Whether a commit with nothing staged might replace a handle.
    [[nodiscard]] bool may_change() const;

    /// Whether values of the component may hold a provisional handle.
    [[nodiscard]] bool may_be_unsettled(const Component& component) const;

    /// Whether any of these components holds handles.
    [[nodiscard]] bool any_in(const ComponentMask& mask) const {
        return std::ranges::any_of(components_, [&](ComponentId id) { return mask.has(id); });
    }

    /// At the end of a commit: replaces the provisional handles in all that has been written since
    /// the last one, its own new values included. A handle whose entity may yet be created stays,
    /// and is looked at again. Returns false if one had expired, and has become null.
    [[nodiscard]] bool settle_written() noexcept { return empty() || settle_all_written(); }

    /// Calls `visit` with each handle in the resources, apart from their messages.
    void visit_resources(FunctionRef<void(Entity)> visit) const;

    /// For values from another world or a file: replaces the provisional handles that `theirs`
    /// knows, and returns a serial above those of the rest.
    [[nodiscard]] Serial adopt(const ProvisionalMap& theirs) const noexcept;

    LastSettling last_settling; ///< A snapshot keeps it.

private:
    using Fields = std::vector<ReferenceField>;
    class Settling;

    struct Resource {
        void rename(const Resources& resources, HandleMap map) const noexcept;

        ComponentId id;
        Fields fields;
        const ChannelType* channel = nullptr; ///< Null unless its items hold handles.
        Fields payload_fields = {};
    };

    [[nodiscard]] bool is_any_out() const;
    [[nodiscard]] bool settle_all_written() noexcept;
    void settle_blocks() noexcept;
    void settle_table(const Table& table, const Component& component, std::optional<Tick> since,
                      Tick ended) const noexcept;
    void settle_resource(const Resource& resource) const noexcept;

    Parts world_;

    std::vector<ComponentId> components_; ///< Those that hold handles.
    std::vector<Resource> resources_;
    std::vector<ComponentId> relations_;
    bool has_channels_ = false;
    const PendingSerials* pending_ = nullptr; ///< These three are of the running commit.
    mutable std::atomic<bool> any_expired_ = false;
    mutable std::atomic<bool> any_left_ = false;
};

} // namespace weft::detail

#pragma once

// The handles that `Builder::refs` declares, and those in channels.
//
// A provisional handle can be written anywhere before the commit that creates its entity. So a
// component that holds handles is stamped as a tracked one is, and each commit looks through the
// blocks that have been written since the last. A resource has a flag for the same purpose, and a
// channel a count of the items that have been looked at.

#include "storage/resources.hpp"
#include "storage/storage.hpp"
#include "world/births.hpp"

#include <vector>

namespace weft::detail {

struct Core;

class References {
public:
    /// Throws Error if a type is not registered.
    References(const Registry& components, const Registry& resources, const Blueprint& blueprint);

    [[nodiscard]] bool empty() const { return components_.empty() && resources_.empty(); }

    /// Replaces each handle in these values with what `map` gives for it: once, however many
    /// declarations cover it.
    void rename(const Component& component, std::byte* values, std::size_t count,
                HandleMap map) const noexcept;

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

    void rename_fields(ComponentId id, std::byte* values, std::size_t count,
                       HandleMap map) const noexcept;
    void settle_blocks(Core& core) const noexcept;

    std::vector<Fields> fields_;          ///< By component.
    std::vector<ComponentId> components_; ///< Those that have any.
    std::vector<Resource> resources_;
};

} // namespace weft::detail

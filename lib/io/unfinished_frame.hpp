#pragma once

#include "io/type_mapping.hpp"
#include "world/core.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace weft::detail {

/// What has begun and not finished, as a snapshot or a file keeps it: how far a frame has come, and
/// what is staged. It is in no hash, since provisional handles and the
/// sizes of buffers differ between runs.
struct UnfinishedFrame {
    /// Formats 1 and 2 hold it as a serialized resource of this name.
    static constexpr std::string_view old_resource_name = "weft.unfinished_frame";

    enum class For : bool { snapshot, file };

    /// Values of one type, as a section.
    struct StagedValues {
        std::uint32_t type = 0; ///< In `types`.
        Bytes bytes;
    };
    struct StagedEntities {
        std::vector<Entity> handles; ///< Provisional, and consecutive.
        std::vector<StagedValues> components;
        std::optional<BatchNumber> batch;
    };
    struct StagedCommand {
        Command::Kind kind{};
        Entity target;
        Entity other;
        StagedValues component; ///< For the kinds that name a component or a relation.
        std::optional<BatchNumber> batch;
    };

    /// For a structural call.
    static UnfinishedFrame of(Core& core, For purpose, WriteContext& context);

    [[nodiscard]] bool empty() const { return !position && entities.empty() && commands.empty(); }

    /// Where one of its types belongs.
    [[nodiscard]] const Registry& registry_of(std::size_t type, const Core& core) const {
        return is_relation[type] ? core.registry->relations() : *core.registry;
    }

    [[nodiscard]] Bytes encode() const;
    /// Throws Error, with no prefix, if the section makes no sense.
    static UnfinishedFrame decode(std::span<const std::byte> section, std::uint32_t version);

    /// Stages it all again, under the same provisional handles. `mappings` has one for each type.
    void stage(const Core& core, std::span<const TypeMapping> mappings, ReadContext& context,
               PassCommands& pass_commands) const;

    /// For a frame of another world or from a file: keeps this world from using those handles.
    /// Throws Error if a pass over another world has staged those handles already.
    void reserve_handles(const Core& core) const;

    std::optional<FramePosition> position;
    std::vector<StoredType> types;
    std::vector<ComponentId> ids;  ///< Of those types. Not in a file.
    std::vector<bool> is_relation; ///< The same; there, the commands that name a type tell.
    std::vector<StagedEntities> entities;
    std::vector<StagedCommand> commands;
};

} // namespace weft::detail

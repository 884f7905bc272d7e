// The files are dealt to the ranks in turn. Each rank loads its first file, with the resources and
// clocks, and merges the entities of the others. A rank that gets no file loads one all the same,
// and removes its entities: so the handles in its resources are dead, and not those of newcomers.
//
// A ghost's owner becomes the rank that got its file, and the links to it are joined up again.
//
// All that happens in a scratch world, which the real one then loads. So that changes at once, or
// not at all.

#include "mpi/redistribution.hpp"

#include "io/encoding.hpp"
#include "io/state_parts.hpp"
#include "mpi/collective_lock.hpp"
#include "mpi/crossings.hpp"
#include "mpi/migration.hpp"
#include "support/utf8.hpp"

#include <deque>

namespace weft::detail {
namespace {

struct ResourceHash {
    std::string name;
    std::uint64_t hash = 0;

    friend bool operator==(const ResourceHash&, const ResourceHash&) = default;
};

/// One file, read and checked.
struct Part {
    Part(Core& core, const std::filesystem::path& path, const Conversions& conversions)
        : title("load " + to_utf8(path)), decoded(while_reading(title, [&] {
              return Decoding(core, Source(path), Contents::world, conversions, Checksums::checked);
          })) {
        const UnfinishedFrame& frame = decoded.unfinished_frame;
        const auto has_members = [](const FramePosition::Capture& capture) {
            return !capture.latest.empty() || !capture.gathered.empty();
        };
        if (!frame.entities.empty() || !frame.commands.empty() ||
            (frame.position && std::ranges::any_of(frame.position->captures, has_members))) {
            throw Error(
                "weft: cannot " + title + " on another number of ranks: it holds what a " +
                "frame had captured, or what was staged; save between frames, after a commit");
        }
        decoded.memories.forget_places(); // The handles will change.
        for (const auto& [id, value] : decoded.resources) {
            const Component& type = (*core.resources.types())[id];
            const ResourceSource& source = core.description.resources[index(id)];
            if (source.add_parts != nullptr ||
                (source.channel != nullptr && source.channel->tick != nullptr)) {
                throw Error("weft: cannot " + title +
                            " on another number of ranks: the handles in '" + type.stored_name +
                            "' would change");
            }
            if (same_type(type, component_type<GlobalIdCounter>)) {
                ids_given = typed<GlobalIdCounter>(value.at(0))->given;
            } else if (!same_type(type, component_type<AgreedCrossings>) &&
                       !is_read_channel(type.stored_name)) {
                WriteContext context{HashedOrder::sorted};
                resources.push_back(
                    {type.stored_name, hash_bytes(encode_values(type, {value.at(0), 1}, context))});
            }
        }
    }

    void deal_ghosts(const Core& core, std::size_t ranks) const {
        const ComponentId id = *core.registry->hidden();
        for (const Table* table : decoded.storage.tables.having(id)) {
            for (Ghost& ghost : std::span(typed<Ghost>(table->data(id)), table->size())) {
                ghost.owner =
                    static_cast<std::int64_t>(static_cast<std::size_t>(ghost.owner) % ranks);
            }
        }
    }

    /// Whether it is a channel whose steps have seen all that it holds.
    [[nodiscard]] bool is_read_channel(const std::string& name) const {
        const auto channel =
            std::ranges::find(decoded.manifest.channels, name, &StoredChannel::name);
        return channel != decoded.manifest.channels.end() && !channel->readers.empty() &&
               std::ranges::all_of(channel->readers,
                                   [](const auto& reader) { return reader.unread == 0; });
    }

    std::string title;
    Decoding decoded;
    std::uint64_t ids_given = 0;
    std::vector<ResourceHash> resources;
};

/// Collective. Nobody could say how to divide or join the values of a resource.
void require_equal_resources(mpi::Ranks& ranks, const std::deque<Part>& parts) {
    const std::vector<ResourceHash> first =
        ranks.gather(ranks.rank() == 0 ? parts[0].resources : std::vector<ResourceHash>())[0];
    for (const Part& part : parts) {
        for (const ResourceHash& resource : part.resources) {
            if (std::ranges::find(first, resource) == first.end()) {
                throw Error("weft: cannot " + part.title + " on another number of ranks: its " +
                            "resource '" + resource.name +
                            "' differs from that of rank 0's file; drop it " +
                            "with Conversions, and set it after the load");
            }
        }
    }
}

void load_into_scratch(mpi::Ranks& ranks, World& world,
                       std::span<const std::filesystem::path> files,
                       const Conversions& conversions) {
    Communicator& comm = Communicator::of(ranks);
    Core& core = Core::of(world);
    std::deque<Part> parts;
    std::uint64_t ids_given = 0;
    for (std::size_t n = comm.home() % files.size(); n < files.size(); n += comm.size()) {
        const StructuralCall call(core, "load");
        ids_given = std::max(ids_given, parts.emplace_back(core, files[n], conversions).ids_given);
        parts.back().deal_ghosts(core, comm.size());
    }
    require_equal_resources(ranks, parts);
    // Any rank may have had this one's number, in this run or an earlier one.
    ids_given = std::ranges::max(ranks.gather(ids_given));

    {
        const StructuralCall call(core, "load");
        while_reading(parts[0].title, [&] {
            StateParts::Replacement(core, parts[0].decoded, Origin::elsewhere, "load").apply();
        });
    }
    world.resource<GlobalIdCounter>().given = ids_given;
    for (parts.pop_front(); !parts.empty(); parts.pop_front()) {
        const StructuralCall call(core, "load");
        merge_decoded(core, parts[0].decoded, parts[0].title, nullptr);
    }
    if (comm.home() >= files.size()) {
        world.remove(world.query().with_ghosts().ids());
    }
    join_links(comm, world);
}

} // namespace

void load_on_other_ranks(mpi::Ranks& ranks, World& world,
                         std::span<const std::filesystem::path> files,
                         const Conversions& conversions,
                         const std::function<void(World&)>& distribute) {
    Bytes own_part;
    {
        World scratch = Core::of(world).make_scratch_world(Core::of(world).description);
        load_into_scratch(ranks, scratch, files, conversions);
        distribute(scratch);
        const StructuralCall call(Core::of(scratch), "load");
        own_part = Encoding::of_world(Core::of(scratch), "load", Encoding::For::file).bytes();
    }
    load_from(
        world, Source(own_part), "load the checkpoint", {}, Checksums::ignored,
        [&] { Communicator::of(ranks).sync("ready to load"); }, false);
}

} // namespace weft::detail

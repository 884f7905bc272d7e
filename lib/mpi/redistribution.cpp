// The files are dealt to the ranks in turn. Each rank loads its first file, with the resources and
// clocks, and merges the entities of the others. A rank that gets no file loads one all the same,
// and removes its entities: so the handles in its resources are dead, and not those of newcomers.

#include "mpi/redistribution.hpp"

#include "io/state_parts.hpp"
#include "mpi/collective_lock.hpp"
#include "support/utf8.hpp"

#include <deque>

namespace weft::detail {
namespace {

struct ResourceHash {
    std::string name;
    std::uint64_t hash = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, hash);
    }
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
            throw Error("weft: cannot " + title + " on another number of ranks: it holds what a " +
                        "frame had staged or captured; save between frames");
        }
        for (const auto& [id, value] : decoded.resources) {
            const Component& type = (*core.resources.types())[id];
            if (same_type(type, component_type<GlobalIdCounter>)) {
                ids_given = typed<GlobalIdCounter>(value.at(0))->given;
            } else {
                resources.push_back(
                    {stored_name(type),
                     hash_bytes(encode_values(type, type.codec.mode, value.at(0), 1))});
            }
        }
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

} // namespace

void load_on_other_ranks(mpi::Ranks& ranks, World& world,
                         std::span<const std::filesystem::path> files,
                         const Conversions& conversions, const std::function<void()>& distribute) {
    Communicator& comm = Communicator::of(ranks);
    Core& core = Core::of(world);
    std::deque<Part> parts;
    std::uint64_t ids_given = 0;
    for (std::size_t n = comm.home() % files.size(); n < files.size(); n += comm.size()) {
        const StructuralCall call(core, "load");
        ids_given = std::max(ids_given, parts.emplace_back(core, files[n], conversions).ids_given);
    }
    require_equal_resources(ranks, parts);
    // Any rank may have had this one's number, in this run or an earlier one.
    ids_given = std::ranges::max(ranks.gather(ids_given));

    FirstError hook_error; // The world is replaced all the same, so the load must finish.
    {
        const StructuralCall call(core, "load");
        StateParts::Replacement replacement = while_reading(
            parts[0].title, [&] { return StateParts::Replacement(core, parts[0].decoded, false); });
        replacement.change<CursorsPart>().count_all_as_removed();
        comm.sync("ready to load");
        hook_error.attempt([&] { replacement.apply(); });
    }
    world.resource<GlobalIdCounter>().given = ids_given;

    const auto muted = core.observers.mute(); // As in any load, these entities are not new.
    for (parts.pop_front(); !parts.empty(); parts.pop_front()) {
        const StructuralCall call(core, "load");
        merge_decoded(core, parts[0].decoded, parts[0].title, nullptr);
    }
    if (comm.home() >= files.size()) {
        world.remove(world.query().ids());
    }
    distribute();
    hook_error.rethrow();
}

} // namespace weft::detail

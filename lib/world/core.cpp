#include "world/core.hpp"

#include "world/guards.hpp"

#include <atomic>

namespace weft::detail {

namespace {

WorldId next_world_id() {
    // Each copy of Weft in a process counts from a place of its own.
    static std::atomic<std::uint64_t> worlds = 0;
    const std::uint64_t start = reinterpret_cast<std::uintptr_t>(&worlds) * 0x9e37'79b9'7f4a'7c15;
    return WorldId{start + ++worlds};
}

} // namespace

Core::Core(const Blueprint& blueprint)
    : id(next_world_id()), registry(std::make_shared<const Registry>(blueprint)),
      inbox(std::make_shared<Inbox>(registry)), sets(std::make_shared<HeldSets>(*this)),
      no_entities(std::make_shared<SetState>(sets, RowSet{})), workers(blueprint.threads),
      storage(*registry, *std::pmr::new_delete_resource()), pacer(workers, blueprint.shake_seed) {}

void Core::destroy_values() noexcept {
    ThreadState& thread = threads.current();
    const ActivityScope scope(thread, {this, nullptr, "~World"});
    sets->abandon();
    storage.tables.clear();
    while (inbox->drop_rows()) {
    }
    thread.stager().close(*inbox);
    inbox->shrink();
}

void validate(const World& world) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "validate");
    core.storage.validate();
    core.sets->validate();
}

} // namespace weft::detail

#include "world/core.hpp"

#include "world/guards.hpp"
#include "world/structure/notices.hpp"
#include "world/validate.hpp"

#include <atomic>

namespace weft::detail {

namespace {

WorldId next_world_id() {
    // Each copy of Weft in a process counts from a place of its own.
    static std::atomic<std::uint64_t> worlds = 0;
    const std::uint64_t start = reinterpret_cast<std::uintptr_t>(&worlds) * 0x9e37'79b9'7f4a'7c15;
    return WorldId{start + ++worlds};
}

void run_last_hooks(Core& core) noexcept try {
    if (core.observers.on_remove.empty()) {
        return;
    }
    Notices notices(core);
    for (const Table* table : core.storage.tables.all()) {
        for (Row row{}; row < table->end(); row = row + 1) {
            notices.lose(table->entity(row), table->mask());
        }
    }
    notices.tell_losses(nullptr);
} catch (const std::bad_alloc&) { // A destructor has nobody to tell.
}

} // namespace

Core::Core(const Blueprint& blueprint)
    : id(next_world_id()),
      registry(std::make_shared<const Registry>(blueprint, Registry::Kind::components)),
      inbox(std::make_shared<Inbox>(registry)), sets(std::make_shared<HeldSets>(*this)),
      no_entities(std::make_shared<SetState>(sets, RowSet{})),
      workers(blueprint.threads, blueprint.shake_seed), storage(*registry, *blueprint.memory),
      resources(blueprint), references(*registry, *resources.types(), blueprint),
      pacer(workers, blueprint.shake_seed) {
    for (const auto* hooks : {&blueprint.on_add, &blueprint.on_remove}) {
        for (const Hook& hook : *hooks) {
            // Whatever is wrong with a hook must show before a resource is moved out of the
            // Builder.
            Access access;
            access.with.add(registry->id_of(*hook.component));
            declare(hook.kernel->parameters, scope(), access);
        }
    }
    resources.take_values(blueprint);
    time = typed<Time>(resources.value(resources.id_of(resource_type<Time>)));
    observers.bind_hooks(scope(), blueprint);
}

void Core::destroy_values() noexcept {
    ThreadState& thread = threads.current();
    const ActivityScope scope(thread, {this, nullptr, "~World"});
    const auto drop_staged = [&] {
        while (inbox->drop_rows()) {
        }
    };
    run_last_hooks(*this);
    sets->abandon();
    storage.tables.clear();
    drop_staged(); // Before the resources, which their destructors may use.
    resources.clear();
    drop_staged();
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

#include "world/core.hpp"

#include "change/upkeep.hpp"
#include "world/guards.hpp"
#include "world/validate.hpp"

#include <weft/builder.hpp>
#include <weft/detail/world_link.hpp>
#include <weft/ghost.hpp>
#include <weft/time.hpp>

#include <algorithm>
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

Core::Core(const WorldDescription& given, const Core* lender)
    : description(given), id(next_world_id()),
      registry(std::make_shared<const Registry>(description, Registry::Kind::components)),
      pool(std::make_shared<MemoryPool>(tuning::spare_set_bytes)),
      queue(std::make_shared<CommandQueue>(registry, Workers::count_for(description.threads))),
      sets(std::make_shared<SetRegistry>(*this, pool)), no_entities(SetState::make_empty(*this)),
      workers(description.threads, description.shake_seed), resources(description),
      references({*registry, resources, storage_, *queue, provisional_map, workers}, description),
      draws(description.seed, description.rank), partitioner(description.shake_seed),
      table_memory_(*description.memory, tuning::spare_page_bytes),
      storage_(*registry, table_memory_, *pool) {
    Observers::check(*this, description); // Before a resource is moved out of the Builder.
    if (lender != nullptr) {
        resources.borrow_values(lender->resources);
    } else {
        resources.take_values(description);
    }
    storage_.directory.provisional = &provisional_map;
    channels.bind(description, resources, lender == nullptr ? &provisional_map : nullptr);
    time = typed<Time>(resources.value(resources.id_of(resource_type<Time>)));
    observers.bind_hooks(*this, description);
}

World Core::make_scratch_world(WorldDescription bare) const {
    bare.on_add = bare.on_remove = bare.on_replace = {};
    for (ResourceSource& source : bare.resources) {
        source.stamp_of = nullptr; // A transient index is the lender's, which a restore must spare.
    }
    return World(std::make_unique<Core>(bare, this));
}

void Core::set_edited(ThreadState& thread, bool is_edited) noexcept {
    thread.edited_world = is_edited ? this : nullptr;
    thread.idle_seat = is_edited ? &edit_seat_ : thread.seat;
    if (fast_paths.takes_shortcuts) {
        owner->shortcut_.gate = is_edited ? &edit_bias_ : &lock.bias().word();
    }
}

std::size_t Core::bytes() {
    std::size_t total = sizeof(Core) + registry->bytes() + resources.types()->bytes() +
                        storage_.tables.bytes() + storage_.entities.bytes() +
                        table_memory_.pages.bytes() + storage_.links.bytes() +
                        storage_.writes.entity_ticks.bytes() + provisional_map.bytes() +
                        pool->bytes() + queue->bytes() + sets->bytes() + observers.bytes();
    for (const Component& resource : resources.types()->all()) {
        total += resource.size;
    }
    return total + cursors.bytes() + level_cache.bytes() + plans.bytes();
}

void Core::destroy_values() noexcept {
    postponed.run();
    ThreadState& thread = threads.current();
    // In the `edit` of another world, its hooks may still glance at this one, and at no other.
    const ScopedValue unconfined(thread.edited_world, nullptr);
    const CallbackScope scope(thread, {this, nullptr, "~World"});
    const auto drop_staged = [&] {
        while (queue->drop_rows()) {
        }
    };
    destroy_storage(*this);
    drop_staged(); // Before the resources, which their destructors may use.
    resources.clear();
    drop_staged();
    thread.thread_commands().close(*queue);
    queue->shrink();
    level_cache.clear();
    pool->release_spares();
}

void validate(const World& world) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "validate");
    core.storage().validate();
    core.sets->validate();
}

} // namespace weft::detail

namespace weft {

Builder& Builder::add(detail::Registration registration) {
    description_.components.push_back(std::move(registration));
    return *this;
}

Builder& Builder::add_relation(detail::Registration registration) {
    description_.relations.push_back(std::move(registration));
    return *this;
}

Builder& Builder::name_resource(const std::string& name, const detail::Codec& codec) {
    description_.resources.back().name = name;
    description_.resources.back().codec = codec;
    return *this;
}

Builder& Builder::threads(int count) {
    if (count < 1 || count > max_threads) {
        throw Error("weft: Builder::threads takes from 1 to " + std::to_string(max_threads) +
                    " threads, not " + std::to_string(count));
    }
    description_.threads = count;
    return *this;
}

Builder& Builder::shake(std::uint64_t seed) {
    description_.shake_seed = seed;
    return *this;
}

World Builder::build() const {
    Builder whole = *this;
    for (const detail::ResourceSource& source : description_.resources) {
        if (source.add_parts != nullptr) {
            source.add_parts(whole, source.name);
        }
    }
    detail::WorldDescription& description = whole.description_;
    description.hidden = &detail::component_type<Ghost>;
    auto time =
        std::ranges::find_if(description.resources, [](const detail::ResourceSource& source) {
            return detail::same_type(*source.type, detail::resource_type<Time>);
        });
    if (time == description.resources.end()) {
        time = description.resources.insert(description.resources.begin(),
                                            detail::default_source<Time>());
    }
    time->name = "weft.time";
    time->codec = detail::unstated_codec<Time>;
    return World(std::make_unique<detail::Core>(description));
}

} // namespace weft

namespace weft::detail {

WorldLink::WorldLink(const World& world) : anchor_(Core::of(world).sets) {}

Core* WorldLink::find() const {
    return anchor_ != nullptr ? anchor_->world() : nullptr;
}

World& WorldLink::world(const char* holder) const {
    return *core(holder).owner;
}

Core& WorldLink::core(const char* holder) const {
    if (anchor_ == nullptr || anchor_->world() == nullptr) {
        throw Error(std::string("weft: this ") + holder +
                    (anchor_ == nullptr ? " has been moved from" : "'s world has been destroyed"));
    }
    return *anchor_->world();
}

} // namespace weft::detail

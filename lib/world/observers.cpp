#include "world/observers.hpp"

#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

Observers::BoundHook::BoundHook(const BindingScope& scope, const Hook& hook)
    : component(scope.components.id_of(*hook.component)), closure(hook.closure),
      kernel(scope, {hook.kernel, static_cast<std::byte*>(closure.get())}) {
    Access access;
    declare(hook.kernel->parameters, scope, access);
    requires_all = access.with;
    requires_all.add(component);
}

void Observers::bind_hooks(const BindingScope& scope, const WorldDescription& description) {
    for (const Hook& hook : description.on_add) {
        gains_watched.add(on_add.emplace_back(scope, hook).component);
    }
    for (const Hook& hook : description.on_remove) {
        losses_watched.add(on_remove.emplace_back(scope, hook).component);
    }
}

HookQueue::HookQueue(Core& core)
    : core_(&core), observers_(&core.observers),
      is_watched_(!(observers_->gains_watched | observers_->losses_watched).empty()) {}

void HookQueue::lose(Entity entity, const ComponentMask& components) {
    if (components.intersects(observers_->losses_watched) &&
        !core_->registry->marks_ghost(components)) {
        (components & observers_->losses_watched).for_each([&](ComponentId id) {
            losses_.push_back({entity, id});
        });
    }
}

void HookQueue::gain(Entity entity, const ComponentMask& components) {
    if (wants_gains(components)) {
        (components & observers_->gains_watched).for_each([&](ComponentId id) {
            gains_.push_back({entity, id});
        });
    }
}

void HookQueue::lose(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (components.intersects(observers_->losses_watched)) {
        core_->storage.for_each_entity(blocks, [&](Entity entity) { lose(entity, components); });
    }
}

void HookQueue::gain(std::span<const RowBlock> blocks, const ComponentMask& components) {
    if (wants_gains(components)) {
        core_->storage.for_each_entity(blocks, [&](Entity entity) { gain(entity, components); });
    }
}

void HookQueue::reserve() {
    if (losses_.empty()) {
        return;
    }
    for (const auto& [component, reader] : observers_->logs) {
        if (const std::shared_ptr<Cursor> log = reader.lock()) {
            const auto count = std::ranges::count(losses_, component, &Event::component);
            reserve_more(log->entities, static_cast<std::size_t>(count));
            logs_.emplace_back(component, log);
        }
    }
}

void HookQueue::run_on_remove(const SetState* spared) noexcept {
    if (losses_.empty()) {
        return;
    }
    for (const auto& [component, log] : logs_) {
        for (const Event& event : losses_) {
            if (event.component == component) {
                log->entities.push_back(event.entity);
            }
        }
    }
    if (!observers_->on_remove.empty()) {
        core_->sets->begin_interlude();
        run_hooks(observers_->on_remove, losses_);
        core_->sets->end_interlude(spared);
    }
}

void HookQueue::run_on_add() {
    if (!gains_.empty()) {
        run_hooks(observers_->on_add, gains_);
    }
    error_.rethrow();
}

void HookQueue::run_hooks(const std::deque<Observers::BoundHook>& hooks,
                          std::span<const Event> events) noexcept {
    const Storage& storage = core_->storage;
    ThreadState& thread = core_->threads.current();
    const char* const call = thread.callback->structural_call;
    BoundKernel::Columns columns;
    for (const Event& event : events) {
        const Location* const at = storage.entities.find(event.entity);
        if (at == nullptr || core_->registry->marks_ghost(storage.tables[at->table].mask())) {
            continue;
        }
        for (const Observers::BoundHook& hook : hooks) {
            if (hook.component != event.component ||
                !storage.tables[at->table].mask().matches(hook.requires_all, {})) {
                continue;
            }
            error_.attempt([&] {
                const CallbackScope callback(thread, {core_, &hook.kernel.kernel(), call});
                Table& table = storage.tables[at->table];
                hook.kernel.mark_written(table, at->row, 1, storage.now());
                hook.kernel.start_columns(columns);
                hook.kernel.find_columns(table, columns);
                Workers::isolate([&] {
                    hook.kernel.kernel().dense(hook.kernel.object(),
                                               {columns.data(), index(at->row), 1});
                });
            });
        }
    }
}

} // namespace weft::detail

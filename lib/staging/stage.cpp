#include "staging/prefab.hpp"
#include "world/guards.hpp"

#include <weft/detail/compiler.hpp>
#include <weft/detail/event_buffer.hpp>
#include <weft/prefab.hpp>
#include <weft/stage.hpp>

#include <exception>

namespace weft {

using namespace detail;

struct detail::BatchState : NonCopyable {
    /// Where a Stage's calls go.
    struct Channel {
        ThreadCommands& thread_commands;
        const std::shared_ptr<CommandQueue>& queue;
    };

    /// Null for a batch, and for a closure's Stage on a thread that is in no closure.
    static ThreadCommands* quick_commands(const Stage& stage) {
        if (stage.core_ == nullptr) {
            return nullptr;
        }
        ThreadState& thread = stage.core_->threads.current();
        return !stage.is_parameter_ || thread.callback != nullptr ? &thread.thread_commands()
                                                                  : nullptr;
    }

    static Channel channel_of(const Stage& stage) {
        if (stage.core_ != nullptr) {
            if (quick_commands(stage) == nullptr) {
                throw Error("weft: a Stage was used outside the closure that it was given to; what "
                            "that closure's tasks staged would have no order, so let them return "
                            "their results to it");
            }
            return {stage.core_->threads.thread_commands(), stage.core_->queue};
        }
        if (stage.batch_ == nullptr) {
            throw Error("weft: this Batch has been moved from");
        }
        stage.batch_->check_caller();
        return {stage.batch_->thread_commands, stage.batch_->queue};
    }

    WEFT_NOINLINE static const RowSink& open_sink(const Stage& stage, const Shape& shape) {
        const auto [thread_commands, queue] = channel_of(stage);
        return thread_commands.open_sink(queue, shape);
    }

    static CommandWriter& writer_of(const Stage& stage) {
        const ThreadCommands* const commands = quick_commands(stage);
        CommandWriter* const latest =
            commands != nullptr ? commands->latest_writer(*stage.core_->queue) : nullptr;
        return latest != nullptr ? *latest : open_writer(stage);
    }

    WEFT_NOINLINE static CommandWriter& open_writer(const Stage& stage) {
        const auto [thread_commands, queue] = channel_of(stage);
        return thread_commands.writer_for(queue);
    }

    BatchState(const Core& core, BatchNumber batch)
        : threads(core.threads), queue(core.queue), number(batch) {
        check_caller();
        ++queue->open_batches;
    }

    ~BatchState() {
        thread_commands.close_all();
        if (std::uncaught_exceptions() <= exceptions) {
            const Core* const frame = threads.current().frame_world;
            pass_commands.label(number, frame != nullptr ? frame->queue.get() : nullptr);
            pass_commands.post(nullptr);
        }
        --queue->open_batches;
    }

    /// Workers would race on a batch, and its order would depend on them.
    void check_caller() const {
        const CallbackContext* const callback = threads.current().callback;
        if (callback != nullptr && callback->closure != nullptr) {
            refuse("a Batch", *callback);
        }
    }

    Threads threads;
    std::shared_ptr<CommandQueue> queue;
    BatchNumber number;
    int exceptions = std::uncaught_exceptions();
    PassCommands pass_commands;
    ThreadCommands thread_commands{{.pass_commands = &pass_commands, .first_buffer_bytes = 256}};
};

const Registry& Stage::registry() const {
    return BatchState::channel_of(*this).queue->registry();
}

const RowSink& Stage::sink_for(const Shape& shape) const {
    const ThreadCommands* const commands = BatchState::quick_commands(*this);
    const RowSink* const sink =
        commands != nullptr ? commands->ready_sink(*core_->queue, shape) : nullptr;
    return sink != nullptr ? *sink : BatchState::open_sink(*this, shape);
}

Entity Stage::insert_values(const Shape& shape, std::span<const Value> values) const {
    const auto [thread_commands, queue] = BatchState::channel_of(*this);
    return thread_commands.stage(queue, shape, values);
}

Entity Stage::instantiate_values(const Prefab& prefab, const Shape& shape,
                                 std::span<const Value> values, bool are_bitwise) const {
    const auto [thread_commands, queue] = BatchState::channel_of(*this);
    return stage_prefab(thread_commands, queue, prefab, {shape, values, are_bitwise});
}

void Stage::attach_bytes(Entity entity, const ComponentType& type, const std::byte* value) const {
    CommandWriter& writer = BatchState::writer_of(*this);
    const ComponentId id = writer.queue()->registry().id_of(type);
    writer.stage({.kind = Command::Kind::attach, .component = id, .target = entity}, &type, value);
}

void Stage::attach_value(Entity entity, const ComponentType& type, Value value) const {
    const auto [thread_commands, queue] = BatchState::channel_of(*this);
    const Registry& registry = queue->registry();
    const ComponentId id = registry.id_of(type);
    thread_commands.stage(queue, {.kind = Command::Kind::attach, .component = id, .target = entity},
                          registry[id], value);
}

void Stage::detach_type(Entity entity, const ComponentType& type) const {
    CommandWriter& writer = BatchState::writer_of(*this);
    const ComponentId id = writer.queue()->registry().id_of(type);
    writer.stage({.kind = Command::Kind::detach, .component = id, .target = entity});
}

void Stage::remove(Entity entity) const {
    BatchState::writer_of(*this).stage({.kind = Command::Kind::remove, .target = entity});
}

void Stage::set_parent(Entity child, Entity parent) const {
    BatchState::writer_of(*this).stage(
        {.kind = Command::Kind::set_parent, .target = child, .other = parent});
}

void Stage::remove_subtree(Entity root) const {
    BatchState::writer_of(*this).stage({.kind = Command::Kind::remove_subtree, .target = root});
}

void Stage::link_bytes(Entity source, Entity target, const ComponentType& type,
                       const std::byte* value) const {
    CommandWriter& writer = BatchState::writer_of(*this);
    const ComponentId id = writer.queue()->registry().relations().id_of(type);
    writer.stage({.kind = Command::Kind::link, .component = id, .target = source, .other = target},
                 &type, value);
}

void Stage::link_value(Entity source, Entity target, const ComponentType& type, Value value) const {
    const auto [thread_commands, queue] = BatchState::channel_of(*this);
    const Registry& relations = queue->registry().relations();
    const ComponentId id = relations.id_of(type);
    thread_commands.stage(
        queue, {.kind = Command::Kind::link, .component = id, .target = source, .other = target},
        relations[id], value);
}

void Stage::unlink_type(Entity source, Entity target, const ComponentType& type) const {
    CommandWriter& writer = BatchState::writer_of(*this);
    const ComponentId id = writer.queue()->registry().relations().id_of(type);
    writer.stage(
        {.kind = Command::Kind::unlink, .component = id, .target = source, .other = target});
}

// A batch owns the state that its base class points to.

Batch::Batch(const Core& core, std::uint64_t number)
    : Stage(nullptr, new BatchState(core, BatchNumber{number})) {}

Batch::Batch(Batch&& other) noexcept : Stage(nullptr, std::exchange(other.batch_, nullptr)) {}

Batch& Batch::operator=(Batch&& other) noexcept {
    Batch taken(std::move(other));
    std::swap(batch_, taken.batch_);
    return *this;
}

Batch::~Batch() {
    delete batch_;
}

} // namespace weft

namespace weft::detail {

void copy_in_parallel(const Core& core, void* to, const void* from, std::size_t bytes) noexcept {
    core.workers.copy(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
}

bool is_in_frame(const Core& core) noexcept {
    return core.frame != nullptr;
}

EventSink find_event_sink(const ViewBinding& binding, EventBuffer* (*make_buffer)()) {
    const Core& core = *binding.core;
    ThreadState& thread = core.threads.current();
    const CallbackContext* const callback = thread.callback;
    std::byte* const channel = core.resources.value(*binding.ids);
    if (callback == nullptr || callback->world != &core) {
        throw Error("weft: a Sender to " + (*core.resources.types())[*binding.ids].name +
                    " was used outside its closure; tasks that the closure starts may not use it");
    }
    if (callback->structural_call != nullptr && core.observers.drops_messages()) {
        return {nullptr, nullptr};
    }
    if (callback->closure != nullptr && callback->closure->dense == nullptr &&
        callback->structural_call != nullptr) {
        refuse("a hook's Sender", *callback); // It writes straight to its channel.
    }
    return {callback->structural_call == nullptr
                ? &thread.thread_commands().event_buffer_for(channel, make_buffer)
                : nullptr,
            channel};
}

} // namespace weft::detail

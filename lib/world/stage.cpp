#include "world/guards.hpp"

#include <weft/stage.hpp>

#include <exception>

namespace weft {

using namespace detail;

struct detail::BatchState {
    /// Where a Stage's calls go.
    struct Channel {
        Stager& stager;
        const std::shared_ptr<Inbox>& inbox;

        [[nodiscard]] const Component& component(const ComponentType& type) const {
            return inbox->registry()[inbox->registry().id_of(type)];
        }
    };

    static Channel channel_of(const Stage& stage) {
        if (stage.core_ != nullptr) {
            return {stage.core_->threads.stager(), stage.core_->inbox};
        }
        if (stage.batch_ == nullptr) {
            throw Error("weft: this Batch has been moved from");
        }
        stage.batch_->check_caller();
        return {stage.batch_->stager, stage.batch_->inbox};
    }

    [[gnu::noinline]] static const RowSink& open_sink(const Stage& stage, const Shape& shape) {
        const auto [stager, inbox] = channel_of(stage);
        return stager.open_sink(inbox, shape);
    }

    BatchState(const Core& core, BatchNumber batch)
        : threads(core.threads), inbox(core.inbox), number(batch) {
        check_caller();
    }
    BatchState(const BatchState&) = delete;
    BatchState& operator=(const BatchState&) = delete;

    ~BatchState() {
        stager.close_all();
        if (std::uncaught_exceptions() <= exceptions) {
            const Core* const frame = threads.current().frame;
            outbox.label(number, frame != nullptr && frame->frame != nullptr ? frame->inbox.get()
                                                                             : nullptr);
            outbox.post(nullptr);
        }
    }

    /// Workers would race on a batch, and its order would depend on them.
    void check_caller() const {
        const Activity* const activity = threads.current().activity;
        if (activity != nullptr && activity->closure != nullptr) {
            refuse("a Batch", *activity);
        }
    }

    Threads threads;
    std::shared_ptr<Inbox> inbox;
    BatchNumber number;
    int exceptions = std::uncaught_exceptions();
    Outbox outbox;
    Stager stager{{&outbox}};
};

const RowSink& Stage::sink_for(const Shape& shape) const {
    const RowSink* const sink =
        core_ != nullptr ? core_->threads.current().stager().ready_sink(*core_->inbox, shape)
                         : nullptr;
    return sink != nullptr ? *sink : BatchState::open_sink(*this, shape);
}

Entity Stage::insert_values(const Shape& shape, std::span<const Value> values) const {
    const auto [stager, inbox] = BatchState::channel_of(*this);
    return stager.stage(inbox, shape, values);
}

void Stage::attach_value(Entity entity, const ComponentType& type, Value value) const {
    const BatchState::Channel channel = BatchState::channel_of(*this);
    channel.stager.stage_attach(channel.inbox, entity, channel.component(type), value);
}

void Stage::detach_type(Entity entity, const ComponentType& type) const {
    const BatchState::Channel channel = BatchState::channel_of(*this);
    channel.stager.stage(
        channel.inbox,
        {.kind = Command::Kind::detach, .component = channel.component(type).id, .target = entity});
}

void Stage::remove(Entity entity) const {
    const auto [stager, inbox] = BatchState::channel_of(*this);
    stager.stage(inbox, {.kind = Command::Kind::remove, .target = entity});
}

void Stage::set_parent(Entity child, Entity parent) const {
    const auto [stager, inbox] = BatchState::channel_of(*this);
    stager.stage(inbox, {.kind = Command::Kind::set_parent, .target = child, .parent = parent});
}

// A batch owns the state that its base class points to.

Batch::Batch(const Core& core, std::uint64_t number)
    : Stage(nullptr, new BatchState(core, BatchNumber{number})) {}

Batch::Batch(Batch&& other) noexcept : Stage(nullptr, std::exchange(other.batch_, nullptr)) {}

Batch& Batch::operator=(Batch&& other) noexcept {
    delete std::exchange(batch_, std::exchange(other.batch_, nullptr));
    return *this;
}

Batch::~Batch() {
    delete batch_;
}

} // namespace weft

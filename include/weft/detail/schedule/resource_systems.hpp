#pragma once

// Systems that set a resource from a pass. The pass only reads, so it can be parallel; its
// `post_update` then writes the resource, and brings that claim to the step.

#include <weft/detail/fold_loop.hpp>
#include <weft/detail/schedule/system_parts.hpp>

namespace weft::detail {

/// `Fn` is the user's closure, and `Row` has the parameters that the kernel names.
template <class Fn, class Row, class Loop, class PostUpdate>
SystemParts parts_of_loop(const Kernel* kernel, std::shared_ptr<Loop> loop, Fn& fn,
                          PostUpdate post_update) {
    constexpr Race race = race_in<Row>(Signature<Fn>::is_mutable);
    SystemParts parts;
    parts.update =
        calling({kernel, race == Race::none ? kernel : nullptr, race, std::move(loop)}, fn);
    parts.post_update = own_serial_closure<Form::anywhere, void>(std::move(post_update));
    parts.post_update.holds_address = false;
    parts.is_summary = true;
    return parts;
}

template <class R, class Add, class Merge>
SystemParts fold_parts(Add add, Merge merge) {
    if constexpr (check_fold<R, Add, Merge, Threading::serial>()) {
        using Loop = FoldLoop<R, Add, Merge>;
        const auto loop = std::make_shared<Loop>(R{}, std::move(add), std::move(merge));
        SystemParts parts = parts_of_loop<Add, typename Loop::Row>(
            Loop::kernel(), loop, loop->add(), [loop](Res<R> result) { *result = loop->take(); });
        parts.update.parallel = loop->can_split() ? parts.update.parallel : nullptr;
        parts.update.holds_address |= may_hold_address<Merge>();
        return parts;
    }
    return {};
}

/// A closure's way to the threads of its world.
struct CoreParameter {
    const Core* core;
};

template <>
struct ParameterTraits<CoreParameter> : ParameterOf<Form::anywhere, Core* const> {
    static constexpr Parameter description{Role::stage};

    static CoreParameter at(Core* const* core, std::size_t /*row*/) { return {*core}; }
};

/// The private side of Grid and GroupBy, whose `build` collects samples and then indexes them.
struct IndexAccess {
    template <class Index>
    static constexpr Hidden hidden = Index::hidden;

    template <class Index, class Fn>
    static SystemParts parts(Fn fn) {
        if constexpr (Index::template check_sampler<Fn, Threading::serial>()) {
            using Parameters = typename Signature<Fn>::Parameters;
            using Sampler = decltype(Index::sampler(fn, Parameters{}));
            struct State {
                explicit State(Fn given) : fn(std::move(given)) {}

                Fn fn;
                Sampler sampler = Index::sampler(fn, Parameters{});
                std::vector<ResultOf<Sampler>> samples;
                CollectLoop<Sampler> loop{sampler, samples};
            };
            const auto state = std::make_shared<State>(std::move(fn));
            return parts_of_loop<Fn, Sampler>(
                state->loop.closure().kernel,
                std::shared_ptr<CollectLoop<Sampler>>(state, &state->loop), state->fn,
                [state](Res<Index> index, CoreParameter world) {
                    index->index_samples(*world.core, state->samples);
                });
        }
        return {};
    }
};

} // namespace weft::detail

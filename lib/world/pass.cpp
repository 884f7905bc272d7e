#include "world/pass.hpp"

#include "exec/runners.hpp"

#include <weft/detail/pass.hpp>
#include <weft/detail/piece_loops.hpp>
#include <weft/view.hpp>

namespace weft::detail {

namespace {

const ComponentMask& mask_of(const Core& core, const Key& key, const Kernel& kernel) {
    return core.own_mask(key, [&] { return "the pass over " + describe(kernel); });
}

void apply_keys(const Core& core, const Selection& selection, const Kernel& kernel,
                Access& access) {
    if (selection.with != nullptr) {
        const ComponentMask& with = mask_of(core, *selection.with, kernel);
        if (selection.with_is_complete && !with.matches(access.with, {})) {
            throw Error("weft: the closure " + describe(kernel) + " requires " +
                        core.registry->names(access.with - with) +
                        ", which the positive key lacks; add it to the key, or take a pointer to "
                        "make it optional");
        }
        access.with = access.with | with;
    }
    if (selection.without != nullptr) {
        access.without = mask_of(core, *selection.without, kernel);
    }
    shield_ghosts(*core.registry, selection.ghosts, access);
}

template <class Runner>
void take_captures(const Core& core, Runner& runner, std::span<IdSet> captured) {
    for (std::size_t n = 0; n < captured.size(); ++n) {
        captured[n] = SetState::make(core, runner.take_capture(n));
    }
}

} // namespace

std::vector<Location> sorted_rows(Core& core, MatchList& matches, const Sorter& sorter) {
    struct KeyReader final : Sorter::Visitor {
        KeyReader(Core& world, MatchList& rows) : core(&world), matches(&rows) {}

        void visit(Closure closure) override {
            const BoundKernel kernel(core->scope(), closure);
            mark_written(*core, kernel, *matches);
            ChunkRunner(kernel, *matches).run({0, matches->size()});
            closure.kernel->finish(closure.object);
        }

        Core* core;
        MatchList* matches;
    };
    KeyReader reader(core, matches);
    const std::vector<Location> rows = matches.locations();
    std::vector<Location> sorted;
    sorted.reserve(rows.size());
    for (const std::uint32_t place : sorter.order(reader)) {
        sorted.push_back(rows[place]);
    }
    return sorted;
}

void mark_written(const Core& core, const BoundKernel& kernel, const MatchList& matches) {
    if (!core.registry->records_any_writes()) {
        return;
    }
    matches.walk({0, matches.size()}, [&](const MatchList::ChunkSlice& slice) {
        const RowBlock* const members = slice.chunk->members;
        kernel.mark_written(core.storage.tables[slice.chunk->table->id()],
                            members != nullptr ? members->first.row : Row{},
                            members != nullptr ? 1 : slice.count, core.storage.now());
    });
}

void run_pass(Core& core, const Selection& selection, Closure closure, std::span<IdSet> captured) {
    RunningPass pass(core, closure);
    if (selection.sorter != nullptr) {
        declare(selection.sorter->parameters(), core.scope(), pass.access());
    }
    apply_keys(core, selection, *closure.kernel, pass.access());
    std::optional<SetArgument> within;
    if (selection.within != nullptr) {
        within.emplace(core, *selection.within, "a pass");
    }

    pass.claim();
    MatchList matches(core.storage.tables, pass.access().with, pass.access().without,
                      within ? &within->rows() : nullptr);
    mark_written(core, pass.kernel(), matches);
    const Range all{0, matches.size()};
    if (selection.sorter != nullptr) {
        pass.run_part(0, [&] {
            const std::vector<Location> rows = sorted_rows(core, matches, *selection.sorter);
            OrderedRunner runner(pass.kernel(), core.storage, rows);
            runner.run(all);
            take_captures(core, runner, captured);
        });
    } else {
        ChunkRunner runner(pass.kernel(), matches);
        if (selection.threading == Threading::serial) {
            pass.run_part(0, [&] { runner.run(all); });
        } else {
            pass.parallel_for(all, [&](Range range) { runner.run(range); });
        }
        take_captures(core, runner, captured);
    }
    if (closure.kernel->finish != nullptr) {
        pass.run_part(all.end, [&] { closure.kernel->finish(closure.object); });
    }
    pass.finish();
}

void run_once(Core& core, Closure closure) {
    RunningPass pass(core, closure);
    pass.claim();
    pass.run_part(0, [&] { pass.kernel().call_alone(); });
    pass.finish();
}

void run_claimed(Core& core, Closure closure) {
    const BoundKernel kernel(core.scope(), closure);
    Access access;
    declare(closure.kernel->parameters, core.scope(), access);
    shield_ghosts(*core.registry, Ghosts::left_out, access);
    MatchList matches(core.storage.tables, access.with, access.without, nullptr);
    mark_written(core, kernel, matches);
    ChunkRunner(kernel, matches).run({0, matches.size()});
}

std::byte* find_claimed(Core& core, Entity entity, const Request& request) {
    const Component& component = core.component(*request.type);
    std::byte* const value = core.storage.find(entity, component);
    if (value == nullptr && request.required) {
        core.storage.throw_not_found(entity, component);
    }
    if (value != nullptr && request.writes) {
        const Location at = *core.storage.entities.find(entity);
        if (core.registry->marks_ghost(core.storage.tables[at.table].mask())) {
            throw Error("weft: cannot write " + component.name + " of " + name_of(entity) +
                        ": it is a ghost; to read it, ask for it as const");
        }
        core.storage.touch(at, component);
    }
    return value;
}

} // namespace weft::detail

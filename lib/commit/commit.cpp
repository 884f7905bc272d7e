// `insert_all`: turns what is staged into one transaction.

#include "commit/commit.hpp"

#include "commit/command_fold.hpp"
#include "commit/short_commit.hpp"
#include "world/guards.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft::detail {

namespace {

void refuse_expired_members() {
    throw Error("weft: a member or a message held a provisional handle that had expired, and "
                "the commit has made it null; resolve a handle from insert after its commit");
}

enum class Buffers : bool { all, local };

/// Whether the caller wants the set of the new entities.
enum class Result : bool { none, set };

/// The last step of a commit that runs no hook.
void settle(Core& core) {
    const bool is_settled = core.references.settle_written();
    core.provisional_map.end_overlong_turn();
    if (!is_settled) {
        refuse_expired_members();
    }
}

class Commit {
public:
    /// `due` buffers have been cut.
    Commit(Core& core, std::size_t due, Buffers which) : core_(&core), transaction_(core) {
        buffers_.reserve(due);
        core.queue->list_due(buffers_);
        if (which == Buffers::local) {
            std::erase_if(buffers_, [](const CommandBuffer* buffer) { return !buffer->is_local; });
        }
        if (std::ranges::any_of(buffers_, [](const auto* b) { return b->batch.has_value(); })) {
            std::ranges::stable_sort(buffers_, {}, &CommandBuffer::batch);
        }
    }

    IdSet run(Result result) {
        plan_entities();
        plan_commands();
        transaction_.prepare();
        IdSet born = result == Result::set ? transaction_.new_entities() : IdSet{};
        ProvisionalMap& provisional_map = core_->provisional_map;
        provisional_map.reserve(ranges_.size(), transaction_.new_handles());

        transaction_.apply([&] {
            provisional_map.record(ranges_, transaction_.new_handles(), core_->is_in_local_frame(),
                                   core_->parallel_copy());
        });
        for (CommandBuffer* buffer : buffers_) {
            if (buffer->commands == nullptr) {
                buffer->taken = buffer->cut;
            }
            buffer->drop_rows(buffer->cut);
        }
        core_->queue->free_spent();
        bool is_settled = core_->references.settle_written();
        const bool may_run_hooks = transaction_.is_watched();
        transaction_.finish();
        if (may_run_hooks) {            // A hook may store a handle that is about to expire.
            core_->queue->free_spent(); // It shows what the hooks have staged.
            is_settled &= core_->references.settle_written();
        }
        provisional_map.end_overlong_turn();
        if (!is_settled) {
            refuse_expired_members();
        }
        return born;
    }

private:
    void group_by_components(std::span<StagedRows> inserts) {
        std::pmr::unordered_map<ComponentMask, std::uint32_t, ComponentMask::Hash> firsts(
            &transaction_.arena());
        for (StagedRows& insert : inserts) {
            const ComponentMask mask = buffers_[insert.buffer]->mask - core_->registry->local();
            insert.group = firsts.try_emplace(mask, insert.buffer).first->second;
        }
    }

    void plan_entities() {
        std::pmr::vector<StagedRows> inserts(&transaction_.arena());
        inserts.reserve(buffers_.size());
        const Ticket latest = core_->queue->latest_ticket();
        for (std::uint32_t i = 0; i < buffers_.size(); ++i) {
            if (buffers_[i]->commands != nullptr) {
                ++command_buffers_;
                continue;
            }
            const TableId table = transaction_.table_for(buffers_[i]->mask).id();
            buffers_[i]->for_each_due_run(latest, [&](const StagedRun& run) {
                inserts.push_back({table, 0, run.order, i, run.first, run.count});
            });
        }
        const bool has_toggled = core_->registry->has_toggled();
        if (has_toggled) {
            group_by_components(inserts);
        }
        std::ranges::sort(inserts);
        ranges_.reserve(inserts.size());
        for (const auto [table, group, order, number, row, count] : inserts) {
            const CommandBuffer& buffer = *buffers_[number];
            const Row first = transaction_.create(core_->storage().tables[table], count,
                                                  {buffer.columns, Row{row}});
            ranges_.push_back({buffer.first_serial + row, count, created_, {table, first}});
            created_ += count;
        }
        // Only now, so that each table grows once, however many buffers there are.
        for (std::size_t i = 0; has_toggled && i < inserts.size(); ++i) {
            const CommandBuffer& buffer = *buffers_[inserts[i].buffer];
            transaction_.add_toggled(core_->storage().tables[inserts[i].table],
                                     ranges_[i].first.row, ranges_[i].count, buffer.mask,
                                     {buffer.columns, Row{inserts[i].first}});
        }
        std::ranges::sort(ranges_, {}, &SerialRange::serial);
    }

    void plan_commands() {
        if (command_buffers_ > 0) {
            std::pmr::vector<CommandBuffer*> of_commands(&transaction_.arena());
            of_commands.reserve(command_buffers_);
            std::ranges::copy_if(buffers_, std::back_inserter(of_commands),
                                 [](const CommandBuffer* b) { return b->commands != nullptr; });
            fold_commands(*core_, transaction_, of_commands, ranges_);
        }
    }

    Core* core_;
    Transaction transaction_;
    std::pmr::vector<CommandBuffer*> buffers_{&transaction_.arena()};
    std::pmr::vector<SerialRange> ranges_{&transaction_.arena()};
    std::size_t created_ = 0;
    std::size_t command_buffers_ = 0;
};

IdSet commit(Core& core, Result result, Buffers which = Buffers::all) {
    if (const std::size_t due = core.queue->cut(); due > 0) {
        return Commit(core, due, which).run(result);
    }
    core.queue->free_spent();
    settle(core);
    return result == Result::set ? core.no_entities : IdSet{};
}

WEFT_NOINLINE IdSet commit_by_transaction(Core& core, ThreadState& thread, Result result) {
    thread.release_staged(core);
    // What hooks stage here is not held back by a frame, since the commit cannot be undone.
    if (core.frame == nullptr) {
        const ScopedValue for_good(thread.diverted_commands, nullptr);
        return commit(core, result);
    }
    thread.own_commands.close_all();
    const StagingScope for_good(thread, {.frame_of = core.queue.get()});
    return commit(core, result);
}

IdSet commit_in(Core& core, ThreadState& thread, Result result) {
    // The order of toggled groups follows that of their buffers, so no buffer may stay open there.
    if (thread.diverted_commands != nullptr || core.registry->has_toggled()) {
        thread.release_staged(core);
    }
    if (ShortCommit commit(core); core.fast_paths.takes_shortcuts &&
                                  commit.cut(thread.own_commands.latest_writer(*core.queue))) {
        IdSet born = result == Result::set ? commit.new_entities() : IdSet{};
        commit.apply();
        if (!commit.keeps_serials_rising()) {
            thread.own_commands.seal(*core.queue);
        }
        core.queue->free_spent();
        settle(core);
        return born;
    }
    return commit_by_transaction(core, thread, result);
}

} // namespace

void commit_staged(Core& core) {
    const StructuralCall call(core, "insert_all");
    commit_in(core, call.thread(), Result::none);
}

void commit_local(Core& core, PassCommands& held) {
    const StructuralCall call(core, "insert_all");
    held.mark_local(*core.queue);
    call.thread().release_staged(core);
    commit(core, Result::none, Buffers::local); // What hooks stage goes to `held`.
}

void commit_until_settled(Core& core, FunctionRef<std::string()> what, PassCommands* local) {
    constexpr int most_commits = 10'000;
    ThreadCommands& own = core.threads.current().own_commands;
    for (int commits = 0; commits < most_commits; ++commits) {
        if (local != nullptr) {
            commit_local(core, *local);
            if (local->empty()) {
                return;
            }
            continue;
        }
        if (core.frame == nullptr) {
            own.close(*core.queue);
        }
        commit_staged(core);
        if (core.frame != nullptr ? !core.queue->has_any_left_by_frames()
                                  : !own.has_writer_for(*core.queue)) {
            return;
        }
    }
    throw Error("weft: " + what() +
                " cannot end, since its hooks keep staging more work; it has made " +
                std::to_string(most_commits) + " commits");
}

} // namespace weft::detail

namespace weft {

IdSet World::insert_all() {
    const detail::StructuralCall call(core(), "insert_all");
    IdSet born = detail::commit_in(*core_, call.thread(), detail::Result::set);
    if (core_->frame == nullptr) {
        core_->provisional_map.end_turn();
    }
    return born;
}

} // namespace weft

// `insert_all`: turns what is staged into one transaction.

#include "world/command_fold.hpp"
#include "world/guards.hpp"

#include <algorithm>
#include <unordered_map>

namespace weft::detail {

namespace {

class Commit {
public:
    /// `due` buffers have been cut.
    Commit(Core& core, std::size_t due) : core_(&core), transaction_(core) {
        buffers_.reserve(due);
        core.queue->list_due(buffers_);
        if (std::ranges::any_of(buffers_, [](const auto* b) { return b->batch.has_value(); })) {
            std::ranges::stable_sort(buffers_, {}, &CommandBuffer::batch);
        }
    }

    IdSet run() {
        plan_entities();
        plan_commands();
        transaction_.prepare();
        IdSet born = transaction_.new_entities();
        ProvisionalMap& provisional_map = core_->provisional_map;
        const std::size_t markable = core_->references.empty() ? 0 : created_;
        provisional_map.reserve(ranges_.size(), transaction_.new_handles(), markable);

        transaction_.apply([&] {
            provisional_map.record(ranges_, transaction_.new_handles(), markable,
                                   core_->parallel_copy());
        });
        for (CommandBuffer* buffer : buffers_) {
            if (buffer->commands == nullptr) {
                buffer->taken = buffer->cut;
            }
            buffer->drop_rows(buffer->cut);
        }
        core_->queue->free_spent();
        core_->references.settle_written(*core_);
        transaction_.finish();
        return born;
    }

private:
    struct Insert {
        TableId table;
        std::uint32_t group; ///< The first buffer with the same components, local ones apart.
        std::uint32_t buffer;

        friend auto operator<=>(const Insert&, const Insert&) = default;
    };

    void group_by_components(std::span<Insert> inserts) {
        std::pmr::unordered_map<ComponentMask, std::uint32_t, ComponentMask::Hash> firsts(
            &transaction_.arena());
        for (Insert& insert : inserts) {
            const ComponentMask mask = buffers_[insert.buffer]->mask - core_->registry->local();
            insert.group = firsts.try_emplace(mask, insert.buffer).first->second;
        }
    }

    /// Handles go out table by table. Within each, those with the same toggled components go
    /// together, in order of staging, and these groups in the order of their first entities. Unlike
    /// the order of the buffers, that does not depend on where a pass was split.
    void plan_entities() {
        std::pmr::vector<Insert> inserts(&transaction_.arena());
        inserts.reserve(buffers_.size());
        for (std::uint32_t i = 0; i < buffers_.size(); ++i) {
            if (buffers_[i]->commands == nullptr) {
                inserts.push_back({transaction_.table_for(buffers_[i]->mask).id(), 0, i});
            }
        }
        const bool has_toggled = core_->registry->has_toggled();
        if (has_toggled) {
            group_by_components(inserts);
        }
        std::ranges::sort(inserts);
        ranges_.reserve(inserts.size());
        for (const auto [table, group, number] : inserts) {
            const CommandBuffer& buffer = *buffers_[number];
            const std::size_t count = buffer.cut - buffer.taken;
            const Row first = transaction_.create(core_->storage().tables[table], count,
                                                  {buffer.columns, Row{buffer.taken}});
            ranges_.push_back(
                {buffer.first_serial + buffer.taken, count, created_, {table, first}});
            created_ += count;
        }
        // Only now, so that each table grows once, however many buffers there are.
        for (std::size_t i = 0; has_toggled && i < inserts.size(); ++i) {
            const CommandBuffer& buffer = *buffers_[inserts[i].buffer];
            transaction_.add_toggled(core_->storage().tables[inserts[i].table],
                                     ranges_[i].first.row, ranges_[i].count, buffer.mask,
                                     {buffer.columns, Row{buffer.taken}});
        }
        std::ranges::sort(ranges_, {}, &ProvisionalMap::SerialRange::serial);
    }

    void plan_commands() {
        if (ranges_.size() < buffers_.size()) {
            std::pmr::vector<CommandBuffer*> of_commands(&transaction_.arena());
            of_commands.reserve(buffers_.size() - ranges_.size());
            std::ranges::copy_if(buffers_, std::back_inserter(of_commands),
                                 [](const CommandBuffer* b) { return b->commands != nullptr; });
            fold_commands(*core_, transaction_, of_commands, ranges_);
        }
    }

    Core* core_;
    Transaction transaction_;
    std::pmr::vector<CommandBuffer*> buffers_{&transaction_.arena()};
    std::pmr::vector<ProvisionalMap::SerialRange> ranges_{&transaction_.arena()};
    std::size_t created_ = 0;
};

IdSet commit(Core& core) {
    if (const std::size_t due = core.queue->cut(); due > 0) {
        return Commit(core, due).run();
    }
    core.queue->free_spent();
    core.references.settle_written(core);
    return core.no_entities;
}

} // namespace

} // namespace weft::detail

namespace weft {

IdSet World::insert_all() {
    using namespace detail;
    const StructuralCall call(core(), "insert_all");
    ThreadState& thread = call.thread();
    thread.release_staged(*core_);

    // What hooks stage here is not held back by a frame, since the commit cannot be undone.
    if (core_->frame == nullptr) {
        const ScopedValue for_good(thread.diverted_commands, nullptr);
        return commit(*core_);
    }
    thread.own_commands.close_all();
    const StagingScope for_good(thread, {.frame_of = core_->queue.get()});
    return commit(*core_);
}

} // namespace weft

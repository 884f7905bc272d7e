#include "world/structure/transfers.hpp"

#include "world/core.hpp"
#include "world/structure/eviction.hpp"

namespace weft::detail {

std::span<const RowMove> Transfers::Job::moves(RowMoves& buffer) const {
    RowIndices picks;
    std::size_t count = 0;
    for (const std::size_t offset : block->list(picks)) {
        buffer[count] = {.to = first + count, .from = block->first.row + offset};
        ++count;
    }
    return {buffer.data(), count};
}

Row Transfers::add(Table& to, const Table& from, std::span<const RowBlock> blocks, Growth& growth) {
    const Row first = growth.append(to, 0);
    for (const RowBlock& block : blocks) {
        jobs_.push_back({&to, &from, &block, growth.append(to, block.count)});
        bytes_ += bytes_touched(from, block);
    }
    return first;
}

void Transfers::apply(Core& core) const noexcept {
    core.workers.parallel_for_nothrow(jobs_.size(), bytes_, [&](std::size_t i) {
        RowMoves moves;
        move_trivial(*jobs_[i].to, *jobs_[i].from, core.storage.entities, jobs_[i].moves(moves));
    });
    for (const Job& job : jobs_) {
        if (has_rest(*job.from)) {
            RowMoves moves;
            move_rest(*job.to, *job.from, job.moves(moves));
        }
        job.to->set_size(job.to->size() + job.block->count);
    }
}

} // namespace weft::detail

#include "links/link_runner.hpp"

#include "exec/counting_sort.hpp"

#include <algorithm>
#include <bit>

namespace weft::detail {

LinkRunner::LinkRunner(const LinkTable& table, const Border& border, MemoryPool& pool)
    : table_(&table), border_(&border),
      needs_border_(border.has_ghosts() || (table.options().symmetric && border.ids() != nullptr)),
      starts_(pool) {
    table.graph().from.for_each_list([&](Slot slot, const LinkEnds& ends) {
        if (starts_.empty() || index(slot) >= index(starts_.back().slot) + LinkLists::page_slots) {
            starts_.push_back({size_, slot});
        }
        size_ += ends.end - ends.begin;
    });
}

template <class Visit>
void LinkRunner::for_each_link(Range range, Visit visit) const {
    const LinkGraph& graph = table_->graph();
    const LinkLists lists = table_->directory().from;
    auto start = std::ranges::upper_bound(starts_, range.begin, {}, &Start::number) - 1;
    for (std::size_t number = start->number; number < range.end; ++start) {
        const std::size_t last_slot = index(start->slot) + LinkLists::page_slots;
        for (std::size_t slot = index(start->slot); slot < last_slot && number < range.end;
             ++slot) {
            const auto source = static_cast<Slot>(slot);
            const LinkEnds ends = lists.ends_of(source);
            const std::size_t next = number + ends.end - ends.begin;
            const auto place_of = [&](std::size_t n) {
                return ends.begin + std::clamp(n, number, next) - number;
            };
            lists.for_each({place_of(range.begin), place_of(range.end)}, [&](Slot target,
                                                                             std::size_t place) {
                if (visits({source, target})) {
                    visit(LinkVisit{source, target, table_->value_of(graph.from.payload(place))});
                }
            });
            number = next;
        }
    }
}

void LinkRunner::run(const BoundClosure& bound, Range range,
                     FunctionRef<void(LinkPair)> chosen) const {
    constexpr std::size_t batch_size = 256;
    std::array<LinkVisit, batch_size> links;
    std::array<std::uint8_t, batch_size> flags;
    const LinkBatch batch{table_->directory().entities->entries.data(), links.data(),
                          border_->ids()};
    KernelCall call(bound);
    call.set_column(0, bytes_of(batch));

    std::size_t count = 0;
    const auto flush = [&] {
        call.run({.count = count, .flags = flags.data()});
        for (std::size_t i = 0; bound.kernel().captures > 0 && i < count; ++i) {
            if (flags[i] != 0) {
                chosen({links[i].source, links[i].target});
            }
        }
        count = 0;
    };
    for_each_link(range, [&](LinkVisit link) {
        links[count++] = link;
        if (count == batch_size) {
            flush();
        }
    });
    flush();
}

LinkMirror::LinkMirror(const LinkRunner& links, const Workers& workers, MemoryPool& pool)
    : links_(&links), workers_(&workers),
      record_size_(sizeof(LinkPair) + links.table().type().size),
      records_(links.table().size() * record_size_, pool), parts_(workers.jobs_for(links.size())),
      counters_(parts_ << bucket_bits, pool) {}

/// It finds many places before it writes to any, so that no search waits for a store's address.
void LinkMirror::copy_out(Range records) const noexcept {
    const Adjacency& at_targets = links_->table().graph().at_targets();
    const LinkLists lists = at_targets.lists();
    std::array<std::byte*, 128> places;
    for (std::size_t first = records.begin; first < records.end; first += places.size()) {
        const std::size_t count = std::min(places.size(), records.end - first);
        const std::byte* const batch = &records_[first * record_size_];
        for (std::size_t i = 0; i < count; ++i) {
            LinkPair link{};
            std::memcpy(&link, batch + i * record_size_, sizeof link);
            places[i] = at_targets.payload(lists.find(link.target, link.source));
            prefetch(places[i]);
        }
        for (std::size_t i = 0; i < count; ++i) {
            copy_small(places[i], batch + i * record_size_ + sizeof(LinkPair),
                       record_size_ - sizeof(LinkPair));
        }
    }
}

LinkMirror::~LinkMirror() {
    const std::size_t slots = links_->table().directory().entities->entries.size();
    const int shift = std::max(static_cast<int>(std::bit_width(slots)) - bucket_bits, 0);
    const CountingSort by_target(counters_, parts_);
    by_target.sort(workers_, records_.size(), [&](std::size_t part, auto take) {
        std::byte* const records = records_.data();
        const std::size_t size = record_size_;
        links_->for_each_link(part_of(links_->size(), part, parts_), [=](LinkVisit link) {
            take(index(link.target) >> shift, [=](std::size_t place) {
                const LinkPair pair{link.source, link.target};
                std::memcpy(records + place * size, &pair, sizeof pair);
                copy_small(records + place * size + sizeof pair, link.value, size - sizeof pair);
            });
        });
    });
    workers_->parallel_for_nothrow(
        by_target.ends().size(), 2 * records_.size(),
        [&](std::size_t bucket) { copy_out(by_target.range_of(bucket)); });
}

} // namespace weft::detail

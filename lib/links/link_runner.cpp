#include "links/link_runner.hpp"

#include <algorithm>
#include <bit>

namespace weft::detail {

LinkRunner::LinkRunner(const LinkTable& table, MemoryPool& pool) : table_(&table), starts_(pool) {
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
                if (graph.is_forward({source, target})) {
                    visit(LinkVisit{source, target, table_->value_of(graph.from.payload(place))});
                }
            });
            number = next;
        }
    }
}

void LinkRunner::run(const BoundKernel& kernel, Range range,
                     FunctionRef<void(LinkPair)> chosen) const {
    constexpr std::size_t batch_size = 256;
    std::array<LinkVisit, batch_size> links;
    std::array<std::uint8_t, batch_size> flags;
    const LinkBatch batch{table_->directory().entities->entries.data(), links.data()};
    BoundKernel::Columns columns;
    kernel.start_columns(columns);
    columns[0] = bytes_of(batch);

    std::size_t count = 0;
    const auto flush = [&] {
        kernel.kernel().dense(
            kernel.object(),
            {.columns = columns.data(), .first = 0, .count = count, .flags = flags.data()});
        for (std::size_t i = 0; kernel.kernel().captures > 0 && i < count; ++i) {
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
      records_(links.table().size() * record_size_, pool),
      places_(workers.jobs_for(links.size()), Places{}, pool) {}

void LinkMirror::sort_into_buckets() noexcept {
    const std::size_t slots = links_->table().directory().entities->entries.size();
    const int shift = std::max(static_cast<int>(std::bit_width(slots)) - bucket_bits, 0);
    const std::size_t parts = places_.size();
    const auto for_each_link = [&](auto visit) {
        workers_->parallel_for_nothrow(parts, records_.size(), [&](std::size_t part) {
            links_->for_each_link(
                {part * links_->size() / parts, (part + 1) * links_->size() / parts},
                [&](LinkVisit link) { visit(link, places_[part][index(link.target) >> shift]); });
        });
    };

    for_each_link([](LinkVisit /*link*/, std::uint32_t& count) { ++count; });
    std::uint32_t total = 0;
    for (std::size_t bucket = 0; bucket < Places{}.size(); ++bucket) {
        for (Places& places : places_) {
            const std::uint32_t count = places[bucket];
            places[bucket] = total;
            total += count;
        }
    }
    for_each_link(
        [records = records_.data(), size = record_size_](LinkVisit link, std::uint32_t& place) {
            std::byte* const record = records + place++ * size;
            const LinkPair pair{link.source, link.target};
            std::memcpy(record, &pair, sizeof pair);
            copy_small(record + sizeof pair, link.value, size - sizeof pair);
        });
}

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
    sort_into_buckets();
    const Places& ends = places_.back();
    workers_->parallel_for_nothrow(ends.size(), 2 * records_.size(), [&](std::size_t bucket) {
        copy_out({bucket > 0 ? ends[bucket - 1] : 0, ends[bucket]});
    });
}

} // namespace weft::detail

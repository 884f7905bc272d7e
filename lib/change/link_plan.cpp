#include "change/link_plan.hpp"

namespace weft::detail {

LinkPlan::~LinkPlan() {
    if (has_reservations_) {
        std::ranges::for_each(tables_, &LinkTable::cancel);
    }
}

void LinkPlan::merge(const LinkTable& links, const HandleRange& new_handles, std::size_t count) {
    if (links.size() == 0) {
        return;
    }
    while (new_slots_.size() < count) {
        new_slots_.push_back(slot_of(new_handles[new_slots_.size()]));
    }
    merges_.push_back({&links, Buffer<LinkValueId>(links.graph().pool_places)});
}

void LinkPlan::arrange(const Component& relation, Slot slot, LinkSide side,
                       std::span<const Slot> others) {
    ordered_.insert(ordered_.end(), others.begin(), others.end());
    orders_.push_back({relation.id, slot, side, others.size()});
    const std::size_t payload =
        tables_[index(relation.id)].graph().shares_values ? sizeof(LinkValueId) : relation.size;
    payloads_.resize(std::max(payloads_.size(), others.size() * payload));
}

void LinkPlan::apply_orders() noexcept {
    for (std::span<const Slot> rest = ordered_;
         const auto [relation, slot, side, length] : orders_) {
        tables_[index(relation)].arrange(slot, side, rest.first(length), payloads_.data());
        rest = rest.subspan(length);
    }
}

void LinkPlan::prepare() {
    has_reservations_ = true;
    for (std::size_t i = 0; i < edits_.size(); ++i) {
        const Edit& later = ahead(i, Adjacency::header_distance);
        table_of(later).prefetch_headers(later.link);
        if (edits_[i].adds) {
            table_of(edits_[i]).reserve(edits_[i].link);
        }
    }
    for (const Merge& merge : merges_) {
        tables_[index(merge.links->type().id)].reserve_like(*merge.links, new_slots());
    }
    std::ranges::for_each(tables_, &LinkTable::make_room);
}

void LinkPlan::apply() noexcept {
    has_reservations_ = false;
    for (std::size_t i = 0; i < edits_.size(); ++i) {
        const Edit& later = ahead(i, Adjacency::header_distance);
        table_of(later).prefetch_headers(later.link);
        const Edit& soon = ahead(i, Adjacency::ends_distance);
        table_of(soon).prefetch_ends(soon.link);

        LinkTable& table = table_of(edits_[i]);
        if (edits_[i].adds) {
            table.link(edits_[i].link, edits_[i].value);
        } else {
            table.unlink(edits_[i].link);
        }
    }
    for (Merge& merge : merges_) {
        tables_[index(merge.links->type().id)].link_like(*merge.links, new_slots(), merge.scratch);
    }
}

} // namespace weft::detail

#include "mpi/departure.hpp"

#include "io/outside.hpp"

#include <unordered_map>

namespace weft::detail {

Departure::Departure(const Core& core, Rank home, std::span<const RowSet> emigrants,
                     Outside outside)
    : core_(&core), border_(&core.storage().links.border()), home_(home), emigrants_(emigrants),
      outside_(outside) {
    const Storage& storage = core.storage();
    if (core.references.empty() && storage.links.empty()) {
        return;
    }
    ranks_after_.assign(storage.directory.entries.size(), home);
    for (std::size_t rank = 0; rank < emigrants.size(); ++rank) {
        storage.for_each_entity(emigrants[rank].blocks(), [&](Entity entity) {
            ranks_after_[index(slot_of(entity))] = static_cast<Rank>(rank);
        });
    }
    for_each_ghost(core, [&](Entity entity, const Ghost& ghost, mpi::GlobalId /*id*/) {
        ranks_after_[index(slot_of(entity))] = static_cast<Rank>(ghost.owner);
    });
}

bool Departure::moves(Slot slot) const {
    const Ghost* const ghost = border_->ghost_at(slot);
    return rank_after(slot) != (ghost != nullptr ? static_cast<Rank>(ghost->owner) : home_);
}

void Departure::require_no_parted_handle() const {
    if (outside_ == Outside::cut || core_->references.empty() ||
        std::ranges::all_of(emigrants_, &RowSet::empty)) {
        return;
    }
    const std::string tie = find_parted_handle(*core_, [&](Entity holder, Entity held) {
        return (holder ? rank_after(slot_of(holder)) : home_) != rank_after(slot_of(held));
    });
    if (!tie.empty()) {
        throw Error("weft: migrate cannot keep a handle between ranks: " + tie +
                    ", and the two would part; send both to one rank, use a relation or the "
                    "GlobalId, or give Outside::cut");
    }
}

Messages Departure::write_notices() const {
    Messages notices(emigrants_.size());
    const std::vector<RowSet> linked = linked_with_each_rank(*core_, notices.size());
    for (std::size_t rank = 0; rank < notices.size(); ++rank) {
        core_->storage().for_each_entity(linked[rank].blocks(), [&](Entity entity) {
            if (const NamedEnd end = name_after(slot_of(entity)); end.rank != home_) {
                Wire<Notice>::put({end.id, static_cast<std::int64_t>(end.rank)}, notices[rank]);
            }
        });
    }
    return notices;
}

void Departure::read_notices(const Messages& notices) {
    std::unordered_map<std::uint64_t, Rank> moved;
    for (std::span<const std::byte> rest : notices) {
        while (!rest.empty()) {
            const Notice notice = Wire<Notice>::take(rest);
            moved[notice.id.value] = static_cast<Rank>(notice.rank);
        }
    }
    if (moved.empty()) {
        return;
    }
    for_each_ghost(*core_, [&](Entity entity, const Ghost& /*ghost*/, mpi::GlobalId id) {
        if (const auto found = moved.find(id.value); found != moved.end()) {
            ranks_after_[index(slot_of(entity))] = found->second;
        }
    });
}

/// The entities of this rank that have a link which is made afresh, in the order of their slots.
std::vector<Slot> Departure::find_relinked(const LinkTable& table) const {
    std::vector<Slot> slots;
    for_each_ghost(*core_, [&](Entity ghost, const Ghost& /*ghost*/, mpi::GlobalId /*id*/) {
        for_each_link_at(table, slot_of(ghost),
                         [&](Slot own, bool, std::byte*) { slots.push_back(own); });
    });
    for (const RowSet& rows : emigrants_) {
        core_->storage().for_each_entity(rows.blocks(), [&](Entity entity) {
            const Slot own = slot_of(entity);
            for_each_link_at(table, own, [&](Slot other, bool, std::byte*) {
                if (rank_after(own) != rank_after(other) && !border_->is_ghost(other)) {
                    slots.insert(slots.end(), {own, other});
                }
            });
        });
    }
    std::ranges::sort(slots);
    slots.erase(std::ranges::unique(slots).begin(), slots.end());
    return slots;
}

void Departure::write_lists(const LinkTable& table, Slot own, Outbox& outbox) const {
    const NamedEnd end = name_after(own);
    std::optional<bool> side;
    for_each_link_at(table, own, [&](Slot other, bool is_outgoing, std::byte* value) {
        if (is_cut(own, other)) {
            return;
        }
        NewsOut& news = outbox.to(end.rank, table.type());
        const NamedEnd far_end = name_after(other);
        if (std::exchange(side, is_outgoing) != is_outgoing) {
            news.orders.push_back({end.id, 0, is_outgoing});
        }
        ++news.orders.back().length;
        news.listed.push_back(far_end.id);
        if (is_made_afresh(own, other)) {
            Outbox::add(news.made, table.type(),
                        is_outgoing ? NamedLink(end, far_end) : NamedLink(far_end, end), value);
        }
    });
}

Messages Departure::write_links(const char* call) const {
    Outbox outbox(*core_, emigrants_.size());
    for (const LinkTable& table : core_->storage().links.relations()) {
        if (table.size() > 0) {
            for (const Slot own : find_relinked(table)) {
                write_lists(table, own, outbox);
            }
        }
    }
    return std::move(outbox).encode(call);
}

} // namespace weft::detail

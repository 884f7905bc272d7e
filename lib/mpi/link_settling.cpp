// Settling goes in rounds. In each, a rank compares its links with the agreed crossings, sends the
// differences to the ranks at their far ends, and makes the edits that come. An edit may have
// consequences: its end has died meanwhile, or it cascades. The next round finds those as it would
// any other difference.
//
// If two ranks edit one link, a removal wins, and else the value of the rank that visits the link
// in `each`.

#include "mpi/link_settling.hpp"

#include "io/encoding.hpp"
#include "links/cascade.hpp"
#include "mpi/link_delivery.hpp"

namespace weft::detail {

namespace {

struct Surveyed : Crossing {
    std::size_t number; ///< In the Survey.
    std::byte* value;
};

/// One relation's links to ghosts as they are now, ghost by ghost, and each one's oldest first.
struct Survey {
    Survey(const Core& core, const LinkTable& table) {
        const Border& border = core.storage().links.border();
        for_each_ghost(core, [&](Entity entity, const Ghost& ghost, mpi::GlobalId id) {
            const auto add = [&](Slot own, bool is_from_ghost, std::byte* value) {
                const std::uint64_t* const own_id = border.id_of(own);
                has_nameless_end |= own_id == nullptr;
                const Crossing crossing{id,
                                        {own_id != nullptr ? *own_id : 0},
                                        hash_of_value(table.type(), value),
                                        static_cast<Rank>(ghost.owner),
                                        !is_from_ghost || table.options().symmetric};
                crossings.push_back({crossing, crossings.size(), value});
            };
            for_each_link_at(table, slot_of(entity), add);
        });
    }

    std::vector<Surveyed> crossings;
    bool has_nameless_end = false;
};

class Round {
public:
    Round(const Communicator& comm, Core& core)
        : core_(&core), home_(static_cast<Rank>(comm.rank())), ranks_(comm.size()),
          outbox_(core, comm.size()), relations_(core.registry->relations().size()) {}

    /// Returns false if it must start afresh, once each entity has its GlobalId.
    [[nodiscard]] bool find_news();
    [[nodiscard]] bool has_news() const { return !outbox_.empty(); }
    [[nodiscard]] Messages write(const char* call) { return std::move(outbox_).encode(call); }

    /// Collective. Unless a hook throws, it succeeds on all ranks or changes nothing.
    void take(Communicator& comm, const Messages& mail);

private:
    struct OfRelation {
        std::optional<Crossings> surveyed; ///< Nothing if the agreed ones still hold.
        Crossings written;                 ///< Those whose values this rank has sent.
    };

    [[nodiscard]] const Crossings& agreed(const Component& relation) const {
        return agreed_crossings(*core_, relation);
    }
    void compare(const Component& relation, const Survey& survey);
    void announce_removal(const Component& relation, const Crossing& crossing);
    void take(const Component& relation, const NewsIn& news);
    [[nodiscard]] bool own_value_wins(const Component& relation, NamedLink link) const;
    [[nodiscard]] LinkDelivery& delivery() {
        return delivery_ ? *delivery_ : delivery_.emplace(*core_, home_);
    }

    Core* core_;
    Rank home_;
    std::size_t ranks_;
    Outbox outbox_;
    std::vector<OfRelation> relations_; ///< By id.
    std::optional<LinkDelivery> delivery_;
    std::vector<Entity> orphans_; ///< Whose targets have been removed on other ranks.
    bool is_exact_ = true;
};

bool Round::find_news() {
    for (const LinkTable& table : core_->storage().links.relations()) {
        if (!table.is_edited || (table.size() == 0 && agreed(table.type()).empty())) {
            continue;
        }
        const Survey survey(*core_, table);
        if (survey.has_nameless_end) {
            return false;
        }
        compare(table.type(), survey);
    }
    return true;
}

void Round::compare(const Component& relation, const Survey& survey) {
    OfRelation& own = relations_[index(relation.id)];
    const Crossings& old = agreed(relation);
    Crossings& now = own.surveyed.emplace();
    now.reserve(survey.crossings.size());
    std::vector<std::pair<std::size_t, bool>> written; // Its number, and whether it is new.
    auto next_old = old.begin();
    for (const Surveyed& crossing : sorted_crossings<Surveyed>(survey.crossings)) {
        now.push_back(crossing);
        for (; next_old != old.end() && comes_before(*next_old, crossing); ++next_old) {
            announce_removal(relation, *next_old);
        }
        const bool is_new = next_old == old.end() || comes_before(crossing, *next_old);
        if (is_new || next_old++->value_hash != crossing.value_hash) {
            written.emplace_back(crossing.number, is_new);
            own.written.push_back(crossing);
        }
    }
    std::for_each(next_old, old.end(), [&](auto& gone) { announce_removal(relation, gone); });

    std::ranges::sort(written); // So that each far end gets its new links in their order.
    for (const auto& [number, is_new] : written) {
        const Surveyed& crossing = survey.crossings[number];
        if (static_cast<std::size_t>(crossing.far_rank) >= ranks_ || crossing.far_rank == home_) {
            throw Error("weft: a link of " + relation.name + " leads to a ghost of rank " +
                        std::to_string(static_cast<int>(crossing.far_rank)) +
                        ", which is no other rank of this Ranks");
        }
        NewsOut& news = outbox_.to(crossing.far_rank, relation);
        Outbox::add(is_new ? news.made : news.changed, relation, link_of(crossing, home_),
                    crossing.value);
    }
}

void Round::announce_removal(const Component& relation, const Crossing& crossing) {
    require_invariant(static_cast<std::size_t>(crossing.far_rank) < ranks_,
                      "a world with links between ranks stays with its Ranks");
    const bool cascades = relation.options.remove_with_target && crossing.is_outgoing == 0 &&
                          !delivery().find(crossing.own_id);
    NewsOut& news = outbox_.to(crossing.far_rank, relation);
    (cascades ? news.orphaned : news.removed).push_back(link_of(crossing, home_));
}

bool Round::own_value_wins(const Component& relation, NamedLink link) const {
    const Crossing crossing = crossing_of(relation, link, home_);
    return crossing.own_id < crossing.far_id &&
           std::ranges::binary_search(relations_[index(relation.id)].written, crossing,
                                      comes_before);
}

void Round::take(const Component& relation, const NewsIn& news) {
    for (const NamedLink link : news.orphaned) {
        if (delivery().find(relation, link)) {
            orphans_.push_back(delivery().find(link.source_id));
        }
        delivery().unlink(relation, link);
    }
    for (const NamedLink link : news.removed) {
        delivery().unlink(relation, link);
    }
    for (const NewsIn::ValuedLinks* list : {&news.changed, &news.made}) {
        for (std::size_t i = 0; i < list->links.size(); ++i) {
            const NamedLink link = list->links[i];
            const bool is_gone = list == &news.changed && !delivery().find(relation, link);
            if (!is_gone && !own_value_wins(relation, link)) {
                is_exact_ &=
                    delivery().link(relation, link, list->values ? list->values->at(i) : nullptr);
            }
        }
    }
}

void Round::take(Communicator& comm, const Messages& mail) {
    constexpr const char* ready = "holding its new links";
    if (!has_news() && std::ranges::all_of(mail, &Bytes::empty)) {
        return comm.sync(ready);
    }
    const std::span<const Component> relations = core_->registry->relations().all();
    for (const Bytes& message : mail) {
        for (std::size_t id = 0; const NewsIn& news : delivery().open(message)) {
            take(relations[id++], news);
        }
    }
    for (const Component& relation : relations) {
        std::optional<Crossings>& surveyed = relations_[index(relation.id)].surveyed;
        delivery().start_from(relation,
                              surveyed ? std::move(*surveyed) : Crossings(agreed(relation)));
    }

    const Storage& storage = core_->storage();
    const RowSet orphans = storage.rows_of(orphans_);
    const IdSet victims = SetState::make(
        *core_, orphans | find_victims(storage, orphans, Cascade::Along::relations, *core_->pool));
    Transaction transaction(*core_);
    transaction.destroy(*SetState::of(victims));
    delivery().describe(transaction);
    transaction.prepare();
    comm.sync(ready);
    transaction.apply();
    delivery().finish(is_exact_ && orphans.empty());
    transaction.finish();
}

} // namespace

bool settle_links(Communicator& comm, const CollectiveLock& lock, const std::string& purpose) {
    Core& core = Core::of(lock.world());
    for (bool needs_ids = false;;) {
        if (std::exchange(needs_ids, false)) {
            assign_global_ids(comm.rank(), lock.world());
        }
        const StructuralCall call(core, lock.call());
        Round round(comm, core);
        if (!round.find_news()) {
            needs_ids = true;
            continue;
        }
        const auto [has_news, has_crossings] =
            comm.vote(purpose, {round.has_news(), !agreed_crossings(core).by_relation.empty()});
        if (!has_news) {
            for (const LinkTable& table : core.storage().links.relations()) {
                table.is_edited = false;
            }
            return has_crossings;
        }
        round.take(comm, post(comm, [&] { return round.write(lock.call()); }));
    }
}

void settle_links(mpi::Ranks& ranks, Core& core, Settling what) {
    const auto cascades = [](const Component& type) { return type.options.remove_with_target; };
    if (core.registry->hidden() &&
        (what == Settling::links ||
         std::ranges::any_of(core.registry->relations().all(), cascades))) {
        Communicator& comm = Communicator::of(ranks);
        const CollectiveLock lock(comm, core, "count or reduce");
        settle_links(comm, lock, lock.purpose());
    }
}

} // namespace weft::detail

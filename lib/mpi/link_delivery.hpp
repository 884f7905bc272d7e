#pragma once

#include "change/transaction.hpp"
#include "mpi/crossings.hpp"
#include "mpi/id_map.hpp"

#include <deque>

namespace weft::detail {

/// Turns the links that ranks name into edits of this world, within one structural call. It adds a
/// bare ghost for each far end that has none, and keeps the agreed crossings in step.
class LinkDelivery : NonCopyable {
public:
    /// The `leaving` rows, which the caller destroys, have no names any more. Throws Error if two
    /// of the others have one GlobalId.
    LinkDelivery(Core& core, Rank home, const RowSet& leaving = {});

    /// Decodes a message, and keeps its values for as long as the edits need them.
    std::span<const NewsIn> open(std::span<const std::byte> message) {
        return news_.emplace_back(decode_news(*core_, message));
    }

    /// The entity or ghost with that id, or null.
    [[nodiscard]] Entity find(mpi::GlobalId id) const {
        const Entity own = own_ends_[id];
        return own ? own : far_ends_[id];
    }
    /// Nothing unless the world has this link now.
    [[nodiscard]] std::optional<LinkPair> find(const Component& relation, NamedLink link) const;

    /// Makes the link, or replaces its value. Returns false if an end that should be on this rank
    /// is not. The crossing then counts as agreed all the same, so that it shows as removed.
    bool link(const Component& relation, NamedLink link, std::byte* value);
    void unlink(const Component& relation, NamedLink link);

    /// All the links that some news has made, and the orders of its lists. Throws Error if an end
    /// is not on its rank.
    void link_all(std::span<const NewsIn> news, const char* call);

    /// The crossings of a relation, as they stand before these edits. It has none unless it is
    /// told.
    void start_from(const Component& relation, Crossings crossings) {
        relations_[index(relation.id)].crossings = std::move(crossings);
    }

    /// After all edits, and after any `destroy` of the transaction.
    void describe(Transaction& transaction);

    /// Right after the transaction's `apply`. Unless `is_exact`, that has also made edits which the
    /// other ranks do not know of.
    void finish(bool is_exact) noexcept;

private:
    /// Its ends are handles, or the provisional numbers of new ghosts.
    struct Edit {
        Entity source, target;
        std::byte* value;
        bool adds;
    };
    struct OfRelation {
        std::vector<Edit> edits;
        std::vector<const NewsIn*> orders;
        Crossings crossings;
        std::vector<Crossing> removed, added;
    };

    [[nodiscard]] const IdMap& ends_of(Rank rank) const {
        return rank == home_ ? own_ends_ : far_ends_;
    }
    /// Null for an end of this rank that is not here.
    [[nodiscard]] Entity find_or_add(NamedEnd end);
    [[nodiscard]] Slot slot_for(Entity entity) const {
        return slot_of(is_provisional(entity) ? new_handles_[index(serial_of(entity))] : entity);
    }
    void describe_ghosts(Transaction& transaction);
    void describe_orders(const Component& relation, const NewsIn& news, LinkPlan& plan) const;

    Core* core_;
    Rank home_;
    IdMap own_ends_, far_ends_;
    std::deque<std::vector<NewsIn>> news_;
    std::vector<OfRelation> relations_; ///< By id.
    AgreedCrossings agreed_;

    // The new ghosts.
    std::vector<Ghost> ghosts_;
    std::vector<mpi::GlobalId> ghost_ids_;
    std::vector<Entity> new_handles_;
    std::array<Column, 2> ghost_columns_{};
};

} // namespace weft::detail

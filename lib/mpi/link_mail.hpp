#pragma once

// What ranks tell each other about links. Relations go in the order of their stored names, since
// each rank may have registered them in its own.

#include "mpi/communicator.hpp"
#include "world/core.hpp"

#include <weft/mpi/global_id.hpp>

namespace weft::detail {

enum class Rank : std::int32_t {};

/// One end of a link, as every rank knows it.
struct NamedEnd {
    mpi::GlobalId id;
    Rank rank;
};

struct NamedLink {
    NamedLink() = default;
    NamedLink(NamedEnd from, NamedEnd to)
        : source_id(from.id), target_id(to.id), source_rank(from.rank), target_rank(to.rank) {}

    [[nodiscard]] NamedEnd source() const { return {source_id, source_rank}; }
    [[nodiscard]] NamedEnd target() const { return {target_id, target_rank}; }

    mpi::GlobalId source_id, target_id;
    Rank source_rank{}, target_rank{};
};

/// The order of one entity's list.
struct ListOrder {
    mpi::GlobalId owner;
    std::uint32_t length; ///< Of its part of `listed`.
    std::uint32_t is_outgoing;
};

/// What one rank tells another of one relation. `Payload` holds the values of some links.
template <class Payload>
struct LinkNews {
    struct ValuedLinks {
        std::vector<NamedLink> links;
        Payload values; ///< None for a tag.
    };

    ValuedLinks made;
    ValuedLinks changed;
    std::vector<NamedLink> removed;
    std::vector<NamedLink> orphaned; ///< Removed along with their targets, which cascades.
    std::vector<ListOrder> orders;
    std::vector<mpi::GlobalId> listed;
};

/// It points to the values, so they must stay where they are until it has been encoded.
using NewsOut = LinkNews<std::vector<std::byte*>>;
using NewsIn = LinkNews<std::optional<Values>>;

/// The world's relations, in the order of the mail.
std::vector<const Component*> relations_by_name(const Core& core);

/// The news that this rank has for each rank, itself included.
class Outbox {
public:
    Outbox(const Core& core, std::size_t ranks)
        : core_(&core), relations_(core.registry->relations().size()), ranks_(ranks) {}

    [[nodiscard]] bool empty() const { return news_.empty(); }
    [[nodiscard]] NewsOut& to(Rank rank, const Component& relation) {
        news_.resize(ranks_ * relations_);
        return news_[static_cast<std::size_t>(rank) * relations_ + index(relation.id)];
    }

    static void add(NewsOut::ValuedLinks& list, const Component& relation, NamedLink link,
                    std::byte* value) {
        list.links.push_back(link);
        if (!relation.is_tag()) {
            list.values.push_back(value);
        }
    }

    /// A message for each rank, which is empty if there is no news. Throws Error for a value that
    /// Weft cannot store, or that holds the handle of a living entity.
    [[nodiscard]] Messages encode(const char* call) &&;

private:
    const Core* core_;
    std::size_t relations_;
    std::size_t ranks_;
    std::vector<NewsOut> news_; ///< By rank, and then by the id of the relation.
};

/// The news in one message, by the id of the relation. Empty if the message is.
std::vector<NewsIn> decode_news(const Core& core, std::span<const std::byte> message);

/// Exchanges the messages, and returns this rank's own among those that came. It must follow a
/// sync, as for `Communicator::exchange_after_sync`.
Messages post(Communicator& comm, FunctionRef<Messages()> write);

} // namespace weft::detail

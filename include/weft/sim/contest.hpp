#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/sim/indexed_channel.hpp>

#include <unordered_map>

namespace weft {

/// An entity's claim to a target. A commit replaces the provisional handles in it.
template <class Target, class Priority = double>
struct Bid {
    Target target;       ///< What is bid for.
    Entity bidder;       ///< Who gets it, if this bid wins.
    Priority priority{}; ///< The highest wins.

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (detail::archive_accepts<Archive, Target>()) {
            archive(target, bidder, priority);
        }
    }
};

namespace detail {

template <class Target, class Priority>
struct ItemParts<Bid<Target, Priority>> {
    using Payload = Target;
    static constexpr bool is_for_entity = std::is_same_v<Target, Entity>;
    static Payload& payload(Bid<Target, Priority>& bid) { return bid.target; }
    static Entity& handle(Bid<Target, Priority>& bid) { return bid.bidder; }
};

template <class Target, class Priority, class Hash>
struct BidIndex {
    void build(const Core* core, std::span<const Bid<Target, Priority>> bids) {
        later_best.clear();
        best.resize(bids.size());
        targets.build(
            core, bids.size(), [&](std::size_t i) -> const Target& { return bids[i].target; },
            [&](std::size_t to, std::size_t from) { best[to] = static_cast<std::uint32_t>(from); });
        targets.for_each(core, [&](const Target& /*target*/, auto group) {
            std::uint32_t& leader = best[group.begin];
            for (const std::uint32_t rival :
                 std::span(best).subspan(group.begin + 1, group.size - 1)) {
                leader = beats(bids[rival].priority, bids[leader].priority) ? rival : leader;
            }
        });
    }

    void add(std::span<const Bid<Target, Priority>> bids, std::size_t i) {
        const std::uint32_t* const leader = find(bids[i].target);
        if (equals_itself(bids[i].target) &&
            (leader == nullptr || beats(bids[i].priority, bids[*leader].priority))) {
            later_best[bids[i].target] = static_cast<std::uint32_t>(i);
        }
    }

    /// The number of the best bid, or null.
    [[nodiscard]] const std::uint32_t* find(const Target& target) const {
        if (const auto found = later_best.empty() ? later_best.end() : later_best.find(target);
            found != later_best.end()) {
            return &found->second;
        }
        const auto group = targets.find(target);
        return group.size > 0 ? &best[group.begin] : nullptr;
    }

    static bool beats(const Priority& rival, const Priority& leader) {
        if constexpr (std::is_floating_point_v<Priority>) {
            return leader < rival || (detail::is_nan(leader) && !detail::is_nan(rival));
        } else {
            return leader < rival;
        }
    }

    KeyIndex<Target, Hash> targets;
    std::vector<std::uint32_t> best; ///< At the start of each group, the number of its best bid.
    std::unordered_map<Target, std::uint32_t, Hash> later_best; ///< Those from `add`.
};

} // namespace detail

/// A resource to which entities send bids for targets, such as cells or prey. For each target the
/// highest priority wins; among equals, the first in serial order. NaN loses to any number. A
/// target is a key as for GroupBy. It has all that SentItems has.
template <class Target, class Priority = double, class Hash = detail::DefaultHash<Target>>
class Contest : public detail::IndexedChannel<Bid<Target, Priority>,
                                              detail::BidIndex<Target, Priority, Hash>> {
public:
    using SentItems<Bid<Target, Priority>>::send;

    /// For whoever may write the resource. It arrives at once.
    void send(Target target, Entity bidder, Priority priority = {}) {
        send({std::move(target), bidder, std::move(priority)});
    }

    /// Null if nobody has bid for it. Good as long as `begin` is.
    [[nodiscard]] const Bid<Target, Priority>* winning_bid(const Target& target) const {
        const std::uint32_t* const number =
            this->empty() ? nullptr : this->index().find(this->latest(target));
        return number != nullptr ? &this->begin()[*number] : nullptr;
    }

    /// Null if nobody has bid for it.
    [[nodiscard]] Entity winner(const Target& target) const {
        const auto* const bid = winning_bid(target);
        return bid != nullptr ? bid->bidder : Entity{};
    }
};

} // namespace weft

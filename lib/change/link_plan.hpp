#pragma once

#include "storage/storage.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// A transaction's part for relations and the hierarchy: edits whose ends are alive, to be made in
/// their order. The links of the entities that die go afterwards.
class LinkPlan : NonCopyable {
public:
    LinkPlan(Storage& storage, MemoryPool& pool) : tables_(storage.links.all()), edits_(pool) {}
    /// Unless it was applied, cancels its reservations.
    ~LinkPlan();

    void reserve_edits(std::size_t count) { edits_.reserve(count); }

    /// `apply` moves from the value, which is null for a tag, and must outlive that.
    void link(const Component& relation, LinkPair link, std::byte* value) {
        edits_.push_back({link, value, relation.id, true});
    }
    void unlink(const Component& relation, LinkPair link) {
        edits_.push_back({link, nullptr, relation.id, false});
    }

    /// Adds all links of a table that is in no world, whose slots number the new entities.
    void merge(const LinkTable& links, const HandleRange& new_handles, std::size_t count);

    /// At the very end, one entity's list gets this order.
    void arrange(const Component& relation, Slot slot, LinkSide side, std::span<const Slot> others);

    void prepare();
    void apply() noexcept;
    /// Once the links of those that die have gone.
    void apply_orders() noexcept;

private:
    struct Edit {
        LinkPair link;
        std::byte* value;
        ComponentId relation;
        bool adds;
    };
    struct Merge {
        const LinkTable* links;
        Buffer<LinkValueId> scratch;
    };

    struct Order {
        ComponentId relation;
        Slot slot;
        LinkSide side;
        std::size_t length; ///< Of its part of `ordered_`.
    };

    [[nodiscard]] LinkTable& table_of(const Edit& edit) const {
        return tables_[index(edit.relation)];
    }
    [[nodiscard]] const Edit& ahead(std::size_t i, std::size_t distance) const {
        return edits_[std::min(i + distance, edits_.size() - 1)];
    }
    [[nodiscard]] auto new_slots() const {
        return [this](Slot number) { return new_slots_[index(number)]; };
    }

    std::span<LinkTable> tables_;
    PoolVector<Edit> edits_;
    std::vector<Merge> merges_;
    std::vector<Slot> new_slots_;
    std::vector<Order> orders_;
    std::vector<Slot> ordered_;
    Buffer<std::byte> payloads_; ///< Scratch for the longest of those lists.
    bool has_reservations_ = false;
};

} // namespace weft::detail

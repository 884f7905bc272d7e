#pragma once

// Both entities of a link list it, so that a pass can read it from either. A small, trivially
// copyable value is copied to both ends, where a pass finds it with no further cache miss; whoever
// writes one copy mirrors it. Any other value lies in a pool, and both ends hold its place there.

#include "storage/adjacency.hpp"
#include "storage/column.hpp"

namespace weft::detail {

class WriteLog;

/// The two entities of a link, which are alive.
struct LinkPair {
    Slot source;
    Slot target;
};

/// Which of an entity's two lists: the links that go from it, or to it.
enum class LinkSide : bool { from, to };

/// Which entities a relation links, and the payloads of their ends. It is only bytes.
struct LinkGraph {
    LinkGraph() = default;
    explicit LinkGraph(const Component& type);

    /// As for an Adjacency.
    void assign(const LinkGraph& other, CopyBytes copy);

    /// Where the target of a link lists it.
    [[nodiscard]] const Adjacency& at_targets() const { return options.symmetric ? from : to; }
    [[nodiscard]] Adjacency& at_targets() { return options.symmetric ? from : to; }

    /// Whether the target lists it too. A symmetric link of an entity to itself has one end.
    [[nodiscard]] bool has_two_ends(LinkPair link) const {
        return !options.symmetric || link.source != link.target;
    }

    /// Whether this way round is the one that visits of all links take.
    [[nodiscard]] bool is_forward(LinkPair link) const {
        return !options.symmetric || link.source <= link.target;
    }

    /// For an exclusive relation.
    [[nodiscard]] bool has_cycle() const;

    RelationOptions options;
    bool shares_values = false; ///< Whether a payload is a LinkValueId.
    Adjacency from;
    Adjacency to; ///< Empty if the relation is symmetric: `from` then has both ends.
    std::size_t size = 0;
    std::size_t pool_places = 0; ///< How many have been used. Each free one names the next.
    LinkValueId first_free_place = LinkValueId::none;
};

/// The links of one relation, and their values.
class LinkTable {
public:
    /// `type` must outlive it.
    explicit LinkTable(const Component& type) : LinkTable(type, LinkGraph(type)) {}
    /// With a copy of what `pool_bytes` gave for the graph, which may be empty if it has no free
    /// place. Unless `values` is null, they go over those bytes, in the order of `for_each_link`.
    LinkTable(const Component& type, LinkGraph graph, std::span<const std::byte> pool_bytes = {},
              Values* values = nullptr);
    LinkTable(LinkTable&& other) noexcept;
    /// Keeps the address of its directory, and the entities that this leads to.
    LinkTable& operator=(LinkTable&& other) noexcept;
    ~LinkTable() { drop_values(); }

    void set_entities(const Directory& entities, const Border* border) {
        directory_.entities = &entities;
        directory_.border = border;
    }

    /// For a relation that is tracked.
    void set_log(const WriteLog& log) { log_ = &log; }

    [[nodiscard]] const Component& type() const { return *type_; }
    [[nodiscard]] const RelationOptions& options() const { return graph_.options; }
    [[nodiscard]] const LinkGraph& graph() const { return graph_; }
    [[nodiscard]] const LinkDirectory& directory() const { return directory_; }
    [[nodiscard]] std::size_t size() const { return graph_.size; }
    [[nodiscard]] std::size_t bytes() const {
        return sizeof(LinkTable) + graph_.from.bytes() + graph_.to.bytes() + pool_.bytes();
    }

    [[nodiscard]] bool has(LinkPair link) const {
        return directory_.from.find(link.source, link.target) != LinkLists::no_end;
    }
    /// It changes whenever a link is added or removed.
    [[nodiscard]] std::uint64_t version() const { return version_; }

    // For a table that is in a world, and entities that are alive.

    /// The far end of the source's oldest link, or null.
    [[nodiscard]] Entity target_of(Entity source) const {
        const LinkEnds ends = directory_.from.ends_of(slot_of(source));
        return ends.count > 0 ? handle_of(directory_.from.others[ends.begin]) : Entity{};
    }
    /// Calls `visit(Entity)` for the sources of the links to the target, oldest first.
    template <class Visit>
    void for_each_source(Entity target, Visit visit) const {
        directory_.to.for_each(directory_.to.ends_of(slot_of(target)),
                               [&](Slot source, std::size_t) { visit(handle_of(source)); });
    }
    /// Calls `visit(Entity other, std::byte* value)` for one of an entity's lists, oldest first.
    template <class Visit>
    void for_each_end(Entity entity, LinkSide side, Visit visit) const {
        const Adjacency& ends = side == LinkSide::from ? graph_.from : graph_.at_targets();
        ends.lists().for_each(ends.lists().ends_of(slot_of(entity)),
                              [&](Slot other, std::size_t place) {
                                  visit(handle_of(other), value_of(ends.payload(place)));
                              });
    }
    [[nodiscard]] Entity handle_of(Slot slot) const {
        return handle_in(directory_.entities->entries.data(), slot);
    }

    // Values. Passes write them, so these are const.

    [[nodiscard]] std::byte* shared_value(LinkValueId id) const {
        return pool_.data() + index(id) * shared_value_stride(type_->size);
    }
    [[nodiscard]] std::byte* value_of(std::byte* payload) const {
        if (graph_.shares_values) {
            return shared_value(*typed<LinkValueId>(payload));
        }
        return type_->is_tag() ? type_->tag : payload;
    }

    /// Calls `visit(LinkPair, std::byte* value)` once for each link: by the slot of its source, and
    /// then oldest first.
    template <class Visit>
    void for_each_link(Visit visit) const {
        graph_.from.for_each_end([&](Slot source, Slot target, std::byte* payload) {
            if (graph_.is_forward({source, target})) {
                visit(LinkPair{source, target}, value_of(payload));
            }
        });
    }

    /// Calls `visit` with each value, or with each of its copies.
    void for_each_object(FunctionRef<void(std::byte*)> visit) const;

    /// For a pass that may write every value.
    void note_all_written() const noexcept;

    /// Whether a write to a value must be followed by `mirror`.
    [[nodiscard]] bool has_copies() const { return !graph_.shares_values && !type_->is_tag(); }
    /// Copies the value to the target's end. Threads may do that for different links at once.
    void mirror(LinkPair link, const std::byte* value) const noexcept;

    [[nodiscard]] std::span<const std::byte> pool_bytes() const {
        return {pool_.data(), graph_.pool_places * shared_value_stride(type_->size)};
    }

    // Adding links goes as for an Adjacency.

    void reserve(LinkPair link);
    /// Room for each link of another table, between the slots that `rename` gives.
    void reserve_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename);
    /// Throws Error if the relation would pass its limit.
    void make_room();
    void cancel() noexcept;

    /// Adds the link, or replaces its value. It moves from a value, which lives on. A tag has none.
    void link(LinkPair link, std::byte* from) noexcept;
    /// Adds what `reserve_like` made room for, at slots that have no links. It moves from the other
    /// table's values. `new_ids` is scratch, with an element for each place of that table's pool.
    void link_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename,
                   std::span<LinkValueId> new_ids) noexcept;

    /// No effect if there is no such link.
    void unlink(LinkPair link) noexcept;
    /// For an entity that is being removed.
    void unlink_all(Slot slot) noexcept;

    /// As for an Adjacency.
    void arrange(Slot slot, LinkSide side, std::span<const Slot> others,
                 std::byte* scratch) noexcept {
        (side == LinkSide::from ? graph_.from : graph_.to).arrange(slot, others, scratch);
    }

    void prefetch_headers(LinkPair link) const {
        graph_.from.prefetch_header(link.source);
        graph_.at_targets().prefetch_header(link.target);
    }
    void prefetch_ends(LinkPair link) const {
        graph_.from.prefetch_ends(link.source);
        graph_.at_targets().prefetch_ends(link.target);
    }

    /// Gives back spare memory, and puts the pool in the order of the links.
    void trim() noexcept;

    /// Throws Error if the links contradict each other, the options or the index.
    void validate(const EntityIndex& entities) const;

    /// Whether the next commit must look through the values for provisional handles. Whoever may
    /// write any value sets it. Claims order the writers and the commit.
    mutable bool is_unsettled = false;
    /// Whether a link or a value may have changed since the ranks last agreed on those they share.
    mutable bool is_edited = false;

private:
    [[nodiscard]] LinkValueId id_of(const std::byte* shared) const {
        return static_cast<LinkValueId>(static_cast<std::size_t>(shared - pool_.data()) /
                                        shared_value_stride(type_->size));
    }

    [[nodiscard]] Allocation allocate_pool(std::size_t places) const;
    void grow_pool(std::size_t places);
    void pack_pool();
    LinkValueId share_value(std::byte* from) noexcept;
    void release_link(LinkPair link, std::byte* payload) noexcept;
    void note_change(LinkPair link) const noexcept {
        is_edited = true;
        if (log_ != nullptr) [[unlikely]] {
            record_change(link);
        }
    }
    void record_change(LinkPair link) const noexcept;
    void drop_values() noexcept;
    void unlink_others(Adjacency& own, Adjacency& others, Slot slot) noexcept;
    void update_directory() noexcept;
    void validate_pool() const;

    const Component* type_;
    const WriteLog* log_ = nullptr; ///< Null unless it is in a world that tracks it.
    LinkGraph graph_;
    Allocation pool_;
    std::size_t reserved_links_ = 0; ///< Since the last `make_room`.
    std::uint64_t version_ = 0;
    LinkDirectory directory_;
};

} // namespace weft::detail

#pragma once

#include "storage/adjacency.hpp"
#include "storage/column.hpp"

namespace weft::detail {

/// The two entities of a link, which are alive.
struct LinkPair {
    Slot source;
    Slot target;
};

/// Which entities a relation links, and where the values are. It is only bytes.
struct LinkGraph {
    explicit LinkGraph(RelationOptions how = {})
        : options(how), from(how.exclusive ? Adjacency(1) : Adjacency()) {}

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

    /// Calls `visit(LinkPair, LinkValueId)` once for each link: by the slot of its source, and then
    /// oldest first.
    template <class Visit>
    void for_each_link(Visit visit) const {
        from.for_each_list([&](Slot source, const LinkEnds& ends) {
            ends.for_each([&](LinkEnd end) {
                if (is_forward({source, end.other})) {
                    visit(LinkPair{source, end.other}, end.value);
                }
            });
        });
    }

    /// For an exclusive relation.
    [[nodiscard]] bool has_cycle() const;

    RelationOptions options;
    Adjacency from;
    Adjacency to; ///< Empty if the relation is symmetric: `from` then has both ends.
    std::size_t size = 0;
    std::size_t value_places = 0; ///< How many have been used. Each free one names the next.
    LinkValueId first_free_value = LinkValueId::none;
};

/// The links of one relation, and their values.
class LinkTable {
public:
    /// `type` must outlive it.
    explicit LinkTable(const Component& type) : LinkTable(type, LinkGraph(type.options)) {}
    /// With a copy of what `value_bytes` gave for the graph, which may be empty if it has no free
    /// place. Unless those bytes are the values, the caller must build them before anything throws.
    LinkTable(const Component& type, LinkGraph graph, std::span<const std::byte> value_bytes = {});
    LinkTable(LinkTable&& other) noexcept;
    /// Keeps the address of its directory, and the entities that this leads to.
    LinkTable& operator=(LinkTable&& other) noexcept;
    ~LinkTable() { drop_values(); }

    void set_entities(const Directory& entities) { directory_.entities = &entities; }

    [[nodiscard]] const Component& type() const { return *type_; }
    [[nodiscard]] const RelationOptions& options() const { return graph_.options; }
    [[nodiscard]] const LinkGraph& graph() const { return graph_; }
    [[nodiscard]] const LinkDirectory& directory() const { return directory_; }
    [[nodiscard]] std::size_t size() const { return graph_.size; }
    [[nodiscard]] std::size_t bytes() const {
        return sizeof(LinkTable) + graph_.from.bytes() + graph_.to.bytes() + values_.bytes();
    }

    [[nodiscard]] bool has(LinkPair link) const {
        return directory_.from.find(link.source, link.target) != nullptr;
    }
    /// Whether removing this entity removes others.
    [[nodiscard]] bool cascades_from(Slot target) const {
        return options().remove_with_target && directory_.to.ends_of(target).count > 0;
    }

    /// For a type that is no tag.
    [[nodiscard]] std::byte* value(LinkValueId id) const {
        return values_.data() + index(id) * stride_;
    }
    [[nodiscard]] std::span<const std::byte> value_bytes() const {
        return {values_.data(), graph_.value_places * stride_};
    }
    /// In the order of `for_each_link`. Empty for a tag.
    [[nodiscard]] std::vector<std::byte*> list_values() const;

    // Adding links goes as for an Adjacency.

    void reserve(LinkPair link);
    /// Room for each link of another table, between the slots that `rename` gives.
    void reserve_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename);
    /// Throws Error if the relation would pass its limit.
    void make_room();
    void cancel() noexcept;

    /// Adds the link, or replaces its value. It moves from a value, which lives on, and returns
    /// where that went. For a tag, both mean nothing.
    std::byte* link(LinkPair link, std::byte* from) noexcept;
    /// Adds what `reserve_like` made room for, at slots that have no links. It moves from the other
    /// table's values. `new_ids` is scratch, with an element for each of that table's places.
    void link_like(const LinkTable& other, FunctionRef<Slot(Slot)> rename,
                   std::span<LinkValueId> new_ids) noexcept;

    /// No effect if there is no such link.
    void unlink(LinkPair link) noexcept;
    /// For an entity that is being removed.
    void unlink_all(Slot slot) noexcept;

    void prefetch_headers(LinkPair link) const {
        graph_.from.prefetch_header(link.source);
        graph_.at_targets().prefetch_header(link.target);
    }
    void prefetch_ends(LinkPair link) const {
        graph_.from.prefetch_ends(link.source);
        graph_.at_targets().prefetch_ends(link.target);
    }

    /// Gives back spare memory, and puts the values in the order of the links.
    void trim() noexcept;

    /// Throws Error if the links contradict each other, the options or the index.
    void validate(const EntityIndex& entities) const;

private:
    [[nodiscard]] Allocation allocate_values(std::size_t places) const;
    LinkValueId add_value(std::byte* from) noexcept;
    void free_value(LinkValueId id) noexcept;
    void drop_values() noexcept;
    void unlink_others(Adjacency& own, Adjacency& others, Slot slot) noexcept;
    void update_directory() noexcept;

    const Component* type_;
    std::size_t stride_; ///< 0 for a tag, whose links have no places.
    LinkGraph graph_;
    Allocation values_;
    std::size_t reserved_links_ = 0; ///< Since the last `make_room`.
    LinkDirectory directory_;
};

} // namespace weft::detail

#include "io/stored_relations.hpp"

namespace weft::detail {

namespace {

/// Calls `visit(Entity own, Entity other, std::byte* payload)` for the ends in one direction. A
/// world's go by slot, and a pack's in the order of its rows.
template <class Visit>
void for_each_stored_end(const Storage& storage, const Adjacency& adjacency, const RowSet* rows,
                         Visit visit) {
    const IndexEntry* const entries = storage.directory.entries.data();
    const auto visit_list = [&](Slot slot, const LinkEnds& ends) {
        adjacency.lists().for_each(ends, [&](Slot other, std::size_t place) {
            if (rows == nullptr || rows->contains(entries[index(other)].location)) {
                visit(handle_in(entries, slot), handle_in(entries, other),
                      adjacency.payload(place));
            }
        });
    };
    if (rows == nullptr) {
        return adjacency.for_each_list(visit_list);
    }
    storage.for_each_entity(rows->blocks(), [&](Entity entity) {
        visit_list(slot_of(entity), adjacency.lists().ends_of(slot_of(entity)));
    });
}

void append_pair(Bytes& section, StoredPair pair) {
    section.insert(section.end(), bytes_of(pair), bytes_of(pair) + sizeof pair);
}

void encode_relation(const Storage& storage, const LinkTable& table, const RowSet* rows,
                     Encoding& encoding) {
    const LinkGraph& graph = table.graph();
    Bytes links;
    Bytes ends;
    std::vector<std::byte*> values;
    if (rows == nullptr) {
        links.reserve(table.size() * sizeof(StoredPair));
        ends.reserve(table.size() * sizeof(StoredPair) * (graph.options.symmetric ? 2 : 1));
    }
    for_each_stored_end(storage, graph.from, rows,
                        [&](Entity own, Entity other, std::byte* payload) {
                            if (graph.is_forward({slot_of(own), slot_of(other)})) {
                                append_pair(links, {own, other});
                                if (!table.type().is_tag()) {
                                    values.push_back(table.value_of(payload));
                                }
                            }
                        });
    if (links.empty()) {
        return;
    }
    require_storable(storage.tables.registry().relations(), table.type(), encoding.call());
    for_each_stored_end(storage, graph.at_targets(), rows,
                        [&](Entity own, Entity other, std::byte* /*payload*/) {
                            append_pair(ends, {other, own});
                        });
    encoding.manifest().relations.push_back(
        {stored_type(table.type()), graph.options.symmetric, encoding.keep(std::move(links)),
         encoding.keep(std::move(ends)), encoding.encode(table.type(), values)});
}

/// Makes a graph from lists of pairs, and checks them on the way.
class GraphBuilder {
public:
    GraphBuilder(const Component& type, FunctionRef<std::optional<Slot>(Entity)> slot_for)
        : type_(&type), slot_for_(slot_for), graph_(type), links_(graph_.from) {}

    /// `values` is null for a tag. Those that both ends share are numbered in their order.
    void add_links(std::span<const StoredPair> links, const Values* values) {
        std::vector<LinkPair> pairs = slots_of(links);
        for (LinkPair& pair : pairs) {
            pair = forward(pair);
            links_.reserve(pair.source);
        }
        links_.make_room();
        for (std::size_t i = 0; i < pairs.size(); ++i) {
            const auto [source, target] = pairs[i];
            require_sound(links_.lists().find(source, target) == LinkLists::no_end,
                          "it has a link twice");
            if (type_->options.exclusive && links_.lists().ends_of(source).count > 0) {
                throw Error("the relation '" + type_->stored_name + "' is exclusive here, but " +
                            name_of(links[i].source) + " has several targets");
            }
            const auto id = static_cast<LinkValueId>(i);
            links_.append(source, target,
                          graph_.shares_values || values == nullptr ? bytes_of(id) : values->at(i));
            ends_ += graph_.options.symmetric && source != target ? 2 : 1;
        }
        graph_.size = pairs.size();
        graph_.pool_places = graph_.shares_values ? pairs.size() : 0;
    }

    void add_ends(std::span<const StoredPair> ends) {
        constexpr const char* problem = "the ends of its links do not match them";
        require_sound(ends.size() == ends_, problem);
        const std::vector<LinkPair> pairs = slots_of(ends);
        Adjacency& at_targets = graph_.at_targets();
        for (const LinkPair pair : pairs) {
            at_targets.reserve(pair.target);
        }
        at_targets.make_room();
        for (const LinkPair pair : pairs) {
            const auto [source, target] = forward(pair);
            const std::size_t link = links_.lists().find(source, target);
            require_sound(link != LinkLists::no_end &&
                              at_targets.lists().find(pair.target, pair.source) ==
                                  LinkLists::no_end,
                          problem);
            at_targets.append(pair.target, pair.source, links_.payload(link));
        }
    }

    LinkGraph finish() && {
        if (!graph_.options.symmetric) {
            graph_.from = std::move(links_);
        }
        if (graph_.options.acyclic && graph_.has_cycle()) {
            throw Error("the relation '" + type_->stored_name +
                        "' is acyclic here, but its links have a cycle");
        }
        return std::move(graph_);
    }

private:
    [[nodiscard]] LinkPair forward(LinkPair pair) const {
        return graph_.is_forward(pair) ? pair : LinkPair{pair.target, pair.source};
    }

    [[nodiscard]] std::vector<LinkPair> slots_of(std::span<const StoredPair> stored) const {
        std::vector<LinkPair> pairs;
        pairs.reserve(stored.size());
        for (const StoredPair pair : stored) {
            const std::optional<Slot> source = slot_for_(pair.source);
            const std::optional<Slot> target = slot_for_(pair.target);
            require_sound(source && target, "it links an entity that it does not hold");
            pairs.push_back({*source, *target});
        }
        return pairs;
    }

    const Component* type_;
    FunctionRef<std::optional<Slot>(Entity)> slot_for_;
    LinkGraph graph_;
    Adjacency links_; ///< Each link once.
    std::size_t ends_ = 0;
};

} // namespace

void encode_relations(const Core& core, const RowSet* rows, Encoding& encoding) {
    std::vector<const Component*> used;
    for (const LinkTable& table : core.storage().links.relations()) {
        if (table.size() > 0) {
            used.push_back(&table.type());
        }
    }
    sort_by_name(used, encoding.call());
    for (const Component* type : used) {
        encode_relation(core.storage(), core.storage().links[type->id], rows, encoding);
    }
}

LinkTable DecodedRelation::build(FunctionRef<std::optional<Slot>(Entity)> slot_for) {
    GraphBuilder builder(*type, slot_for);
    builder.add_links(links, values ? &*values : nullptr);
    builder.add_ends(ends);
    LinkTable table(*type, std::move(builder).finish());
    for (std::size_t i = 0; i < table.graph().pool_places; ++i) {
        values->move_next_to(table.shared_value(static_cast<LinkValueId>(i)), 1);
    }
    return table;
}

} // namespace weft::detail

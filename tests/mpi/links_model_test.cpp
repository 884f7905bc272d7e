// Random links, parents, removals, migrations and restarts, against one plain graph.

#include "faults/injection.hpp"
#include "mpi/plain_graph.hpp"
#include "mpi/shared_folder.hpp"

#include <weft/hierarchy.hpp>

#include <random>

using namespace test;

namespace {

struct Knows {
    int value;
};
/// It is no trivial type, so both ends of a link share it.
struct Bond {
    std::string text;
};
struct Owned {};

int number_in(const Knows& link) {
    return link.value;
}
int number_in(const Bond& link) {
    return std::stoi(link.text);
}
int number_in(Owned /*link*/) {
    return 0;
}

/// Calls `use` with a value of the tie's type.
template <class Use>
void with_value(Tie tie, int value, Use use) {
    switch (tie) {
    case knows: return use(Knows{value});
    case bond: return use(Bond{std::to_string(value) + " is too long for a short string"});
    case owned: return use(Owned{});
    }
}

GlobalId id_of(int entity) {
    return {static_cast<std::uint64_t>(entity)};
}

/// The ranks make the same draws, and each plays its own part of what they say.
class GraphPlay {
public:
    GraphPlay(Ranks& ranks, PlainGraph& graph, unsigned seed)
        : ranks_(&ranks), graph_(&graph), random_(seed), world_(build(ranks)) {}

    World& world() { return world_; }

    void populate(int count) {
        for (int entity = 0; entity < count; ++entity) {
            const int rank = graph_->rank_of[entity] = draw(ranks_->size());
            if (rank == ranks_->rank()) {
                world_.spawn(Number{entity}, id_of(entity));
            }
        }
        // In a large world, the hub's list is long enough to have an index.
        std::vector<weft::mpi::GlobalLink<Knows>> to_hub;
        for (int entity = 0; entity < count; ++entity) {
            graph_->link(knows, entity, hub, entity, -1);
            if (ranks_->rank() == 0) {
                to_hub.push_back({id_of(entity), id_of(hub), {entity}});
            }
        }
        link(to_hub);
        refresh();
    }

    void play_round() {
        ++graph_->round;
        edit();
        ++graph_->round;
        switch (draw(6)) {
        case 0: link_by_id(); break;
        case 1: migrate(); [[fallthrough]];
        case 2: migrate(); break;
        case 3: weft::restore(world_, weft::snapshot(world_)); break;
        case 4: CHECK(ranks_->count(world_.query()) == graph_->rank_of.size()); break;
        default: break;
        }
        refresh();
    }

    /// Any edits that each rank can make alone. No two touch one link, and removals come last.
    void edit() {
        std::set<std::pair<Tie, PlainGraph::Ends>> touched;
        for (int i = 0; i < 120; ++i) {
            edit_link(touched);
        }
        world_.insert_all();
        for (int i = 0; i < 3; ++i) {
            adopt(any_entity(), any_entity());
        }
        if (const int dying = any_entity(); dying != hub) {
            if (is_here(dying)) {
                world_.remove(handle_of(dying));
            }
            graph_->remove(dying);
        }
    }

    /// Some leave ranks empty.
    [[nodiscard]] auto any_destinations() {
        return [salt = draw(1000), used = 1 + draw(ranks_->size())](int entity) {
            return (entity * 7 + salt) / (1 + salt % 5) % used;
        };
    }

    void migrate() {
        const auto destination = any_destinations();
        weft::mpi::migrate(*ranks_, world_.query(),
                           [&](const Number& n) { return destination(n.value); });
        graph_->migrate(destination);
        validate(world_);
    }

    void link_by_id() {
        const auto tie = static_cast<Tie>(draw(3));
        with_value(tie, graph_->round, [&]<class T>(const T& value) {
            std::vector<weft::mpi::GlobalLink<T>> own;
            for (int rank = 0; rank < ranks_->size(); ++rank) {
                for (int source = 1 + draw(10); source < 150; source += 10 + draw(40)) {
                    if (const int target = any_entity(); graph_->rank_of.contains(source)) {
                        graph_->link(tie, source, target, number_in(value), -1);
                        if (rank == ranks_->rank()) {
                            own.push_back({id_of(source), id_of(target), value});
                        }
                    }
                }
            }
            link(own);
        });
    }

    /// Also compares the world with the graph.
    void refresh() {
        const auto near = [salt = draw(100), size = ranks_->size()](int entity) {
            return (entity + salt) / 2 % size;
        };
        weft::mpi::refresh_ghosts<Number>(*ranks_, world_.query(),
                                          [&](const Number& n) { return near(n.value); });
        index_.build(world_);
        ghosts_.clear();
        for (int rank = 0; rank < ranks_->size(); ++rank) {
            std::set<int>& ghosts = ghosts_.emplace_back(graph_->far_ends(rank));
            for (const auto& [entity, owner] : graph_->rank_of) {
                if (owner != rank && near(entity) == rank) {
                    ghosts.insert(entity);
                }
            }
        }
        compare();
    }

private:
    static constexpr int hub = 0;

    static World build(const Ranks& ranks) {
        weft::Builder builder = weft::mpi::builder().with<Number>("number");
        if (ranks.rank() % 2 == 0) {
            builder.relation<Knows>("knows");
        }
        builder.relation<Bond>("bond", {.symmetric = true});
        builder.relation<Owned>("owned", {.exclusive = true, .remove_with_target = true});
        if (ranks.rank() % 2 == 1) {
            builder.relation<Knows>("knows");
        }
        return builder.threads(1).build();
    }

    template <class T>
    void link(const std::vector<weft::mpi::GlobalLink<T>>& links) {
        weft::mpi::link(*ranks_, world_, links,
                        [&](GlobalId id) { return graph_->rank_of.at(int(id.value)); });
    }

    int draw(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
    int any_entity() {
        return std::next(graph_->rank_of.begin(), draw(int(graph_->rank_of.size())))->first;
    }
    [[nodiscard]] bool is_here(int entity) const {
        return graph_->rank_of.at(entity) == ranks_->rank();
    }
    [[nodiscard]] Entity handle_of(int entity) const { return index_[id_of(entity)]; }

    void edit_link(std::set<std::pair<Tie, PlainGraph::Ends>>& touched) {
        const Tie tie = draw(40) == 0 ? owned : static_cast<Tie>(draw(2));
        const bool adds = draw(3) > 0;
        PlainGraph::Ends ends{any_entity(), tie != owned && draw(3) == 0 ? hub : any_entity()};
        if (const auto& all = graph_->links[tie]; !all.empty() && (!adds || draw(4) == 0)) {
            ends = std::next(all.begin(), draw(int(all.size())))->first;
        }
        const auto [source, target] = ends;
        const bool is_at_target = (tie == bond || (tie == knows && !adds)) && draw(2) == 0;
        const int maker = graph_->rank_of.at(is_at_target ? target : source);
        const int other = is_at_target ? source : target;
        const PlainGraph::Ends key = PlainGraph::key_of(tie, source, target);
        if ((graph_->rank_of.at(other) != maker && !ghosts_[std::size_t(maker)].contains(other)) ||
            (tie == owned && source == hub) ||
            !touched.emplace(tie, tie == owned ? PlainGraph::Ends{source, 0} : key).second) {
            return;
        }
        with_value(tie, draw(1000), [&, a = source, b = target]<class T>(const T& value) {
            if (adds) {
                graph_->link(tie, a, b, number_in(value), maker);
            } else {
                graph_->links[tie].erase(key);
            }
            if (maker == ranks_->rank()) {
                change<T>(handle_of(a), handle_of(b), adds ? &value : nullptr);
            }
        });
    }

    /// Some rounds stage all their edits.
    template <class T>
    void change(Entity source, Entity target, const T* value) {
        const weft::Relation<T> relation(world_);
        if (graph_->round % 4 == 1) {
            value != nullptr ? relation.link(source, target, *value)
                             : relation.unlink(source, target);
        } else {
            value != nullptr ? world_.stage().link(source, target, *value)
                             : world_.stage().unlink<T>(source, target);
        }
    }

    void adopt(int child, int parent) {
        if (graph_->rank_of.at(child) == graph_->rank_of.at(parent) &&
            graph_->root_of(child) != graph_->root_of(parent)) {
            graph_->parent_of[child] = parent;
            if (is_here(child)) {
                weft::Hierarchy(world_).set_parent(handle_of(child), handle_of(parent));
            }
        }
    }

    void compare() {
        validate(world_);
        std::vector<int> own;
        std::size_t wrong_parents = 0;
        for (const auto& [entity, rank] : graph_->rank_of) {
            if (rank == ranks_->rank()) {
                own.push_back(entity);
                const auto parent = graph_->parent_of.find(entity);
                wrong_parents +=
                    weft::Hierarchy(world_).parent(handle_of(entity)) !=
                    (parent != graph_->parent_of.end() ? handle_of(parent->second) : Entity{});
            }
        }
        const std::set<int>& ghosts = ghosts_[std::size_t(ranks_->rank())];
        CAPTURE(graph_->round, ranks_->rank(), ranks_->size());
        CHECK(numbers_in(world_.query()) == own);
        CHECK(ghost_numbers(world_) == std::vector(ghosts.begin(), ghosts.end()));
        CHECK(wrong_parents == 0);
        for (const Tie tie : {knows, bond, owned}) {
            with_value(tie, 0, [&]<class T>(const T& /*value*/) { compare_links<T>(tie); });
        }
    }

    template <class T>
    void compare_links(Tie tie) {
        std::vector<PlainGraph::List> found;
        std::vector<PlainGraph::List> expected;
        world_.query().serial().each([&](Entity entity, const Number& own, weft::Links<T> links,
                                         weft::View<const Number> view) {
            for (const bool is_outgoing : {true, false}) {
                expected.push_back(graph_->list(tie, own.value, is_outgoing));
                PlainGraph::List& list = found.emplace_back();
                for (const auto& [other, value] :
                     is_outgoing ? links.from(entity) : links.to(entity)) {
                    list.emplace_back(view.template get<Number>(other).value, number_in(value));
                }
            }
        });
        const auto [mine, right] = std::ranges::mismatch(found, expected);
        CHECK((mine != found.end() ? *mine : PlainGraph::List()) ==
              (mine != found.end() ? *right : PlainGraph::List()));

        const weft::Relation<T> relation(world_);
        std::vector<PlainGraph::Ends> visited;
        relation.unlink_if([&](Entity a, Entity b, const T&, weft::View<const Number> view) {
            visited.emplace_back(view.template get<Number>(a).value,
                                 view.template get<Number>(b).value);
            return false;
        });
        std::vector<PlainGraph::Ends> from_here;
        for (const auto& [ends, link] : graph_->links[tie]) {
            if (is_here(ends.first)) {
                from_here.push_back(ends);
            }
        }
        std::ranges::sort(visited);
        CHECK(visited == from_here);
        CHECK(relation.size() == from_here.size());
    }

    Ranks* ranks_;
    PlainGraph* graph_;
    std::mt19937 random_;
    World world_;
    weft::mpi::GlobalIndex index_;
    std::vector<std::set<int>> ghosts_; ///< Of each rank.
};

} // namespace

TEST_CASE_METHOD(SharedFolder, "links and families between ranks are those of one plain graph") {
    const auto seed = GENERATE(range(0U, 3U));
    CAPTURE(seed);
    PlainGraph graph;
    const int most = all.size();
    int before = 0;
    for (const int count : {most, most, 1 + int(seed) % most, most}) {
        on_ranks(count, [&](Ranks& ranks) {
            GraphPlay play(ranks, graph, 100 * seed + unsigned(graph.round));
            if (before == 0) {
                play.populate(150);
            } else {
                const auto destination = play.any_destinations();
                weft::mpi::load(ranks, play.world(), directory,
                                [&](const Number& n) { return destination(n.value); });
                if (before != count) {
                    graph.migrate(destination);
                }
                play.refresh();
            }
            for (int round = 0; round < 6; ++round) {
                play.play_round();
            }
            ++graph.round;
            play.edit();
            weft::mpi::save(ranks, play.world(), directory);
        });
        graph = all.gather(graph)[0];
        before = count;
    }
    CHECK(graph.list(knows, 0, false).size() > 32);
}

TEST_CASE("a rank that runs out of memory at any point loses no link") {
    Ranks ranks(MPI_COMM_WORLD);
    PlainGraph graph;
    GraphPlay play(ranks, graph, 1);
    play.populate(16);
    play.link_by_id();
    play.refresh();
    const auto where_all_are = [&] {
        std::map<int, int> found;
        for (int rank = 0; const auto& numbers : ranks.gather(numbers_in(play.world().query()))) {
            std::ranges::for_each(numbers, [&](int number) { found[number] = rank; });
            ++rank;
        }
        return found;
    };
    const auto onward = [&] { return next_rank(ranks); };
    // Settling, migrating and refreshing, each until it succeeds.
    const std::array<std::function<void()>, 3> calls{
        [&] { static_cast<void>(ranks.count(weft::Relation<Bond>(play.world()))); },
        [&] { weft::mpi::migrate(ranks, play.world().query(), onward); },
        [&] { weft::mpi::refresh_ghosts<Number>(ranks, play.world().query(), onward); }};
    ++graph.round;
    play.edit();
    for (const std::function<void()>& call : calls) {
        const bool moves = &call == &calls[1];
        bool has_failed = true;
        for (long point = 0; has_failed; point += 1 + point / 50) {
            has_failed = !error_from([&] {
                              ranks.together([&] {
                                  with_fault(
                                      ranks.rank() == last_rank(ranks) ? point : 1L << 40,
                                      [] { throw std::bad_alloc(); }, call);
                              });
                          }).empty();
            validate(play.world());
            if (moves && !has_failed) {
                for (auto& [entity, rank] : graph.rank_of) {
                    rank = (rank + 1) % ranks.size();
                }
            }
            if (moves) {
                CHECK(where_all_are() == graph.rank_of);
            }
        }
    }
    play.refresh();
}

// Relations, against adjacency lists that are written by hand.

#include "self_checks.hpp"

#include <weft/bulk.hpp>
#include <weft/relation.hpp>
#include <weft/weft.hpp>

#include <oneapi/tbb/task_arena.h>

#include <numeric>
#include <random>

namespace bench {
namespace {

using weft::Entity;
using Node = std::uint32_t;

constexpr std::size_t links_each = 10;

struct Weight {
    float value;
};
struct Level {
    float value;
};
struct Total {
    float value;
};

struct Edge {
    Node source;
    Node target;
    float weight;
};

/// Each node has ten links, to one random node in each tenth of them all. So one link can be given
/// a new target with no look at the others.
class Network {
public:
    explicit Network(std::size_t count) : nodes(count / links_each * links_each) {
        for (std::size_t i = 0; i < nodes * links_each; ++i) {
            edges.push_back(draw(i));
        }
    }

    /// Replaces 1% of the links, and lists the old and the new ones in the order of their sources.
    void replace_some() {
        replaced.clear();
        for (std::size_t first = 0; first + 100 <= edges.size(); first += 100) {
            const std::size_t i = first + random_() % 100;
            replaced.emplace_back(edges[i], draw(i));
            edges[i] = replaced.back().second;
        }
    }

    std::size_t nodes;
    std::vector<Edge> edges;
    std::vector<std::pair<Edge, Edge>> replaced;

private:
    Edge draw(std::size_t i) {
        const std::size_t tenth = nodes / links_each;
        return {static_cast<Node>(i / links_each),
                static_cast<Node>(i % links_each * tenth + random_() % tenth),
                static_cast<float>(random_() % 8)};
    }

    std::mt19937 random_{1};
};

float level_of(std::size_t node) {
    return static_cast<float>(node % 16);
}

class WeftGraph {
public:
    WeftGraph(const Network& network, std::optional<int> threads) : world_(build(threads)) {
        const weft::IdSet all = weft::spawn_n(world_, network.nodes, [](std::size_t node) {
            return std::pair{Level{level_of(node)}, Total{}};
        });
        handles_.assign(all.begin(), all.end());
        world_.trim();
        const std::size_t before = world_.stats().bytes;
        for (const Edge& edge : network.edges) {
            link(edge);
        }
        world_.insert_all();
        world_.trim();
        link_bytes = world_.stats().bytes - before;
    }

    void sum_weights() {
        world_.iterate([](Entity e, Total& total, weft::Links<Weight> links) {
            float sum = 0;
            for (const auto& [other, weight] : links.from(e)) {
                sum += weight.value;
            }
            total.value = sum;
        });
    }

    template <bool Incoming>
    void sum_levels() {
        world_.iterate(
            [](Entity e, Total& total, weft::Links<Weight> links, weft::View<const Level> view) {
                float sum = 0;
                for (const auto& [other, weight] : Incoming ? links.to(e) : links.from(e)) {
                    sum += weight.value * view.get<Level>(other).value;
                }
                total.value = sum;
            });
    }

    void replace(const Network& network) {
        for (const auto& [old, fresh] : network.replaced) {
            stage_.unlink<Weight>(handles_[old.source], handles_[old.target]);
            link(fresh);
        }
        world_.insert_all();
    }

    std::vector<float> totals() {
        return world_.query().collect([](const Total& total) { return total.value; });
    }

    std::size_t link_bytes;

private:
    static weft::World build(std::optional<int> threads) {
        weft::Builder builder = weft::Builder().with<Level>().with<Total>().relation<Weight>();
        return threads ? builder.threads(*threads).build() : builder.build();
    }

    void link(const Edge& edge) const {
        stage_.link(handles_[edge.source], handles_[edge.target], Weight{edge.weight});
    }

    weft::World world_;
    weft::Stage stage_ = world_.stage();
    std::vector<Entity> handles_;
};

/// Compressed sparse rows, for one direction.
class Csr {
public:
    Csr(const Network& network, Node Edge::*own, Node Edge::*other)
        : totals(network.nodes), starts_(network.nodes + 1) {
        std::vector<Edge> edges = network.edges;
        std::ranges::stable_sort(edges, {}, own);
        for (const Edge& edge : edges) {
            ++starts_[edge.*own + 1];
            others_.push_back(edge.*other);
            weights_.push_back(edge.weight);
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::size_t node = 0; node < network.nodes; ++node) {
            levels_.push_back(level_of(node));
        }
    }

    template <bool WithLevels>
    void sum() {
        for (std::size_t node = 0; node < totals.size(); ++node) {
            float sum = 0;
            for (std::size_t i = starts_[node]; i < starts_[node + 1]; ++i) {
                sum += WithLevels ? weights_[i] * levels_[others_[i]] : weights_[i];
            }
            totals[node] = sum;
        }
    }

    std::vector<float> totals;

private:
    std::vector<std::uint32_t> starts_;
    std::vector<Node> others_;
    std::vector<float> weights_;
    std::vector<float> levels_;
};

/// A vector of vectors for each direction, which keep the order of their links.
class VectorGraph {
public:
    explicit VectorGraph(const Network& network) : from_(network.nodes), to_(network.nodes) {
        for (const Edge& edge : network.edges) {
            link(edge);
        }
    }

    void replace(const Network& network) {
        for (const auto& [old, fresh] : network.replaced) {
            std::vector<End>& ends = from_[old.source];
            ends.erase(std::ranges::find(ends, old.target, &End::target));
            std::vector<Node>& sources = to_[old.target];
            sources.erase(std::ranges::find(sources, old.source));
            link(fresh);
        }
    }

    [[nodiscard]] std::vector<float> totals() const {
        std::vector<float> all(from_.size());
        for (std::size_t node = 0; node < all.size(); ++node) {
            for (const End& end : from_[node]) {
                all[node] += end.weight * level_of(end.target);
            }
        }
        return all;
    }

private:
    struct End {
        Node target;
        float weight;
    };

    void link(const Edge& edge) {
        from_[edge.source].push_back({edge.target, edge.weight});
        to_[edge.target].push_back(edge.source);
    }

    std::vector<std::vector<End>> from_;
    std::vector<std::vector<Node>> to_;
};

void require_equal(const std::vector<float>& a, const std::vector<float>& b) {
    if (a != b) {
        throw std::logic_error("the contenders end links in different states");
    }
}

Trial timed(std::function<void()> run) {
    return {std::move(run), {}};
}

} // namespace

std::vector<Check> check_links(std::size_t entities, int rounds) {
    const Case c{"links", Work::churn, entities, 10, 1, {}};
    Network network(std::max(entities, 100 * links_each));
    WeftGraph alone(network, 1);
    WeftGraph shared(network, std::nullopt);
    Csr outgoing(network, &Edge::source, &Edge::target);
    Csr incoming(network, &Edge::target, &Edge::source);

    std::vector<Check> checks;
    const auto check_sum = [&](const std::string& name, Csr& csr, void (Csr::*by_hand)(),
                               void (WeftGraph::*by_weft)(), double least) {
        const std::vector<Rounds> times =
            take_turns(c,
                       {timed([&] { (alone.*by_weft)(); }), timed([&] { (csr.*by_hand)(); }),
                        timed([&] { (shared.*by_weft)(); })},
                       rounds);
        require_equal(alone.totals(), csr.totals);
        require_equal(shared.totals(), csr.totals);
        checks.push_back(
            {name, "CSR arrays / Weft, on one thread", Spread(times[1] / times[0]), 0, least});
        if (tbb::this_task_arena::max_concurrency() > 1) {
            checks.push_back({name + ", threads", "one thread / all", Spread(times[0] / times[2]),
                              0, least > 0 ? 1.6 : 0});
        }
    };
    check_sum("links: weights", outgoing, &Csr::sum<false>, &WeftGraph::sum_weights, 0.7);
    check_sum("links: far ends", outgoing, &Csr::sum<true>, &WeftGraph::sum_levels<false>, 0.5);
    check_sum("links: incoming", incoming, &Csr::sum<true>, &WeftGraph::sum_levels<true>, 0);

    // Each has a copy of the network, so both make the same replacements.
    Network own = network;
    VectorGraph vectors(own);
    const std::vector<Rounds> times =
        take_turns(c,
                   {Trial{[&] { alone.replace(network); }, {}, [&] { network.replace_some(); }},
                    Trial{[&] { vectors.replace(own); }, {}, [&] { own.replace_some(); }}},
                   rounds);
    alone.sum_levels<false>();
    require_equal(alone.totals(), vectors.totals());
    checks.push_back({"links: 1% replaced", "vectors of vectors / Weft, staged",
                      Spread(times[1] / times[0]), 0, 0.7});

    Csr afterwards(network, &Edge::source, &Edge::target);
    const std::vector<Rounds> later = take_turns(
        c, {timed([&] { alone.sum_levels<false>(); }), timed([&] { afterwards.sum<true>(); })},
        rounds);
    checks.push_back({"links: far ends, after that", "CSR arrays / Weft, on one thread",
                      Spread(later[1] / later[0]), 0});
    checks.push_back({"links: memory", "bytes / link, with a value of 4",
                      Spread({static_cast<double>(alone.link_bytes) /
                              static_cast<double>(network.edges.size())}),
                      0});
    return checks;
}

} // namespace bench

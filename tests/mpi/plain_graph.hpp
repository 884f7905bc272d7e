#pragma once

// What the links between ranks must come to, in plain containers. Every rank keeps the whole.

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <vector>

namespace test {

/// `knows` is directed, `bond` symmetric, and `owned` exclusive with a cascade.
enum Tie : std::size_t { knows, bond, owned };

struct PlainGraph {
    /// When a link came to one of its ends: the round, the rank that made it unless that was the
    /// end's own, and its number.
    using Arrival = std::tuple<int, int, int>;
    struct Link {
        int value;
        Arrival at_source, at_target;
    };
    using Ends = std::pair<int, int>;
    /// The far end and the value of each link.
    using List = std::vector<std::pair<int, int>>;

    static Ends key_of(Tie tie, int a, int b) {
        return tie == bond && b < a ? Ends{b, a} : Ends{a, b};
    }

    /// `maker` is the rank that makes it, or -1 if all ranks know of it at once.
    void link(Tie tie, int a, int b, int value, int maker) {
        const Ends key = key_of(tie, a, b);
        if (tie == owned) {
            std::erase_if(links[tie],
                          [&](auto& l) { return l.first.first == a && l.first != key; });
        }
        ++made;
        const auto arrival = [&](int end) {
            return Arrival{round, rank_of.at(end) == maker ? -1 : maker, made};
        };
        links[tie]
            .try_emplace(key, Link{value, arrival(key.first), arrival(key.second)})
            .first->second.value = value;
    }

    void remove(int entity) {
        for (std::vector<int> dying{entity}; !dying.empty();) {
            const int dead = dying.back();
            dying.pop_back();
            for (const auto& [source, value] : list(owned, dead, false)) {
                dying.push_back(source);
            }
            for (auto& of_tie : links) {
                std::erase_if(of_tie, [&](auto& l) {
                    return l.first.first == dead || l.first.second == dead;
                });
            }
            std::erase_if(parent_of, [&](auto& p) { return p.first == dead || p.second == dead; });
            rank_of.erase(dead);
        }
    }

    [[nodiscard]] List list(Tie tie, int entity, bool is_outgoing) const {
        std::map<Arrival, std::pair<int, int>> found;
        for (const auto& [ends, link] : links[tie]) {
            if (ends.first == entity && (is_outgoing || tie == bond)) {
                found[link.at_source] = {ends.second, link.value};
            } else if (ends.second == entity && (!is_outgoing || tie == bond)) {
                found[link.at_target] = {ends.first, link.value};
            }
        }
        List all;
        for (const auto& [arrival, end] : found) {
            all.push_back(end);
        }
        return all;
    }

    [[nodiscard]] int root_of(int entity) const {
        while (parent_of.contains(entity)) {
            entity = parent_of.at(entity);
        }
        return entity;
    }

    template <class Destination>
    void migrate(Destination destination) {
        for (auto& [entity, rank] : rank_of) {
            rank = destination(root_of(entity));
        }
    }

    /// Those of other ranks that have a link with one of this rank's.
    [[nodiscard]] std::set<int> far_ends(int rank) const {
        std::set<int> found;
        for (const auto& of_tie : links) {
            for (const auto& [ends, link] : of_tie) {
                if ((rank_of.at(ends.first) == rank) != (rank_of.at(ends.second) == rank)) {
                    found.insert(rank_of.at(ends.first) == rank ? ends.second : ends.first);
                }
            }
        }
        return found;
    }

    std::map<int, int> rank_of;
    std::map<int, int> parent_of;
    std::array<std::map<Ends, Link>, 3> links;
    int round = 0;
    int made = 0;
};

} // namespace test

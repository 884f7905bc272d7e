#pragma once

#include <weft/relation.hpp>

#include <map>
#include <vector>

namespace test {

/// What a relation should hold, as plain lists.
class PlainRelation {
public:
    using Entity = weft::Entity;
    using List = std::vector<std::pair<Entity, int>>;

    explicit PlainRelation(weft::RelationOptions options) : options_(options) {}

    [[nodiscard]] const weft::RelationOptions& options() const { return options_; }
    [[nodiscard]] List from(Entity source) const { return list(from_, source); }
    [[nodiscard]] List to(Entity target) const {
        return list(options_.symmetric ? from_ : to_, target);
    }

    /// Calls `visit(source, target, value)` for each link, which it may change meanwhile.
    template <class Visit>
    void for_each(Visit visit) const {
        for (const Lists copy = from_; const auto& [source, ends] : copy) {
            for (const auto& [target, value] : ends) {
                if (!options_.symmetric || source <= target) {
                    visit(source, target, value);
                }
            }
        }
    }

    /// Returns false if it would close a cycle.
    bool link(Entity source, Entity target, int value) {
        for (Entity above = target; options_.acyclic && above;) {
            if (above == source) {
                return false;
            }
            above = from(above).empty() ? Entity{} : from(above)[0].first;
        }
        if (options_.exclusive && !from(source).empty() && from(source)[0].first != target) {
            unlink(source, from(source)[0].first);
        }
        put(from_[source], target, value);
        put(at_targets()[target], source, value);
        return true;
    }

    void unlink(Entity source, Entity target) {
        erase(from_, source, target);
        erase(at_targets(), target, source);
    }

    void unlink_all(Entity entity) {
        for (const auto& [target, value] : from(entity)) {
            unlink(entity, target);
        }
        for (const auto& [source, value] : to(entity)) {
            unlink(source, entity);
        }
    }

    /// Gives the copies the links among the originals.
    void copy(const std::map<Entity, Entity>& copies) {
        for (Lists* lists : {&from_, &to_}) {
            for (const auto& [original, copy] : copies) {
                for (const auto& [other, value] : list(*lists, original)) {
                    if (copies.contains(other)) {
                        (*lists)[copy].emplace_back(copies.at(other), value);
                    }
                }
            }
        }
    }

    /// Those that have any link.
    [[nodiscard]] std::vector<Entity> entities() const {
        std::vector<Entity> all;
        for (const Lists* lists : {&from_, &to_}) {
            for (const auto& [entity, ends] : *lists) {
                all.push_back(entity);
            }
        }
        return all;
    }

private:
    using Lists = std::map<Entity, List>;

    Lists& at_targets() { return options_.symmetric ? from_ : to_; }

    static List list(const Lists& lists, Entity entity) {
        return lists.contains(entity) ? lists.at(entity) : List{};
    }

    static void put(List& ends, Entity other, int value) {
        const auto known = std::ranges::find(ends, other, &List::value_type::first);
        (known != ends.end() ? *known : ends.emplace_back()) = {other, value};
    }

    static void erase(Lists& lists, Entity entity, Entity other) {
        std::erase_if(lists[entity], [&](const auto& end) { return end.first == other; });
        if (lists[entity].empty()) {
            lists.erase(entity);
        }
    }

    weft::RelationOptions options_;
    Lists from_;
    Lists to_;
};

} // namespace test

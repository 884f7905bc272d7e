// The model's relations.

#include "model/model.hpp"

#include <algorithm>

namespace test {

namespace {

// Each can hold a number from 0 to 49, apart from the tag.
using Knows = std::string;
using Near = double;
struct OwnedBy {};
using Needs = char;
using Follows = std::array<int, 5>; ///< Too large to be copied to both ends.

template <class T>
T link_value(int number) {
    if constexpr (std::is_same_v<T, Knows>) {
        return Knows(std::size_t(number), 'k');
    } else if constexpr (std::is_empty_v<T>) {
        return {};
    } else {
        return T{static_cast<std::conditional_t<std::is_scalar_v<T>, T, int>>(number)};
    }
}

template <class T>
int number_in(const T& value) {
    if constexpr (std::is_same_v<T, Knows>) {
        return int(value.size());
    } else if constexpr (std::is_empty_v<T>) {
        return 0;
    } else if constexpr (std::is_same_v<T, Follows>) {
        return value[0];
    } else {
        return int(value);
    }
}

/// Calls `use` with a value of the type of that relation.
template <class Use>
void with_relation(std::size_t number, Use use) {
    switch (number) {
    case 0: return use(Knows{});
    case 1: return use(Near{});
    case 2: return use(OwnedBy{});
    case 3: return use(Needs{});
    default: return use(Follows{});
    }
}

template <class T>
PlainRelation::List listed(const weft::LinkRange<T>& links) {
    PlainRelation::List list;
    for (const auto& [other, value] : links) {
        list.emplace_back(other, number_in(value));
    }
    list.resize(links.size());
    return list;
}

} // namespace

std::vector<PlainRelation> Model::plain_relations() {
    return {PlainRelation({}), PlainRelation({.symmetric = true}),
            PlainRelation({.exclusive = true, .acyclic = true, .remove_with_target = true}),
            PlainRelation({.remove_with_target = true}), PlainRelation({.exclusive = true})};
}

void Model::add_relations(weft::Builder& builder) {
    const std::vector<PlainRelation> plain = plain_relations();
    builder.relation<Knows>("knows", weft::serialized)
        .relation<Near>("near", plain[1].options())
        .relation<OwnedBy>(plain[2].options())
        .relation<Needs>("needs", weft::plain, plain[3].options())
        .relation<Follows>("follows", weft::plain, plain[4].options());
}

/// The description is always changed after the world.
void Model::watch_links(weft::Builder& builder) {
    builder.on_remove<Number>([this](Entity e, weft::Links<Needs> needs) {
        expect(listed(needs.to(e)) == history_.relations[3].to(e), "a hook sees the links");
    });
}

template <class To>
void Model::issue_link(const Edit& edit, To& to) {
    with_relation(edit.relation, [&]<class T>(const T&) {
        const bool adds = edit.kind == Edit::link;
        if constexpr (std::is_same_v<To, World>) {
            const weft::Relation<T> relation(to);
            if (adds) {
                relation.link(edit.target, edit.parent, link_value<T>(edit.value % 50));
            } else {
                relation.unlink(edit.target, edit.parent);
            }
        } else {
            if (adds) {
                to.link(edit.target, edit.parent, link_value<T>(edit.value % 50));
            } else {
                to.template unlink<T>(edit.target, edit.parent);
            }
        }
    });
}
template void Model::issue_link(const Edit& edit, World& to);
template void Model::issue_link(const Edit& edit, const weft::Stage& to);

bool Model::apply_link(const Edit& edit) {
    PlainRelation& relation = history_.relations[edit.relation];
    if (edit.kind == Edit::unlink) {
        relation.unlink(edit.target, edit.parent);
        return true;
    }
    return history_.records.contains(edit.target) && history_.records.contains(edit.parent) &&
           relation.link(edit.target, edit.parent, edit.relation == 2 ? 0 : edit.value % 50);
}

std::size_t Model::erase(std::vector<Entity> doomed, bool with_children) {
    std::multimap<Entity, Entity> children;
    if (with_children) {
        for (const auto& [child, parent] : history_.parents) {
            if (history_.records.contains(child) && history_.records.contains(parent)) {
                children.emplace(parent, child);
            }
        }
    }
    std::size_t count = 0;
    for (std::size_t i = 0; i < doomed.size(); ++i) {
        const Entity entity = doomed[i];
        count += history_.records.erase(entity);
        for (auto [at, end] = children.equal_range(entity); at != end; at = children.erase(at)) {
            doomed.push_back(at->second);
        }
        for (PlainRelation& relation : history_.relations) {
            for (const auto& [source, value] : relation.to(entity)) {
                if (relation.options().remove_with_target) {
                    doomed.push_back(source);
                }
            }
            relation.unlink_all(entity);
        }
    }
    return count;
}

/// Many links at one entity, most of which may go again. Now and then its list is a long one.
void Model::link_to_hub() {
    const std::vector<Entity> oldest = find_oldest();
    Edit edit = random_edit(oldest);
    const Entity hub = edit.target;
    const bool is_source = below(2) == 0;
    const bool is_staged = below(2) == 0;
    std::vector<Entity> others(below(edit.relation == 2 || edit.relation == 3 ? 10 : 250));
    std::ranges::generate(others, [&] { return any_entity(); });
    for (const Edit::Kind kind : {Edit::link, Edit::unlink, Edit::link}) {
        const std::size_t share = kind == Edit::link ? 1 + below(4) : below(5);
        for (const Entity other : others) {
            if (below(4) < share) {
                edit = {kind, is_source ? hub : other, is_source ? other : hub, int(below(1000)),
                        edit.relation};
                if (is_staged) {
                    stage_edit(edit, world_.stage(), {});
                } else {
                    make_edit(edit);
                }
            }
        }
    }
}

void Model::follow_links() {
    const std::size_t number = below(history_.relations.size());
    const bool is_forward = below(2) == 0;
    const Set& start = any_set();
    Set reached;
    with_relation(number, [&]<class T>(const T&) {
        const weft::Relation<T> relation(world_);
        reached.real = is_forward ? relation.targets(start.real) : relation.sources(start.real);
    });
    const PlainRelation& plain = history_.relations[number];
    for (const Entity member : start.members) {
        for (const auto& [other, value] : is_forward ? plain.from(member) : plain.to(member)) {
            reached.members.insert(other);
        }
    }
    expect(std::set(reached.real.begin(), reached.real.end()) == reached.members, "targets");
    any_set() = reached;
}

void Model::visit_links() {
    const std::size_t number = below(history_.relations.size());
    const int period = int(2 + below(8));
    const auto next = [&](int value, int a, int b) { return (value + (a + b) % 7) % 50; };
    std::size_t unlinked = 0;
    with_relation(number, [&]<class T>(const T&) {
        const weft::Relation<T> relation(world_);
        relation.each([&](Entity a, Entity b, T& value, weft::View<const Number> view) {
            value = link_value<T>(
                next(number_in(value), view.get<Number>(a).value, view.get<Number>(b).value));
        });
        unlinked = relation.unlink_if(
            [&](Entity, Entity, const T& value) { return number_in(value) % period == 1; });
    });
    PlainRelation& plain = history_.relations[number];
    plain.for_each([&](Entity a, Entity b, int value) {
        value = next(value, history_.records.at(a).number, history_.records.at(b).number);
        if (number != 2 && value % period == 1) {
            plain.unlink(a, b);
            --unlinked;
        } else if (number != 2) {
            plain.link(a, b, value);
        }
    });
    expect(unlinked == 0, "the count from unlink_if");
}

void Model::check_links(World& world) {
    const Entity probe = any_entity();
    for (std::size_t number = 0; number < history_.relations.size(); ++number) {
        const PlainRelation& plain = history_.relations[number];
        with_relation(number, [&]<class T>(const T&) {
            std::size_t count = 0;
            world.access([&](weft::Links<T> links) {
                for (const Entity e : plain.entities()) {
                    expect(listed(links.from(e)) == plain.from(e) &&
                               listed(links.to(e)) == plain.to(e),
                           "the links of an entity, in their order");
                }
                const PlainRelation::List own = plain.from(probe);
                expect(links.target(probe) == (own.empty() ? Entity{} : own[0].first), "target");
                plain.for_each([&](Entity a, Entity b, int value) {
                    const T* const found = links.find(a, b);
                    expect(found != nullptr && number_in(*found) == value, "find");
                    ++count;
                });
            });
            expect(weft::Relation<T>(world).size() == count, "the number of links");
        });
    }
}

} // namespace test

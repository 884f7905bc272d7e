#include "io/read_plan.hpp"

#include "io/fields.hpp"

#include <map>
#include <set>

namespace weft::detail {

namespace {

using Action = ReadStep::Action;
using Fate = ReadStep::Choice::Fate;

/// Whether `path` is `whole`, or lies within it.
bool lies_in(std::string_view path, std::string_view whole) {
    return path.starts_with(whole) && (path.size() == whole.size() || path[whole.size()] == '.');
}

bool counts_as_number(const Layout& layout) {
    return layout.is_number() || layout.kind == Kind::boolean || layout.kind == Kind::enumeration;
}

/// Containers that can be read into one another have one family.
Kind family_of(Kind kind) {
    return kind == Kind::set || kind == Kind::hashed_set ? Kind::list
           : kind == Kind::hashed_map                    ? Kind::map
           : kind == Kind::foreign_entity                ? Kind::entity
                                                         : kind;
}

std::string words_for(const Layout& layout) {
    return layout.kind == Kind::array    ? "an array of " + std::to_string(layout.length)
           : layout.kind == Kind::opaque ? std::to_string(layout.size) + " opaque bytes"
                                         : name_of(layout.kind);
}

/// A stored value, and where the plan finds it.
struct StoredPart {
    const Layout* layout;
    std::optional<std::size_t> from; ///< In the block. Nothing if it comes next in the stream.
    std::string path;
};

struct TargetPart {
    const Layout* layout = nullptr;
    std::size_t to = 0;
};

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of the types, within a budget.

class Planner {
public:
    Planner(ReadPlans& plans, const std::string& name, std::span<const MemberRule> rules)
        : plans_(&plans), name_(&name), rules_(rules) {}

    /// The plan for one value: of the whole type, or of an element, key or alternative.
    const ReadPlan* plan(const StoredPart& stored, const Layout& target, bool has_defaults = true) {
        const std::tuple key{stored.layout, &target, stored.from.has_value()};
        if (const auto open = open_.find(key); open != open_.end()) {
            return open->second; // A recursive type.
        }
        require_sound(open_.size() < most_open, "a layout nests too deep");
        Scope scope{&plans_->emplace_back(), &target, apply_rules(rules_, stored.path).value(), {}};
        open_[key] = scope.plan;
        add(scope, stored, {&target, 0});
        open_.erase(key);
        if (!has_defaults) {
            require_all_read(scope, target, scope.path);
        }
        return scope.plan;
    }

private:
    static constexpr std::size_t most_open = 64;

    /// One value that is being planned. A rule can move a member anywhere within it.
    struct Scope {
        ReadPlan* plan;
        const Layout* target;
        std::string path;            ///< After the rules.
        std::set<std::string> given; ///< The paths of the members that have a value.
    };

    [[nodiscard]] std::string title(const std::string& path) const {
        return '\'' + *name_ + path + '\'';
    }

    /// A small layout can name the same part more often than there is time for.
    void spend(const std::string& path) {
        const std::size_t cost = path.size() + 64;
        require_sound(cost <= budget_, "a layout has too many members");
        budget_ -= cost;
    }

    static TargetPart find_target(const Scope& scope, std::string_view path) {
        if (!lies_in(path, scope.path)) {
            return {};
        }
        TargetPart found{scope.target, 0};
        for (path.remove_prefix(scope.path.size()); !path.empty();) {
            const std::string_view name = path.substr(1, path.find('.', 1) - 1);
            const Layout::Part* const member =
                found.layout->kind == Kind::record ? found.layout->find(name) : nullptr;
            if (member == nullptr) {
                return {};
            }
            found = {member->layout, found.to + member->offset};
            path.remove_prefix(1 + name.size());
        }
        return found;
    }

    void require_all_read(const Scope& scope, const Layout& target, const std::string& path) const {
        for (const Layout::Part& member : target.parts) {
            const std::string own = path + '.' + member.name;
            if (target.kind == Kind::record && !scope.given.contains(own) &&
                !scope.given.contains(path)) {
                if (member.layout->kind != Kind::record) {
                    throw Error("it lacks the member " + title(own) +
                                ", and the type has no default constructor to give that a value");
                }
                require_all_read(scope, *member.layout, own);
            }
        }
    }

    static void add_copy(ReadPlan& plan, std::optional<std::size_t> from, std::size_t to,
                         std::size_t size) {
        const Action action = from ? Action::copy : Action::take_to;
        if (ReadStep* const last = plan.empty() ? nullptr : &plan.back();
            last != nullptr && last->action == action && last->to + last->size == to &&
            (!from || last->from + last->size == *from)) {
            last->size += size;
        } else {
            plan.push_back({action, from.value_or(0), to, size});
        }
    }

    /// The place in the block of a flat value, which becomes the block if it comes in the stream.
    static std::size_t take(ReadPlan& plan, const StoredPart& stored) {
        if (!stored.from) {
            plan.push_back({.action = Action::take, .size = stored.layout->size});
        }
        return stored.from.value_or(0);
    }

    void add(Scope& scope, const StoredPart& stored, TargetPart target) {
        const Layout& old = *stored.layout;
        const Layout& now = *target.layout;
        if (old.kind == Kind::record && now.kind == Kind::record) {
            add_members(scope, stored);
        } else if (!scope.given.insert(apply_rules(rules_, stored.path).value()).second) {
            throw Error("the member " + title(stored.path) + " and another would both become " +
                        title(apply_rules(rules_, stored.path).value()));
        } else if (is_same_bytes(old, now)) {
            add_copy(*scope.plan, stored.from, target.to, old.size);
        } else if (counts_as_number(old) && counts_as_number(now)) {
            add_number(*scope.plan, stored, target);
        } else if (old.kind == Kind::array && now.kind == Kind::array && old.length <= now.length) {
            add_array(*scope.plan, stored, target);
        } else if (old.is_container() && family_of(old.kind) == family_of(now.kind)) {
            add_container(*scope.plan, stored, target);
        } else {
            throw Error("the member " + title(stored.path) + " was " + words_for(old) +
                        ", and here it is " + words_for(now) +
                        "; convert or drop it with Conversions");
        }
        if (now.check != nullptr) {
            scope.plan->push_back({.action = Action::check, .to = target.to, .target = &now});
        }
    }

    /// Not for a bool, since a damaged file may hold any byte for it.
    static bool is_same_bytes(const Layout& old, const Layout& now) {
        if (old.kind == Kind::opaque || now.kind == Kind::opaque) {
            return old.is_flat && now.is_flat && old.size == now.size &&
                   (old.kind == now.kind || std::max(old.kind, now.kind) >= Kind::record);
        }
        return old.kind > Kind::boolean && old.kind < Kind::enumeration &&
               family_of(old.kind) == family_of(now.kind);
    }

    void add_members(Scope& scope, const StoredPart& record) {
        const bool is_flat = record.layout->is_flat;
        const std::size_t start = is_flat ? take(*scope.plan, record) : 0;
        if (!is_flat && record.layout->parts.empty()) {
            scope.plan->push_back({.action = Action::take, .size = 1});
        }
        for (const auto& [name, offset, layout] : record.layout->parts) {
            const StoredPart member{layout, is_flat ? std::optional(start + offset) : std::nullopt,
                                    record.path + '.' + name};
            spend(member.path);
            const std::optional<std::string> path = apply_rules(rules_, member.path);
            const auto reaches_in = [&](const MemberRule& rule) {
                return lies_in(rule.from, member.path) || lies_in(rule.from, *path);
            };
            if (!path) {
                if (!is_flat) {
                    scope.plan->push_back({.action = Action::skip, .stored = layout});
                }
            } else if (const TargetPart target = find_target(scope, *path);
                       target.layout != nullptr &&
                       (layout->kind != Kind::record || target.layout->kind == Kind::record ||
                        std::ranges::none_of(rules_, reaches_in))) {
                add(scope, member, target);
            } else if (layout->kind == Kind::record && std::ranges::any_of(rules_, reaches_in)) {
                add_members(scope, member);
            } else if (*path == member.path) {
                throw Error("it has the member " + title(member.path) +
                            ", which is gone; rename or drop it with Conversions");
            } else {
                throw Error("the member " + title(member.path) + " is renamed to " +
                            (path->starts_with('.') ? title(*path) : '\'' + *path + '\'') +
                            ", which is no member of the same value here");
            }
        }
    }

    /// `find(name)` gives the number of the enumerator or alternative that has a name here.
    template <class Find>
    ReadStep::Choice choose(const std::string& owner, const std::string& name, Find find) {
        spend(owner + name);
        const std::optional<std::string> path = apply_rules(rules_, owner + '.' + name);
        if (!path) {
            return {Fate::dropped};
        }
        const std::string here = apply_rules(rules_, owner).value() + '.';
        const std::optional<std::size_t> number =
            path->starts_with(here) ? find(path->substr(here.size())) : std::nullopt;
        return number ? ReadStep::Choice{Fate::kept, *number} : ReadStep::Choice{Fate::gone};
    }

    void add_number(ReadPlan& plan, const StoredPart& stored, TargetPart target) {
        const Layout& old = *stored.layout;
        const Layout& now = *target.layout;
        const bool has_names = old.kind == Kind::enumeration && now.kind == Kind::enumeration;
        const auto find = [&](const std::string& name) {
            const auto found = std::ranges::find(now.enumerators, name, &Layout::Enumerator::name);
            return found != now.enumerators.end() ? std::optional<std::size_t>(found->value)
                                                  : std::nullopt;
        };
        std::vector<ReadStep::Choice> choices;
        bool keeps_values = true;
        for (std::size_t i = 0; has_names && i < old.enumerators.size(); ++i) {
            choices.push_back(choose(stored.path, old.enumerators[i].name, find));
            keeps_values &=
                choices[i].fate == Fate::kept && choices[i].number == old.enumerators[i].value;
        }
        if (has_names && keeps_values && old.element().kind == now.element().kind) {
            return add_copy(plan, stored.from, target.to, old.size);
        }
        plan.push_back({.action = keeps_values ? Action::number : Action::enumerator,
                        .from = take(plan, stored),
                        .to = target.to,
                        .stored = &old,
                        .target = &now,
                        .choices = std::move(choices),
                        .path = title(stored.path)});
    }

    /// Whether the plan for an element only copies all its bytes.
    static bool is_one_copy(const ReadPlan& plan, const Layout& old, const Layout& now) {
        const bool has_take = !plan.empty() && plan[0].action == Action::take;
        if (plan.size() != (has_take ? 2 : 1) || !old.is_flat || !now.is_flat) {
            return false;
        }
        const ReadStep& step = plan.back();
        return (step.action == Action::copy || step.action == Action::take_to) && step.from == 0 &&
               step.size == old.size && old.size == now.size;
    }

    void add_array(ReadPlan& steps, const StoredPart& stored, TargetPart target) {
        const Layout& old = *stored.layout;
        const Layout& element = target.layout->element();
        const ReadPlan* const inner =
            plan({&old.element(), old.is_flat ? std::optional<std::size_t>(0) : std::nullopt,
                  stored.path},
                 element);
        if (is_one_copy(*inner, old.element(), element)) {
            return add_copy(steps, stored.from, target.to, old.size);
        }
        steps.push_back({.action = Action::repeat,
                         .from = old.is_flat ? take(steps, stored) : 0,
                         .to = target.to,
                         .stored = &old,
                         .target = target.layout,
                         .inner = {inner}});
    }

    void add_container(ReadPlan& steps, const StoredPart& stored, TargetPart target) {
        const Layout& old = *stored.layout;
        const Layout& now = *target.layout;
        ReadStep step{.action = old.kind == Kind::variant ? Action::variant : Action::elements,
                      .to = target.to,
                      .stored = &old,
                      .target = &now,
                      .path = title(stored.path)};
        const auto find = [&](const std::string& name) {
            const Layout::Part* const found = now.find(name);
            return found != nullptr ? std::optional<std::size_t>(found - now.parts.data())
                                    : std::nullopt;
        };
        for (std::size_t i = 0; i < old.parts.size(); ++i) {
            const Layout::Part& part = old.parts[i];
            spend(stored.path);
            if (old.kind != Kind::variant) {
                step.inner.push_back(plan({part.layout, {}, stored.path}, *now.parts[i].layout));
            } else if (const auto choice =
                           step.choices.emplace_back(choose(stored.path, part.name, find));
                       choice.fate == Fate::kept) {
                step.inner.push_back(plan({part.layout, {}, stored.path + '.' + part.name},
                                          *now.parts[choice.number].layout));
            } else {
                step.inner.push_back(nullptr);
            }
        }
        if (old.kind <= Kind::set && now.container->reset != nullptr &&
            is_one_copy(*step.inner[0], old.element(), now.element())) {
            step.action = Action::verbatim;
            step.size = old.element().size;
        }
        steps.push_back(std::move(step));
    }

    ReadPlans* plans_;
    const std::string* name_;
    std::span<const MemberRule> rules_;
    std::map<std::tuple<const Layout*, const Layout*, bool>, const ReadPlan*> open_;
    std::size_t budget_ = std::size_t{4} << 20;
};

// NOLINTEND(misc-no-recursion)

} // namespace

std::optional<std::string> apply_rules(std::span<const MemberRule> rules, std::string path) {
    for (const auto& [from, to] : rules) {
        if (lies_in(path, from)) {
            if (!to) {
                return std::nullopt;
            }
            path.replace(0, from.size(), *to);
        }
    }
    return path;
}

ReadPlans plan_reading(const Layout& stored, const Layout& target, const std::string& name,
                       std::span<const MemberRule> rules, bool has_defaults) {
    ReadPlans plans;
    Planner(plans, name, rules).plan({&stored, {}, ""}, target, has_defaults);
    return plans;
}

} // namespace weft::detail

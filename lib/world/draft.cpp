#include "world/draft.hpp"

#include "change/one_row.hpp"
#include "change/transaction.hpp"
#include "links/border_rules.hpp"
#include "world/guards.hpp"

namespace weft::detail {

Draft::ValueArray::ValueArray(const ValueArray& other) : ValueArray(*other.type_) {
    reserve(other.size_);
    for (; size_ < other.size_; ++size_) {
        type_->build_copy(column().at(Row{} + size_), other.column().at(Row{} + size_));
    }
}

Draft::ValueArray::ValueArray(ValueArray&& other) noexcept
    : type_(other.type_), memory_(std::move(other.memory_)), size_(std::exchange(other.size_, 0)) {}

void Draft::ValueArray::reserve(std::size_t count) {
    if (count * type_->size > memory_.bytes()) {
        Allocation larger(*std::pmr::new_delete_resource(),
                          std::max(count * type_->size, 2 * memory_.bytes()), type_->alignment);
        if (size_ > 0) {
            type_->relocate(larger.data(), memory_.data(), size_);
        }
        memory_ = std::move(larger);
    }
}

std::byte* Draft::ValueArray::push_back(Value value) {
    reserve(size_ + 1);
    std::byte* const place = column().at(Row{} + size_);
    type_->build(place, value);
    ++size_;
    return place;
}

Draft::Draft(const Registry& registry, std::size_t reserved)
    : registry_(&registry), places_(reserved) {}

Draft::Group& Draft::add_row(std::size_t number, const ComponentMask& mask) {
    const auto [entry, is_new] = group_numbers_.try_emplace(mask, groups_.size());
    if (is_new) {
        groups_.push_back({mask, {}});
        for (const Column& column : make_columns(*registry_, mask)) {
            groups_.back().values.emplace_back(*column.component);
        }
    }
    Group& group = groups_[entry->second];
    const auto [latest, is_first] = latest_segments_.try_emplace(mask - registry_->toggled());
    if (is_first || segments_[latest->second].group != entry->second) {
        latest->second = segments_.size();
        segments_.push_back({entry->second, group.size, 0});
    }
    places_.resize(std::max(places_.size(), number + 1));
    places_[number] = {latest->second, segments_[latest->second].count++};
    ++group.size;
    return group;
}

Draft::Links& Draft::links_of(const Component& relation) {
    return links_.try_emplace(relation.id, Links{ValueArray(relation), {}}).first->second;
}

void Draft::set_parent(std::size_t child, Entity parent) {
    links_of(registry_->hierarchy()).ends.push_back({child, parent});
}

void Draft::add(const PrefabParts& parts, const Overrides& overrides) {
    const Overrides none{shape_of<>, {}, true};
    for (std::size_t i = 0; i < parts.all().size(); ++i) {
        const PrefabNode& node = *parts.all()[i].node;
        const std::size_t number = parts.number_of(i);
        const auto look_up = [&](Entity handle) { return parts.look_up(i, handle); };
        const auto append = [&](ValueArray& values, Value value) {
            replace_provisional(*values.column().component, values.push_back(value), 1, look_up);
        };

        RunTimeShape all;
        (i == 0 ? overrides : none).list_with(*registry_, node, all);
        const ComponentTypes types = all.shape().types;
        for (ValueArray& values : add_row(number, registry_->mask_of(types)).values) {
            const auto type = std::ranges::find(types, values.column().component->description);
            append(values, all.values()[static_cast<std::size_t>(type - types.begin())]);
        }
        if (i > 0) {
            set_parent(number, numbered_stand_in(parts.number_of(parts.all()[i].parent)));
        }
        for (const auto& [value, target] : node.links) {
            Links& links = links_of(*value.type);
            links.ends.push_back({number, look_up(target)});
            if (!value.type->is_tag()) {
                append(links.values, value.value());
            }
        }
    }
}

// No link leads from the world into a draft, so a cycle can only lie within the draft.
std::optional<Draft::Cycle> Draft::find_cycle() const {
    for (const auto& [id, links] : links_) {
        const Component* const relation = links.values.column().component;
        if (!relation->options.acyclic) {
            continue;
        }
        std::vector<std::size_t> targets(size(), no_target);
        for (const auto [source, target] : links.ends) {
            targets[source] = is_numbered(target) ? number_in(target) : no_target;
        }
        if (const std::optional<std::size_t> member = find_on_cycle(targets)) {
            return Cycle{relation, *member};
        }
    }
    return std::nullopt;
}

namespace {

/// The real handle of an entity of the world that a new one links to, or null if it is dead.
Entity far_end(const Core& core, const Component& relation, Entity source, Entity target) {
    const Storage& storage = core.storage();
    target = core.real(target);
    if (storage.entities.find(target) == nullptr) {
        return {};
    }
    const EntitySet nobody(core.pool.get());
    const LinkForecast forecast(storage.links[relation.id], nobody);
    if (const char* const problem = why_not_across_border(
            storage, relation, source, target, relation.options.acyclic ? &forecast : nullptr)) {
        throw Error("weft: cannot link a new entity to " + name_of(target) + " by " +
                    relation.name + ": " + problem);
    }
    return target;
}

} // namespace

IdSet Draft::add_to(Core& core, std::span<Entity> handles) {
    std::vector<std::vector<Column>> columns(groups_.size());
    for (std::size_t i = 0; i < groups_.size(); ++i) {
        std::ranges::transform(groups_[i].values, std::back_inserter(columns[i]),
                               &ValueArray::column);
    }
    struct Arrival {
        const Table* table;
        Row first;
        std::size_t first_handle;
    };
    std::vector<Arrival> arrivals;
    Transaction transaction(core);
    for (std::size_t created = 0; const auto [group, first, count] : segments_) {
        const Table& table = transaction.table_for(groups_[group].mask);
        arrivals.push_back(
            {&table, transaction.create(table, count, {columns[group], Row{} + first}), created});
        created += count;
    }
    for (std::size_t i = 0; i < segments_.size(); ++i) {
        const auto [group, first, count] = segments_[i];
        transaction.add_toggled(*arrivals[i].table, arrivals[i].first, count, groups_[group].mask,
                                {columns[group], Row{} + first});
    }

    const HandleRange new_handles = transaction.new_handles();
    const auto handle_of = [&](std::size_t number) {
        return new_handles[arrivals[places_[number].segment].first_handle + places_[number].offset];
    };
    const auto make_real = [&](const ValueArray& values) {
        replace_provisional(*values.column().component, values.column().data, values.size(),
                            [&](Entity e) { return is_numbered(e) ? handle_of(number_in(e)) : e; });
    };
    for (const Group& group : groups_) {
        std::ranges::for_each(group.values, make_real);
    }
    for (const auto& [id, links] : links_) {
        make_real(links.values);
        const Column values = links.values.column();
        for (Row row{}; const auto [number, target] : links.ends) {
            const Entity source = handle_of(number);
            if (const Entity end = is_numbered(target)
                                       ? handle_of(number_in(target))
                                       : far_end(core, *values.component, source, target)) {
                transaction.links().link(*values.component, {slot_of(source), slot_of(end)},
                                         values.at(row));
            }
            row = row + 1;
        }
    }
    for (std::size_t number = 0; number < handles.size(); ++number) {
        handles[number] = handle_of(number);
    }

    transaction.prepare();
    IdSet born = transaction.new_entities();
    transaction.apply();
    for (Group& group : groups_) {
        std::ranges::for_each(group.values, &ValueArray::release);
    }
    transaction.finish();
    return born;
}

Entity instantiate_values(World& world, const PrefabTree& prefab, const Shape& shape,
                          std::span<const Value> values) {
    Core& core = Core::of(world);
    const PrefabTree::State& state = PrefabTree::State::of(prefab, *core.registry);
    const PrefabPlan& plan = state.plan();
    const Overrides overrides{shape, values, false};
    const StructuralCall call(core, "instantiate");
    if (plan.is_lone) {
        RunTimeShape all;
        overrides.list_with(*core.registry, state.root(), all);
        return create_one(core, all.shape(), all.values());
    }
    overrides.require_no_names(*core.registry);
    Draft draft(*core.registry, 1);
    draft.add(plan.parts, overrides);
    Entity root;
    draft.add_to(core, {&root, 1});
    return root;
}

} // namespace weft::detail

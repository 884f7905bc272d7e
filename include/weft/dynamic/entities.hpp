#pragma once

/// \file
/// The calls of World, Stage, Relation and Prefab, with a Type or a Value in the place of a C++
/// type. Each is of the same kind as its typed twin, runs the same hooks, and throws in the same
/// cases. They also throw Error for a type of the wrong role.

#include <weft/dynamic/value.hpp>
#include <weft/prefab.hpp>

namespace weft::dynamic {

/// Glance: the entity's components, by id. Throws Error if it is dead.
[[nodiscard]] std::vector<Type> types_of(const World& world, Entity entity);

/// Glance: whether the entity is alive and has the component.
[[nodiscard]] bool has(const World& world, Entity entity, const Type& type);

/// Pass: a copy of the entity's component. Throws Error if the entity is dead or lacks it, or
/// unless the type `is_copyable`.
[[nodiscard]] Value get(const World& world, Entity entity, const Type& type);

/// Structural: creates one entity at once. Throws Error if two values are of one type.
Entity spawn(World& world, const std::vector<Value>& components);

/// The values of one trivial type for many entities.
struct ValueArray {
    Type type;                        ///< A component.
    std::span<const std::byte> bytes; ///< One value after another. Empty for a tag.
};

/// Structural: as `spawn_from`, creates `count` entities, of which the i-th gets the i-th value of
/// each array. Throws Error if an array has another length, or if two are of one type.
IdSet spawn_from(World& world, std::size_t count, const std::vector<ValueArray>& arrays);

/// Structural: adds a component, or replaces its value.
void attach(World& world, Entity entity, Value component);
/// Structural: adds or replaces several components. The entity moves once.
void attach(World& world, Entity entity, std::vector<Value> components);
/// Structural: gives each member of `ids` a copy of a component.
void attach(World& world, const IdSet& ids, const Value& component);

/// Structural: takes a component off. No effect if the entity is dead or lacks it.
void detach(World& world, Entity entity, const Type& type);
/// Structural: takes several components off. The entity moves once.
void detach(World& world, Entity entity, const std::vector<Type>& types);
/// Structural: takes a component off each member of `ids`.
void detach(World& world, const IdSet& ids, const Type& type);

/// Staging: as `Stage::insert`.
Entity insert(const Stage& stage, const std::vector<Value>& components);
/// Staging: as `Stage::attach`.
void attach(const Stage& stage, Entity entity, const Value& component);
/// Staging: as `Stage::detach`.
void detach(const Stage& stage, Entity entity, const Type& type);

/// Pass: a copy of a resource. Throws Error for a channel, or unless the type `is_copyable`.
[[nodiscard]] Value resource(const World& world, const Type& type);
/// Structural: replaces the value of a resource. Throws Error as `resource` does.
void set_resource(World& world, Value value);

/// A link, as seen from one of its ends.
struct Link {
    Entity other; ///< The entity at the far end.
    Value value;  ///< A copy of the link's value.
};

/// Pass: the links that go from an entity, in the order they were made. A dead entity has none.
[[nodiscard]] std::vector<Link> links_from(const World& world, Entity source, const Type& relation);
/// Pass: the links that go to an entity.
[[nodiscard]] std::vector<Link> links_to(const World& world, Entity target, const Type& relation);

/// Structural: as `Relation::link`, for the relation of that value.
void link(World& world, Entity source, Entity target, Value value);
/// Structural: as `Relation::unlink`.
void unlink(World& world, Entity source, Entity target, const Type& relation);

/// Staging: as `Stage::link`.
void link(const Stage& stage, Entity source, Entity target, const Value& value);
/// Staging: as `Stage::unlink`.
void unlink(const Stage& stage, Entity source, Entity target, const Type& relation);

/// As `Prefab::set`.
void set(Prefab& prefab, Value component);
/// As `Prefab::unset`.
void unset(Prefab& prefab, const Type& type);
/// As `Prefab::link`.
void link(Prefab& prefab, Entity target, Value value);

} // namespace weft::dynamic

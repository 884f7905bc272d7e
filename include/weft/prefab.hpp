#pragma once

#include <weft/world.hpp>

#include <memory>
#include <string_view>

namespace weft {

namespace detail {

struct ByName;

/// A value on its way into a prefab.
struct PrefabValue {
    const ComponentType* type;
    std::shared_ptr<const void> object;
    Construct copy;
    bool is_bitwise;
};

template <class T>
PrefabValue prefab_value(T value) {
    static_assert(std::is_copy_constructible_v<T>,
                  "weft: each instance gets a copy of a prefab's components, so they must be "
                  "copyable; pass a move-only one to instantiate");
    if constexpr (std::is_copy_constructible_v<T>) {
        return {&component_type<T>, std::make_shared<T>(std::move(value)), &construct<const T&>,
                is_bitwise<const T&> && std::is_trivially_copyable_v<T>};
    } else {
        return {};
    }
}

/// The part of a Prefab that is compiled.
class PrefabTree {
public:
    struct State;

    PrefabTree(const World& world, std::string_view name);
    PrefabTree(const PrefabTree& other);
    PrefabTree& operator=(const PrefabTree& other);
    PrefabTree(PrefabTree&& other) noexcept;
    PrefabTree& operator=(PrefabTree&& other) noexcept;
    ~PrefabTree();

protected:
    friend ByName;

    void set_value(PrefabValue value);
    void erase_value(const ComponentType& type);
    [[nodiscard]] const void* find_value(const ComponentType& type) const;
    void set_link(Entity target, PrefabValue value);
    void erase_link(Entity target, const ComponentType& type);
    /// An empty name adds a child that has none.
    void set_tree(std::string_view name, const PrefabTree& child);

private:
    std::unique_ptr<State> state_;
};

Entity instantiate_values(World& world, const PrefabTree& prefab, const Shape& shape,
                          std::span<const Value> values);

} // namespace detail

/// A template for an entity and its descendants, for `instantiate` and `Stage::instantiate`. It is
/// a value, and no entity: copy it to make a variant. Many threads may instantiate one at once, if
/// none changes it.
///
/// Its calls never wait, and throw Error for a type that its world has not registered.
class Prefab : public detail::PrefabTree {
public:
    /// With no components. It fits only this world, and may outlive it. The name is for `handle`.
    explicit Prefab(const World& world, std::string_view name = {}) : PrefabTree(world, name) {}

    /// A handle for a prefab's values and links, which in each instance becomes that of the entity
    /// with this name: the prefab's own for its root, or one given to `set_child`. The name is
    /// looked up from the entity that holds the handle outward, so the nearest bearer counts.
    /// Instantiating throws Error if no entity has the name, or if two are equally near.
    [[nodiscard]] static Entity handle(std::string_view name);

    /// Adds a component, or replaces its value.
    template <class T>
    Prefab& set(T component) {
        set_value(detail::prefab_value(std::move(component)));
        return *this;
    }

    /// Takes a component off, if it has one.
    template <class T>
    Prefab& unset() {
        erase_value(detail::component_type<T>);
        return *this;
    }

    /// Its `T`, or null if it has none. Good until that is set or unset.
    template <class T>
    [[nodiscard]] const T* try_get() const {
        return static_cast<const T*>(find_value(detail::component_type<std::remove_const_t<T>>));
    }

    /// Each instance's root gets a link of the relation `T`. The target is from `handle`, or is an
    /// entity of the world; if that is dead by then, the link is left out.
    template <class T>
    Prefab& link(Entity target, T value = {}) {
        set_link(target, detail::prefab_value(std::move(value)));
        return *this;
    }

    /// Takes that link off, if it has one.
    template <class T>
    Prefab& unlink(Entity target) {
        erase_link(target, detail::component_type<T>);
        return *this;
    }

    /// Each instance gets one of `child`, as that is now, as its last child in the Hierarchy.
    /// Throws Error if it is of another world.
    Prefab& add_child(const Prefab& child) { return set_child({}, child); }

    /// As `add_child`, with a name for `handle`. It takes the place of a child that has that name.
    Prefab& set_child(std::string_view name, const Prefab& child) {
        set_tree(name, child);
        return *this;
    }
};

/// Structural: creates a prefab's entities at once, and returns the root. The other arguments take
/// the place of the root's components, or are added to them. Hooks run once all the entities and
/// their ties are there. Throws Error if the prefab is of another world, or if its links close a
/// cycle in an acyclic relation.
template <class... Components>
Entity instantiate(World& world, const Prefab& prefab, Components... components) {
    const std::array<detail::Value, sizeof...(Components)> values{
        detail::value_of(std::move(components))...};
    return detail::instantiate_values(world, prefab, detail::shape_of<Components...>, values);
}

} // namespace weft

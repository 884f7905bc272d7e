#pragma once

#include <weft/world.hpp>

#include <memory>
#include <vector>

namespace weft {

namespace detail {

class Registry;
struct PrefabEntity;

/// One value of a prefab. It never changes, so that copies of the prefab can share it.
struct PrefabValue {
    const ComponentType* type;
    std::shared_ptr<const void> object;
    Construct copy;
    bool is_bitwise;
};

/// The part of a Prefab that staging sees.
class PrefabTree {
public:
    /// Parents come before their children, and the first is the root.
    struct Node {
        std::shared_ptr<const PrefabEntity> entity;
        std::size_t parent;
    };

    explicit PrefabTree(const World& world);

    /// Throws Error if it has been moved from, or is of a world with another registry.
    static std::span<const Node> nodes_of(const PrefabTree& prefab, const Registry& registry);

protected:
    void set_value(PrefabValue value);
    void erase_value(const ComponentType& type);
    [[nodiscard]] const void* find_value(const ComponentType& type) const;
    void append_tree(const PrefabTree& child);

private:
    [[nodiscard]] const PrefabEntity& root() const;

    std::shared_ptr<const Registry> registry_;
    std::vector<Node> nodes_;
};

} // namespace detail

/// A template for an entity and its descendants, for `Stage::instantiate`. It is a value, and no
/// entity: copy it to make a variant. Many threads may instantiate one at once, if none changes it.
///
/// Its calls never wait, and throw Error for a type that its world has not registered.
class Prefab : public detail::PrefabTree {
public:
    /// With no components. It fits only this world, and may outlive it.
    explicit Prefab(const World& world) : PrefabTree(world) {}

    /// Adds a component, or replaces its value.
    template <class T>
    Prefab& set(T component) {
        static_assert(std::is_copy_constructible_v<T>,
                      "weft: each instance gets a copy of a prefab's components, so they must be "
                      "copyable; pass a move-only one to instantiate");
        if constexpr (std::is_copy_constructible_v<T>) {
            set_value({&detail::component_type<T>, std::make_shared<const T>(std::move(component)),
                       &detail::construct<const T&>,
                       detail::is_bitwise<const T&> && std::is_trivially_copyable_v<T>});
        }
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

    /// Each instance gets one of `child`, as that is now, as its last child in the Hierarchy.
    /// Throws Error if it is of another world.
    Prefab& add_child(const Prefab& child) {
        append_tree(child);
        return *this;
    }
};

} // namespace weft

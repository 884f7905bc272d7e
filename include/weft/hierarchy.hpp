#pragma once

#include <weft/detail/world_link.hpp>
#include <weft/world.hpp>

#include <vector>

namespace weft {

/// A parameter of `Hierarchy::propagate`: the `T` of the entity's parent, for reading. False for a
/// root, and if the parent has no `T`.
template <class T>
class Parent {
public:
    /// Whether there is a value.
    explicit operator bool() const { return value_ != nullptr; }
    /// The value, which must be there.
    const T& operator*() const { return *value_; }
    /// A member of the value, which must be there.
    const T* operator->() const { return value_; }

private:
    friend detail::ParameterTraits<Parent>;

    explicit Parent(const T* value) : value_(value) {}

    const T* value_;
};

template <class T>
struct detail::ParameterTraits<Parent<T>> : ParameterOf<Form::parent, const void* const> {
    static constexpr Parameter description = parameter_for<const T>(Role::parent);

    static Parent<T> at(const void* const* values, std::size_t row) {
        return Parent<T>(static_cast<const T*>(values[row]));
    }
};

/// The parents and children among a world's entities. The links belong to the world; this is only
/// a way to reach them, cheap to make, and safe from any thread. When an entity is removed by
/// itself, its children become roots. `Stage::set_parent` links entities from a closure.
class Hierarchy {
public:
    /// It follows the world if that is moved, and throws Error once that is gone.
    explicit Hierarchy(World& world) : world_(world) {}

    /// Structural: makes `child` the last child of `parent`, or a root if that is null.
    /// Throws Error if either is dead, or if this would close a cycle.
    void set_parent(Entity child, Entity parent) const;

    /// Glance: null for a root, and for a dead entity.
    [[nodiscard]] Entity parent(Entity child) const;

    /// Glance: in the order they were linked.
    [[nodiscard]] std::vector<Entity> children(Entity parent) const;

    /// Glance: the members of `roots`, and all their descendants.
    [[nodiscard]] IdSet subtrees(const IdSet& roots) const;

    /// Structural: removes those, as `World::remove` does, and also the descendants of any entity
    /// that a relation's `remove_with_target` takes along. Returns how many it removed.
    std::size_t remove_subtrees(const IdSet& roots) const;

    /// Pass: as `World::iterate`, but level by level from the roots, each level in parallel. So
    /// `fn` can write a `T&`, and read its parent's finished value through a `Parent<T>`.
    template <class Fn>
    void propagate(Fn fn) const {
        using detail::Threading;
        if constexpr (detail::check_closure<Fn, Threading::parallel, detail::Form::parent>()) {
            if constexpr (detail::check_returns_nothing<Fn>()) {
                // The serial loop, since a parent aliases a column.
                run({&detail::kernel_of<Fn, Threading::serial>, detail::bytes_of(fn)});
            }
        }
    }

private:
    void run(detail::Closure closure) const;

    detail::WorldLink world_;
};

} // namespace weft

#pragma once

#include <weft/entity.hpp>

#include <concepts>
#include <functional>

namespace weft {

/// What `merge` and `mpi::migrate` do with a handle, a parent or a link that leads out of the
/// group.
enum class Outside : bool {
    keep, ///< It leads to the same handle: for a copy within one world.
    cut,  ///< A handle becomes null, a child a root, and a link is dropped.
};

/// An argument of `merge`: an Outside, or a function from the handle of an entity that was not
/// packed to the one that stands for it here, or to null for a cut. `merge` calls that once for
/// each such entity, before it claims the world.
class OutsideRule {
public:
    /// Keeps all, or cuts all.
    OutsideRule(Outside what)
        : rename_([what](Entity entity) { return what == Outside::keep ? entity : Entity{}; }) {}

    /// Asks the function.
    template <class Fn>
        requires std::is_invocable_r_v<Entity, Fn&, Entity>
    OutsideRule(Fn rename) : rename_(std::move(rename)) {}

    /// What stands for that entity.
    Entity operator()(Entity outside) const { return rename_(outside); }

private:
    std::function<Entity(Entity)> rename_;
};

} // namespace weft

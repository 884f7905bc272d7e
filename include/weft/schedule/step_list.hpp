#pragma once

#include <weft/detail/schedule/resource_systems.hpp>
#include <weft/schedule/step.hpp>

#include <string>

namespace weft {

class Group;

/// What a Schedule and a Group share: each call adds a step at the end. They throw Error while the
/// schedule is running, and for a type that is not registered.
class StepList {
public:
    /// A pass with a name. `body` is a closure as for `World::iterate`, or an object, or a
    /// `std::ref` to an object that outlives the step. An object has an `update` of that form, and
    /// any of these, in the order they are called:
    ///
    /// | Member | Is called | Takes |
    /// |---|---|---|
    /// | `on_attach` | now | what a job takes |
    /// | `init` | before the first step of the next frame | the same |
    /// | `pre_update` | first, each time that the system runs | Res, View, Stage |
    /// | `filter` | as for `System::filter` | what `update` may |
    /// | `on_remove` | for each entity that no longer matches | Entity, Res, View, Stage |
    /// | `on_add` | for each that has begun to match | what `update` may |
    /// | `post_update` | after `update` | Res, View, Stage |
    /// | `on_detach` | when the system is removed, or its schedule destroyed | what a job takes |
    template <class T>
    System system(const std::string& name, T body) const {
        return add_system(name, detail::parts_of(std::move(body)));
    }

    /// Calls `fn` once a frame. It takes Res, View, Stage and Rng parameters. Or else it takes a
    /// `World&`: then it runs alone on the main thread, and may make any call but `run`.
    template <class Fn>
    Step job(const std::string& name, Fn fn) const {
        return add_job(name, detail::make_job(std::move(fn)));
    }

    /// Adds a job whose `fn` takes the members of `ids` first, as a `const IdSet&`.
    template <class Fn>
    Step job(const std::string& name, const Capture& ids, Fn fn) const {
        auto argument = std::make_shared<IdSet>();
        return add_job(name, detail::make_job(detail::GivenSet<Fn>{std::move(fn), argument.get()}),
                       &ids, argument);
    }

    /// A system that collects what `fn` returns for each entity, and then makes that the latest
    /// result of a `Published`, from `<weft/published.hpp>`. It shares in owning that. If the step
    /// is skipped or throws, the last result stays.
    template <class Target, class Fn>
    System publish(const std::string& name, const Target& published, Fn fn) const {
        return add_system(name, published.system_for(std::move(fn)));
    }

    /// A system that sets the resource `R` to the result of a `Query::fold` that starts at `R{}`.
    /// If the step is skipped or throws, the old value stays.
    template <class R, class Add, class Merge>
    System fold(const std::string& name, Add add, Merge merge) const {
        return add_system(name, detail::fold_parts<R>(std::move(add), std::move(merge)));
    }

    /// A system that builds the resource `R`, a Grid or a GroupBy, as its `build` does with `fn`.
    template <class R, class Fn>
    System index(const std::string& name, Fn fn) const {
        const System step = add_system(name, detail::IndexAccess::parts<R>(std::move(fn)));
        return detail::IndexAccess::hidden<R> == detail::Hidden::included ? step.with_ghosts()
                                                                          : step;
    }

    /// A job that calls `update` on the resource `R`, a Field. After its Stencil, `fn` may take
    /// other resources as `Res<const T>`, and an Rng, which draws by the cell.
    template <class R, class Fn>
    Step update(const std::string& name, Fn fn) const {
        return job(name, R::template update_job<R>(std::move(fn)));
    }

    /// Removes the members of `ids` at this point.
    Step remove_entities(const Capture& ids) const;

    /// Removes the members of `ids` at this point, with all their descendants in the Hierarchy.
    Step remove_subtrees(const Capture& ids) const;

    /// Gives each member of `ids` a copy of a component at this point, as `World::attach` does.
    template <class T>
    Step attach(const Capture& ids, T component) const {
        return add_set_edit(
            detail::component_type<T>, true, ids,
            [value = std::make_shared<const T>(std::move(component))](
                World& world, const IdSet& members) { world.attach(members, *value); });
    }

    /// Takes a component off each member of `ids` at this point.
    template <class T>
    Step detach(const Capture& ids) const {
        return add_set_edit(detail::component_type<T>, false, ids,
                            [](World& world, const IdSet& members) { world.detach<T>(members); });
    }

    /// An `insert_all` at this point.
    Step commit() const;

    /// A place for steps that are switched, ordered and timed together.
    [[nodiscard]] Group group(std::string name) const;

    /// A group that runs once for each `dt` of time that has passed, and commits each time. Throws
    /// Error unless `dt` is positive, or if this list lies in such a group.
    [[nodiscard]] Group fixed_step(std::string name, double dt) const;

    /// A fixed-step group with a cap, so that a slow frame does not make the next one slower. If
    /// one frame brings time for more than `most_runs` steps, the rest is dropped; see
    /// `Group::dropped_time`.
    [[nodiscard]] Group fixed_step(std::string name, double dt, int most_runs) const;

protected:
    StepList() = default;
    explicit StepList(detail::StepLink end) : group_(std::move(end)) {}

private:
    System add_system(std::string name, detail::SystemParts parts) const;
    Step add_job(std::string name, detail::JobBody body, const Capture* ids = nullptr,
                 std::shared_ptr<IdSet> argument = nullptr) const;
    [[nodiscard]] Group add_fixed_group(std::string name, double dt,
                                        std::optional<int> most_runs) const;
    Step add_set_edit(const detail::ComponentType& type, bool attaches, const Capture& ids,
                      detail::SetEdit edit) const;

    detail::StepLink group_; ///< With no id, the schedule itself.
};

/// A handle to a group. Its steps run at its place in the schedule, whenever they were added. What
/// is said of the group holds for each of them; its conditions are asked once.
class Group : public detail::StepOf<Group>, public StepList {
public:
    Group() = default;

    /// From any thread: all the time that a fixed-step group has dropped, because a frame brought
    /// more than `most_runs` steps. No restore rewinds it. 0 for any other group.
    [[nodiscard]] double dropped_time() const;

private:
    friend StepList;

    explicit Group(const detail::StepLink& link) : StepOf(link), StepList(link) {}
};

} // namespace weft

#pragma once

#include <weft/detail/schedule/step_closures.hpp>
#include <weft/schedule/capture.hpp>
#include <weft/stored.hpp>

#include <array>
#include <cstdint>
#include <string>

namespace weft {

/// A handle to one step of a schedule: a system, a job, a commit, a change to a set, or a group.
///
/// Its modifiers change the step, and return the handle. They throw Error while the schedule is
/// running. Every call throws Error once the step has been removed or its schedule destroyed.
class Step {
public:
    /// A handle to no step, to be assigned later.
    Step() = default;

    /// Starts only when `earlier` has ended: for a conflict that the signatures do not show.
    /// Throws Error unless that is an earlier step of the same schedule.
    Step after(const Step& earlier) const;

    /// Runs only if `condition` returns true at the step's turn. It takes parameters as a job does.
    template <class Fn>
    Step when(Fn condition) const {
        add_condition(
            detail::own_serial_closure<detail::Form::anywhere, bool>(std::move(condition)));
        return *this;
    }

    /// Runs only when `Time::tick` is a multiple of `frames`. Its `Time::dt` is then the time since
    /// its last turn. Throws Error for 0.
    Step every(std::uint64_t frames) const;

    /// Says that what its closures capture is theirs alone, or is only read. Otherwise all steps
    /// whose closures hold a reference or a pointer keep their order, and do not fuse.
    Step independent() const;

    /// Runs on the thread that calls `run`. Such steps keep their order among themselves.
    Step on_main_thread() const;

    /// Runs on one thread, which may be any. A system then visits its entities in storage order
    /// unless it is sorted, and may do what would race in parallel.
    Step serial() const;

    /// Switches it on or off, at any time and from any thread. During a frame, that takes effect
    /// after it. A restore rewinds the switch.
    void enable(bool on = true) const;
    /// The same as `enable(false)`.
    void disable() const { enable(false); }
    /// As it was last set.
    [[nodiscard]] bool enabled() const;
    /// At any time too: takes the step out of its schedule for good, and a group's steps with it.
    /// From a closure or another schedule's step, this switches it off, and it leaves after its
    /// next frame. If a frame has removed a step, `restore` refuses the snapshots from before.
    void remove() const;

    /// As it was given.
    [[nodiscard]] std::string name() const;

protected:
    explicit Step(detail::StepLink link) : link_(std::move(link)) {}
    [[nodiscard]] const detail::StepLink& link() const { return link_; }

private:
    friend class StepList;

    void add_condition(detail::OwnedClosure condition) const;

    detail::StepLink link_;
};

namespace detail {

/// Lets a kind of Step keep its type through the common modifiers.
template <class Self>
class StepOf : public Step {
public:
    StepOf() = default;

    Self after(const Step& earlier) const { return self(Step::after(earlier)); }
    template <class Fn>
    Self when(Fn condition) const {
        return self(Step::when(std::move(condition)));
    }
    Self every(std::uint64_t frames) const { return self(Step::every(frames)); }
    Self independent() const { return self(Step::independent()); }
    Self on_main_thread() const { return self(Step::on_main_thread()); }
    Self serial() const { return self(Step::serial()); }

protected:
    explicit StepOf(StepLink link) : Step(std::move(link)) {}

private:
    Self self(const Step& /*modified*/) const { return static_cast<const Self&>(*this); }
};

} // namespace detail

/// A handle to a system. It visits the entities that have what its functions require, and that
/// pass all that is said here.
class System : public detail::StepOf<System> {
public:
    System() = default;

    /// Only entities that have all of these.
    template <class... Ts>
    System with() const {
        return with(key_for(detail::component_types<std::remove_const_t<Ts>...>));
    }
    /// \copydoc with
    System with(const Key& key) const;

    /// Only entities that have none of these.
    template <class... Ts>
    System without() const {
        return without(key_for(detail::component_types<std::remove_const_t<Ts>...>));
    }
    /// \copydoc without
    System without(const Key& key) const;

    /// Also the entities that are a Ghost. `run` then throws Error if the system writes components.
    System with_ghosts() const;

    /// Only members of `ids`. Throws Error unless it comes from earlier steps of this schedule.
    System in(const Capture& ids) const;

    /// Only the entities that have letters for this system in `R`, a Mailbox or a Timers. It costs
    /// what the letters do, whatever else matches. Throws Error unless the system takes that
    /// resource.
    template <class R>
    System with_mail() const {
        return confine_to_mail(detail::resource_type<R>);
    }

    /// Only entities for which `predicate` is true. It takes parameters as a system does, and is
    /// called for all of them first.
    template <class Fn>
    System filter(Fn predicate) const {
        return add_filter(detail::own_filter(std::move(predicate)));
    }

    /// Only the entities whose `T` others have written since this system last ran, and those that
    /// have begun to match. A `fold`, `index` or `publish` still covers all, but runs only if any
    /// has changed, come or gone. Throws Error unless `T` is tracked.
    template <class T>
    System changed() const {
        return watch(detail::component_type<std::remove_const_t<T>>);
    }

    /// `changed<T>(weft::local)` is for a system that keeps local state in step. A restore does not
    /// rewind what the system has seen, and it then visits all. Throws Error if the system has run.
    template <class T>
    System changed(LocalMode /*local*/) const {
        return make_local().changed<T>();
    }

    /// On one thread, in the order of `Query::sorted_by`.
    template <class Fn>
    System sorted_by(Fn key) const {
        if constexpr (detail::check_closure<Fn, detail::Threading::parallel>()) {
            if constexpr (detail::check_returns_value<Fn>()) {
                set_sorter(std::make_shared<detail::SorterOf<Fn>>(std::move(key), sorter()));
            }
        }
        return *this;
    }

    /// On one thread, in a new random order each time. A `sorted_by` after it breaks its ties in
    /// that order.
    System shuffled() const;

    /// The entities for which the system returns true, or true as its bool of that `number`.
    /// Throws Error if it returns no such bool.
    [[nodiscard]] Capture capture(std::size_t number = 0) const;

    /// The first `N` of those.
    template <std::size_t N>
    [[nodiscard]] std::array<Capture, N> captures() const {
        std::array<Capture, N> all;
        for (std::size_t n = 0; n < N; ++n) {
            all[n] = capture(n);
        }
        return all;
    }

private:
    friend class StepList;

    explicit System(detail::StepLink link) : StepOf(std::move(link)) {}
    [[nodiscard]] Key key_for(detail::ComponentTypes types) const;
    System add_filter(detail::OwnedClosure predicate) const;
    System confine_to_mail(const detail::ComponentType& mailbox) const;
    System make_local() const;
    System watch(const detail::ComponentType& type) const;
    [[nodiscard]] std::shared_ptr<const detail::Sorter> sorter() const;
    void set_sorter(std::shared_ptr<const detail::Sorter> sorter) const;
};

} // namespace weft

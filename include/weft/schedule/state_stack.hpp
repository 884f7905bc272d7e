#pragma once

#include <weft/stored.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace weft {

class Schedule;
class World;

namespace detail {
class States;
enum class Transition : std::uint8_t { enter, exit, pause, resume };
} // namespace detail

/// A game's states: a stack of schedules, of which only the top one runs. It shares in owning
/// them, and one can be on it more than once. Any thread may call it at any time, except to move
/// or destroy it. Destroying it calls no callback.
///
/// A change is made at once, with its callbacks (see `Schedule::on_enter`). But one that is asked
/// for while the stack runs a frame or a callback is made when that has ended, and one from any
/// other step or closure at the next `run`; in the order of asking, which in a frame is that
/// of the steps. If a callback throws,
/// its change still stands, and the first exception is rethrown after the other changes.
///
/// Once a change has been asked for in a frame, no further fixed step starts in it. What a state's
/// callbacks stage is committed when they return.
///
/// The stack, with the changes that are waiting, is part of the snapshots of its states' world. A
/// restore puts both back, and calls no callback. A schedule that has left the stack lives for as
/// long as a snapshot could bring it back. Files hold the stack too, by the names of
/// its schedules, which must exist at the load. It is in no hash.
class StateStack {
public:
    /// It joins a world's snapshots with its first state that is not local.
    StateStack();

    /// It joins this world's snapshots at once, so that a restore can also make it empty again.
    explicit StateStack(World& world);

    /// `StateStack(weft::local)` is in no snapshot or file, as the menus of one player are not.
    explicit StateStack(LocalMode local);
    /// Takes over its states. The calls of the other then throw Error.
    StateStack(StateStack&& other) noexcept;
    /// Replaces its states with the other's. The calls of the other then throw Error.
    StateStack& operator=(StateStack&& other) noexcept;
    StateStack(const StateStack&) = delete;
    StateStack& operator=(const StateStack&) = delete;
    ~StateStack();

    /// Pauses the top state, and enters this one.
    void push(const Schedule& state);
    /// Exits the top state, and resumes the one below. Throws Error if there would be none to exit.
    void pop();
    /// Exits the top state, if there is one, and enters this one in its place.
    void replace(const Schedule& state);

    /// Runs a frame of the top state, if there is one, and then makes the changes asked for, also
    /// if the frame throws. Throws Error in a step, a closure or a callback.
    void run(double dt);

    /// How many states it has, without the changes that are waiting.
    [[nodiscard]] std::size_t size() const;
    /// Whether it has none.
    [[nodiscard]] bool empty() const { return size() == 0; }
    /// Whether that is the one that runs.
    [[nodiscard]] bool is_top(const Schedule& state) const;

private:
    [[nodiscard]] detail::States& states() const;

    std::shared_ptr<detail::States> states_;
};

} // namespace weft

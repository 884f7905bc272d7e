#pragma once

// The user's code in a schedule, with its types erased.

#include <weft/world.hpp>

#include <functional>
#include <memory>

namespace weft::detail {

/// Code that runs while no step does.
struct ExclusiveFn {
    explicit operator bool() const { return call != nullptr; }

    void (*call)(void* object, World& world) = nullptr;
    std::shared_ptr<void> object;
    OwnedState state = {};
};

/// The user's closure inside one of Weft's wrappers, which names it `given`; or else `fn` itself.
template <class Fn>
auto& given_in(Fn& fn) {
    if constexpr (requires { typename Fn::WeftWrapper; }) {
        return fn.given;
    } else {
        return fn;
    }
}

/// What snapshots must copy of a closure that a schedule owns: all of it, if it is `mutable`, or
/// a `std::function`, which may hide such a closure.
template <class Fn>
OwnedState state_of(Fn& fn) {
    if constexpr (
        requires { requires Signature<Fn>::is_mutable; } || requires { fn.target_type(); }) {
        OwnedState state = OwnedState::for_files(fn);
        state.is_mutable_closure = !std::is_empty_v<Fn>;
        return state;
    } else {
        return {};
    }
}

/// Notes what a schedule must know of the user's closure that `owned` calls.
template <class Fn>
OwnedClosure calling(OwnedClosure owned, Fn& fn) {
    owned.holds_address = may_hold_address<Fn>();
    owned.state = state_of(fn);
    return owned;
}

/// A structural call on the members of a set.
using SetEdit = std::function<void(World&, const IdSet&)>;

template <class Fn>
concept TakesWorld = std::is_same_v<typename Signature<Fn>::Parameters, TypeList<World&>> ||
                     std::is_same_v<typename Signature<Fn>::Parameters, TypeList<const World&>>;

template <class Fn>
constexpr bool check_no_world() {
    constexpr bool named = requires { requires Signature<Fn>::Own::template has<World>; };
    static_assert(!named, "weft: only a job can take the World, and then it takes nothing else");
    return !named;
}

/// For a closure that is called for each entity.
template <class Fn, bool Mutable = false>
OwnedClosure own_row_closure(Fn fn) {
    if constexpr (check_closure<Fn, Threading::serial>()) {
        if constexpr (check_captures<Fn>()) {
            constexpr Race race = race_in<Fn>(Mutable || Signature<Fn>::is_mutable);
            const auto object = std::make_shared<Fn>(std::move(fn));
            OwnedClosure owned{&kernel_of<Fn, Threading::serial>, nullptr, race, object};
            if constexpr (race == Race::none) {
                owned.parallel = &kernel_of<Fn, Threading::parallel>;
            }
            return calling(std::move(owned), *object);
        }
    }
    return {};
}

template <class Fn, bool Mutable = false>
OwnedClosure own_filter(Fn fn) {
    if constexpr (check_closure<Fn, Threading::serial>()) {
        if constexpr (check_returns_bool<Fn>()) {
            return own_row_closure<Fn, Mutable>(std::move(fn));
        }
    }
    return {};
}

/// For a closure that runs on one thread, takes what fits `Widest`, and returns `Result`.
template <Form Widest, class Result, class Fn>
OwnedClosure own_serial_closure(Fn fn) {
    if constexpr (!check_no_world<Fn>()) {
        return {};
    } else if constexpr (check_parameters<Fn, Widest>()) {
        if constexpr (std::is_void_v<Result> ? std::is_void_v<ResultOf<Fn>>
                                             : std::is_same_v<ResultOf<Fn>, bool>) {
            const auto object = std::make_shared<Fn>(std::move(fn));
            return calling({.serial = &kernel_of<Fn, Threading::serial>, .object = object},
                           given_in(*object));
        } else if constexpr (std::is_void_v<Result>) {
            check_returns_nothing<Fn>();
        } else {
            check_returns_bool<Fn>();
        }
    }
    return {};
}

/// For a closure that takes a World, or what `World::access` allows.
template <class Fn>
ExclusiveFn make_exclusive(Fn fn) {
    const auto shared = std::make_shared<Fn>(std::move(fn));
    const auto call = [](void* object, World& world) {
        if constexpr (TakesWorld<Fn>) {
            (*static_cast<Fn*>(object))(world);
        } else {
            world.access(*static_cast<Fn*>(object));
        }
    };
    return {call, shared, state_of(given_in(*shared))};
}

/// One of the two.
struct JobBody {
    OwnedClosure owned;
    ExclusiveFn exclusive;
};

template <class Fn>
JobBody make_job(Fn fn) {
    if constexpr (TakesWorld<Fn>) {
        return {{}, make_exclusive(std::move(fn))};
    } else {
        return {own_serial_closure<Form::anywhere, void>(std::move(fn)), {}};
    }
}

/// A closure whose first parameter is a set, as one without it.
template <class Fn, class Parameters = typename Signature<Fn>::Parameters>
struct GivenSet {
    static_assert(!std::is_same_v<Fn, Fn>,
                  "weft: a job that is given a Capture takes 'const weft::IdSet&' first");
};

template <class Fn, class Set, class... Ps>
    requires std::is_same_v<std::remove_cvref_t<Set>, IdSet>
struct GivenSet<Fn, TypeList<Set, Ps...>> {
    using WeftWrapper = void;

    auto operator()(Ps... arguments) { return given(*ids, arguments...); }

    Fn given;
    const IdSet* ids;
};

} // namespace weft::detail

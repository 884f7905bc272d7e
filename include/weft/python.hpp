#pragma once

/// \file
/// Hands a C++ model to Python, from a module that is written with pybind11. Link `weft::weft`.

#include <weft/schedule.hpp>

#include <pybind11/pybind11.h>

#include <concepts>
#include <memory>
#include <vector>

namespace weft {

namespace detail {

/// What a model's module gives to Weft's own. Each has a copy of the library, so both must be of
/// one release, which the name of the capsule says.
struct Handover {
    static constexpr const char* capsule_name = "weft 0.3.0";

    std::shared_ptr<void> owner;
    World* world;
    std::vector<Schedule*> schedules;
};

} // namespace detail

/// The way from C++ to the package `weft`.
namespace python {

/// Returns a `weft.World`; or, given schedules, a tuple of that and a `weft.Schedule` for each.
/// They keep `owner` alive, which must own them all. Hand each world over once, with all the
/// schedules that Python is to run, since each `weft.World` keeps its own calls apart.
///
/// Throws Error for a schedule of another world.
template <std::same_as<Schedule>... Schedules>
pybind11::object hand_over(std::shared_ptr<void> owner, World& world, Schedules&... schedules) {
    if ((... || (&schedules.world() != &world))) {
        throw Error("weft: hand_over was given a Schedule of another world");
    }
    detail::Handover handover{std::move(owner), &world, {&schedules...}};
    return pybind11::module_::import("weft._world")
        .attr("adopt")(pybind11::capsule(&handover, detail::Handover::capsule_name));
}

} // namespace python

} // namespace weft

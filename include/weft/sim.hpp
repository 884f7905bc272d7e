#pragma once

/// \file
/// Tools for simulations. Each works in parallel, and gives one result on any thread count.

#include <weft/field.hpp>
#include <weft/series.hpp>
#include <weft/sim/box.hpp>
#include <weft/sim/cell_space.hpp>
#include <weft/sim/contest.hpp>
#include <weft/sim/events.hpp>
#include <weft/sim/grid.hpp>
#include <weft/sim/group_by.hpp>
#include <weft/sim/mailbox.hpp>
#include <weft/sim/point_space.hpp>
#include <weft/sim/reorder.hpp>
#include <weft/sim/rng.hpp>
#include <weft/sim/timers.hpp>
#include <weft/sweep.hpp>
#include <weft/trajectory.hpp>

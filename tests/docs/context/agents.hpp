#pragma once

#include "common.hpp"

#include <weft/sim.hpp>

extern int first_step, step;

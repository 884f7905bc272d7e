#pragma once

#include "common.hpp"

#include <weft/io.hpp>
#include <weft/sim.hpp>

#include <cmath>

extern int first_step, step;

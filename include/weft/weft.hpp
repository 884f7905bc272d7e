#pragma once

/// \file
/// The container: everything needed to build a world, fill it and run passes over it.

#include <weft/builder.hpp>
#include <weft/entity.hpp>
#include <weft/error.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/limits.hpp>
#include <weft/stats.hpp>
#include <weft/world.hpp>

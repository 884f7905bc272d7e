#pragma once

/// \file
/// The container: everything needed to build a world, fill it and run passes over it.
/// Change detection, the hierarchy, relations, prefabs, bulk creation, `local`, `Mut`,
/// `get_or_create` and `lookup` have headers of their own.

#include <weft/builder.hpp>
#include <weft/entity.hpp>
#include <weft/error.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/limits.hpp>
#include <weft/query.hpp>
#include <weft/resource.hpp>
#include <weft/stage.hpp>
#include <weft/stats.hpp>
#include <weft/time.hpp>
#include <weft/view.hpp>
#include <weft/world.hpp>

#pragma once

/// \file
/// Types by name, for scripts, mods and tools: `Builder::with_dynamic` makes one at run time, and
/// these calls reach any registered type without its C++ definition.

#include <weft/builder.hpp>
#include <weft/dynamic/changes.hpp>
#include <weft/dynamic/entities.hpp>
#include <weft/dynamic/member.hpp>
#include <weft/dynamic/pass.hpp>
#include <weft/dynamic/tables.hpp>
#include <weft/dynamic/type.hpp>
#include <weft/dynamic/value.hpp>

#pragma once

/// \file
/// State that belongs to this process, and not to the simulation.

#include <weft/stored.hpp>

namespace weft {

/// A storage mode for `Builder::with` and `Builder::resource`, like `plain`: the type is in no
/// hash, diff, file or pack, and a restore leaves it on the entities that stay. Such a component is
/// toggled. Given to `Changes`, `Removals` or `System::changed`, it makes a reader that a restore
/// does not rewind.
inline constexpr detail::Local local;

} // namespace weft

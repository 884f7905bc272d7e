#pragma once

#include <weft/builder.hpp>

namespace weft::mpi {

/// A Builder for one rank's part of a shared world. It has Ghost and GlobalId registered already.
/// Every rank must add the same types, in any order, and say how each that travels is stored.
[[nodiscard]] Builder builder();

} // namespace weft::mpi

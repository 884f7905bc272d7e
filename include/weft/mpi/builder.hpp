#pragma once

#include <weft/builder.hpp>

namespace weft::mpi {

/// A Builder for one rank's part of a shared world. It has Ghost and GlobalId registered already.
/// Every rank must add the same types, in any order, and Weft must be able to store each that
/// travels.
[[nodiscard]] Builder builder();

} // namespace weft::mpi

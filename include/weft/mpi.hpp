#pragma once

/// \file
/// One simulation, or many, over several processes. Link `weft::mpi`.

#include <weft/io.hpp>
#include <weft/mpi/builder.hpp>
#include <weft/mpi/checkpoint.hpp>
#include <weft/mpi/decomposition.hpp>
#include <weft/mpi/ensemble.hpp>
#include <weft/mpi/ghosts.hpp>
#include <weft/mpi/global_id.hpp>
#include <weft/mpi/link.hpp>
#include <weft/mpi/mail.hpp>
#include <weft/mpi/migrate.hpp>
#include <weft/mpi/ranks.hpp>

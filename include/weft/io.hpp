#pragma once

/// \file
/// Snapshots, hashes, files and export. Link `weft::io`.

#include <weft/io/compare.hpp>
#include <weft/io/conversions.hpp>
#include <weft/io/export.hpp>
#include <weft/io/file.hpp>
#include <weft/io/outside.hpp>
#include <weft/io/pack.hpp>
#include <weft/io/serialized.hpp>
#include <weft/io/snapshot.hpp>
#include <weft/weft.hpp>

#pragma once

#include "life/model.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace life {

inline constexpr std::string_view r_pentomino = "b2o$2o$bo!";

/// The live cells of a run-length encoded pattern, whose top left corner is at (0, 0).
/// Throws std::runtime_error, which names the line, for anything that it cannot read.
std::vector<Cell> parse_rle(std::string_view text);

/// Parses a file. Its errors name the file too.
std::vector<Cell> read_rle(const std::string& path);

/// The pattern in that file, or with an empty path the R-pentomino.
inline std::vector<Cell> read_start(const std::string& path) {
    return path.empty() ? parse_rle(r_pentomino) : read_rle(path);
}

} // namespace life

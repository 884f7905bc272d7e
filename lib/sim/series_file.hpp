#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace weft::detail {

/// The part of a Series' file that a run keeps when it resumes.
struct KeptLines {
    std::uintmax_t length = 0; ///< Up to the end of the last such line, without its line break.
    std::size_t rows = 0;
    std::string line_end = "\n";
};

/// Throws Error, which names the cause, unless the file can go on from `first_step`.
KeptLines read_kept_lines(const std::filesystem::path& path,
                          const std::vector<std::string>& columns, std::int64_t first_step);

} // namespace weft::detail

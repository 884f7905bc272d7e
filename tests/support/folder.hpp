#pragma once

#include <filesystem>
#include <random>
#include <string>

namespace test {

/// A new, empty folder, which is deleted with all that it holds.
struct TemporaryFolder {
    TemporaryFolder() {
        std::random_device entropy;
        do {
            path = std::filesystem::temp_directory_path() / ("weft-" + std::to_string(entropy()));
        } while (!std::filesystem::create_directory(path));
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() { std::filesystem::remove_all(path); }

    std::filesystem::path path;
};

} // namespace test

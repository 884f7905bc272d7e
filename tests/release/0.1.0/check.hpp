#pragma once

#include <weft/error.hpp>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <type_traits>

#define CHECK(...) release::check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_THROWS(...) CHECK(release::throws([&] { static_cast<void>(__VA_ARGS__); }))
#define CHECK_TYPE(expression, ...) static_assert(std::is_same_v<decltype(expression), __VA_ARGS__>)

namespace release {

inline std::atomic<int> failures = 0;

inline void check(bool holds, const char* text, const char* file, int line) {
    if (!holds) {
        ++failures;
        std::fprintf(stderr, "%s:%d: failed: %s\n", file, line, text);
    }
}

template <class Exception = weft::Error, class Fn>
bool throws(const Fn& fn) {
    try {
        fn();
    } catch (const Exception&) {
        return true;
    }
    return false;
}

inline int exit_status() {
    return failures == 0 ? 0 : 1;
}

class TemporaryDirectory {
public:
    TemporaryDirectory() {
        std::random_device entropy;
        do {
            path_ = std::filesystem::temp_directory_path() /
                    ("weft-release-" + std::to_string(entropy()));
        } while (!std::filesystem::create_directory(path_));
    }
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::filesystem::path operator/(const char* name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

} // namespace release

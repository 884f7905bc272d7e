#pragma once

// The system's files, for `weft::io`. Its failures are thrown as std::system_error.

#include "support/utility.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

namespace weft::detail {

/// An open file: a descriptor, or a handle of Windows.
class FileHandle : NonCopyable {
public:
    static constexpr std::intptr_t none = -1;

    explicit FileHandle(std::intptr_t value = none) : value_(value) {}
    ~FileHandle() { reset(none); }

    [[nodiscard]] std::intptr_t get() const { return value_; }
    [[nodiscard]] bool is_open() const { return value_ != none; }
    void reset(std::intptr_t value) noexcept;

private:
    std::intptr_t value_;
};

/// One read or write takes no more: macOS refuses 2 GiB, and Windows counts in 32 bits.
inline constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

/// A regular file, to read.
class InputFile {
public:
    explicit InputFile(const std::filesystem::path& path);

    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// For any thread. Returns how many bytes it read, which is 0 only at the end.
    [[nodiscard]] std::size_t read_some(std::uint64_t offset, std::span<std::byte> to) const;

private:
    FileHandle file_;
    std::uint64_t size_ = 0;
};

/// A temporary file beside `path`, which takes its place only when it is whole and on the disk.
///
/// The result is that of a shell's redirection. Links are followed, and the old file keeps its
/// owner, group, permissions and other names. Where a rename would lose one of those, the finished
/// file is copied over the old one instead. A path such as /dev/stdout names an open stream, which
/// is written directly.
class ReplacingFile : NonCopyable {
public:
    explicit ReplacingFile(const std::filesystem::path& path);
    ~ReplacingFile();

    void write(std::span<const std::byte> bytes);
    void commit();

private:
    void copy_over_target();

    std::filesystem::path target_;
    std::filesystem::path temporary_; ///< Empty for a stream, and once it is not ours to delete.
    FileHandle file_;
    bool can_rename_ = true;
};

} // namespace weft::detail

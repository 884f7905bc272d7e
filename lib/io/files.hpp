#pragma once

// The dealings with the operating system. Its failures are thrown as std::system_error.

#include "support/utility.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace weft::detail {

class Descriptor : NonCopyable {
public:
    explicit Descriptor(int number = -1) : number_(number) {}
    ~Descriptor() { reset(-1); }

    [[nodiscard]] int get() const { return number_; }
    void reset(int number) noexcept;

private:
    int number_;
};

/// Bytes to read: a file, or memory.
class Source {
public:
    explicit Source(const std::filesystem::path& path);
    explicit Source(std::span<const std::byte> memory) : memory_(memory), size_(memory.size()) {}

    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// For any thread. It must lie within the size.
    void read(std::uint64_t offset, std::span<std::byte> to) const;

private:
    Descriptor file_;
    std::span<const std::byte> memory_;
    std::uint64_t size_ = 0;
};

/// A temporary file beside `path`, which takes its place only when it is whole and on the disk.
///
/// The result is that of a shell's redirection. Links are followed, and the old file keeps its
/// owner, group, permissions and other names. Where a rename would lose one of those, the finished
/// file is copied over the old one instead. A path such as /dev/stdout names an open stream, which
/// is written directly.
class AtomicFile : NonCopyable {
public:
    explicit AtomicFile(const std::filesystem::path& path);
    ~AtomicFile();

    void write(std::span<const std::byte> bytes);
    void commit();

private:
    void copy_over_target();

    std::filesystem::path target_;
    std::filesystem::path temporary_; ///< Empty for a stream, and once it is not ours to delete.
    Descriptor file_;
    bool can_rename_ = true;
    std::vector<std::byte> pending_;
};

/// Calls `fill` and commits. Throws Error, which names the path, if the system refuses.
void write_atomically(const std::filesystem::path& path, FunctionRef<void(AtomicFile&)> fill);

} // namespace weft::detail

#pragma once

#include "platform/files.hpp"

#include <optional>
#include <vector>

namespace weft::detail {

/// Bytes to read: a file, or memory. The system's failures are thrown as std::system_error.
class Source {
public:
    explicit Source(const std::filesystem::path& path) : file_(std::in_place, path) {}
    explicit Source(std::span<const std::byte> memory) : memory_(memory) {}

    [[nodiscard]] std::uint64_t size() const { return file_ ? file_->size() : memory_.size(); }
    /// For any thread. It must lie within the size.
    void read(std::uint64_t offset, std::span<std::byte> to) const;

private:
    std::optional<InputFile> file_;
    std::span<const std::byte> memory_;
};

/// A ReplacingFile that gathers small writes.
class AtomicFile {
public:
    explicit AtomicFile(const std::filesystem::path& path) : file_(path) {}

    void write(std::span<const std::byte> bytes);
    void commit();

private:
    ReplacingFile file_;
    std::vector<std::byte> pending_;
};

/// Calls `fill` and commits. Throws Error, which names the path, if the system refuses.
void write_atomically(const std::filesystem::path& path, FunctionRef<void(AtomicFile&)> fill);

} // namespace weft::detail

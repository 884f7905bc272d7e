#include "io/files.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fcntl.h>
#include <optional>
#include <string>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace weft::detail {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t buffer_bytes = std::size_t{64} << 10;

void require(bool succeeded) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category());
    }
}

void require_regular(const struct stat& status) {
    if (S_ISDIR(status.st_mode)) {
        throw std::system_error(EISDIR, std::generic_category());
    }
    if (!S_ISREG(status.st_mode)) {
        throw std::system_error(EINVAL, std::generic_category(), "not a regular file");
    }
}

void write_all(const Descriptor& file, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
        require(count >= 0 || errno == EINTR);
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

/// The descriptor that a path such as /dev/fd/1 names.
std::optional<int> descriptor_named(const fs::path& path) {
    const std::string name = path.filename();
    int number = 0;
    std::error_code missing;
    const bool is_number = std::from_chars(name.data(), name.data() + name.size(), number).ptr ==
                           name.data() + name.size();
    return is_number && !name.empty() &&
                   fs::equivalent(path.parent_path() / ".", "/dev/fd", missing)
               ? std::optional(number)
               : std::nullopt;
}

/// Where a chain of links ends: at a file, at a name that is not there yet, or at a descriptor.
fs::path follow_links(fs::path path) {
    constexpr int most_links = 40;
    for (int links = 0; !descriptor_named(path) && fs::is_symlink(path); ++links) {
        if (links == most_links) {
            throw std::system_error(ELOOP, std::generic_category());
        }
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

} // namespace

void Descriptor::reset(int number) noexcept {
    if (const int old = std::exchange(number_, number); old >= 0) {
        close(old);
    }
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
Source::Source(const std::filesystem::path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status {};
    require(file_.get() >= 0 && fstat(file_.get(), &status) == 0);
    require_regular(status);
    size_ = static_cast<std::uint64_t>(status.st_size);
}

void Source::read(std::uint64_t offset, std::span<std::byte> to) const {
    if (file_.get() < 0) {
        std::ranges::copy(memory_.subspan(offset, to.size()), to.begin());
        return;
    }
    while (!to.empty()) {
        const ssize_t count = pread(file_.get(), to.data(), to.size(), static_cast<off_t>(offset));
        require(count >= 0 || errno == EINTR);
        if (count == 0) {
            throw Error("it was truncated while it was being read");
        }
        const auto done = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
        to = to.subspan(done);
        offset += done;
    }
}

AtomicFile::AtomicFile(const std::filesystem::path& path) : target_(follow_links(path)) {
    if (const std::optional<int> stream = descriptor_named(target_)) {
        std::fflush(nullptr); // What the program has printed so far comes first.
        file_.reset(fcntl(*stream, F_DUPFD_CLOEXEC, 0));
        require(file_.get() >= 0);
        return;
    }
    struct stat old {};
    const bool exists = stat(target_.c_str(), &old) == 0;
    if (exists) {
        require_regular(old);
        if ((old.st_mode & 0222) == 0) {
            throw std::system_error(EACCES, std::generic_category(), "it is read-only");
        }
        require(faccessat(AT_FDCWD, target_.c_str(), W_OK, AT_EACCESS) == 0);
    }
    const std::string stem =
        target_.filename().string().substr(0, 200) + '.' + std::to_string(getpid());
    for (unsigned attempt = 0; file_.get() < 0; ++attempt) {
        temporary_ = target_.parent_path() / (stem + '-' + std::to_string(attempt) + ".tmp");
        file_.reset(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? 0600 : 0666));
        require(file_.get() >= 0 || errno == EEXIST);
    }
    if (exists) {
        can_rename_ = old.st_nlink == 1 && fchown(file_.get(), old.st_uid, old.st_gid) == 0;
    }
    if (exists && can_rename_) {
        // Not all file systems have permissions.
        static_cast<void>(fchmod(file_.get(), old.st_mode & 0777));
    }
}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    if (pending_.size() + bytes.size() > buffer_bytes) {
        write_all(file_, pending_);
        pending_.clear();
    }
    if (bytes.size() > buffer_bytes) {
        write_all(file_, bytes);
    } else {
        pending_.insert(pending_.end(), bytes.begin(), bytes.end());
    }
}

/// Room is made first, so a full disk leaves the old contents. After that, a failure or a kill
/// leaves the new ones in the temporary file.
void AtomicFile::copy_over_target() {
    const Source source(temporary_);
    const auto size = static_cast<off_t>(source.size());
    const Descriptor target(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
    struct stat old {};
    require(target.get() >= 0 && fstat(target.get(), &old) == 0);
    if (const int error = size > 0 ? posix_fallocate(target.get(), 0, size) : 0; error != 0) {
        require(ftruncate(target.get(), old.st_size) == 0);
        throw std::system_error(error, std::generic_category());
    }

    pending_.resize(buffer_bytes);
    const fs::path finished = std::exchange(temporary_, {});
    for (std::uint64_t at = 0; at < source.size(); at += buffer_bytes) {
        const auto piece = std::span(pending_).first(std::min(buffer_bytes, source.size() - at));
        source.read(at, piece);
        write_all(target, piece);
    }
    require(ftruncate(target.get(), size) == 0 && fsync(target.get()) == 0);
    unlink(finished.c_str());
}

void AtomicFile::commit() {
    const fs::path folder = target_.parent_path() / ".";
    write_all(file_, pending_);
    if (temporary_.empty()) {
        return;
    }
    require(fsync(file_.get()) == 0);
    if (!can_rename_) {
        return copy_over_target();
    }
    require(rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    // So that the new name survives a power cut too. Not all file systems allow it.
    if (const Descriptor directory(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
        directory.get() >= 0) {
        static_cast<void>(fsync(directory.get()));
    }
}

void write_atomically(const std::filesystem::path& path, FunctionRef<void(AtomicFile&)> fill) {
    try {
        AtomicFile file(path);
        fill(file);
        file.commit();
    } catch (const std::system_error& error) {
        throw Error("weft: cannot write " + path.string() + ": " + error.what());
    }
}

} // namespace weft::detail

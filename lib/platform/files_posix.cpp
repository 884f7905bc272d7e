#include "platform/files.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <fcntl.h>
#include <optional>
#include <string>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__linux__)
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <copyfile.h>
#endif

#include <iostream>
#include <utility>
#include <vector>

namespace weft::detail {

namespace {

namespace fs = std::filesystem;

int native(const FileHandle& file) {
    return static_cast<int>(file.get());
}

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

void write_all(const FileHandle& file, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t count =
            ::write(native(file), bytes.data(), std::min(bytes.size(), most_bytes_at_once));
        require(count >= 0 || errno == EINTR);
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

/// Waits until the data is on the disk.
bool flush(const FileHandle& file) {
#if defined(F_FULLFSYNC)
    // On macOS, fsync leaves it in the drive's cache. Not all file systems have this.
    if (fcntl(native(file), F_FULLFSYNC) == 0) {
        return true;
    }
#endif
    return fsync(native(file)) == 0;
}

/// Makes room on the disk for the file to grow to `size`. Returns an error number, or 0.
int reserve(const FileHandle& file, [[maybe_unused]] off_t old_size, off_t size) {
#if defined(F_PREALLOCATE)
    fstore_t room{F_ALLOCATEALL, F_PEOFPOSMODE, 0, size - old_size, 0};
    return size <= old_size || fcntl(native(file), F_PREALLOCATE, &room) == 0 ? 0 : errno;
#else
    return posix_fallocate(native(file), 0, size);
#endif
}

#if defined(__linux__)
/// `call(buffer, size)` is one of the calls that read extended attributes. Nothing if it fails.
template <class Call>
std::optional<std::string> read_attributes(Call call) {
    std::string text(std::size_t{64} << 10, '\0'); // The most that Linux allows.
    const ssize_t size = call(text.data(), text.size());
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
    return size >= 0 || errno == ENOTSUP ? std::optional(std::move(text)) : std::nullopt;
}
#endif

/// Gives a new file the ACL and the extended attributes of the old. Returns false if it cannot.
bool copy_attributes(const fs::path& from, const FileHandle& to) {
#if defined(__linux__)
    // It may have taken one from its folder.
    if (fremovexattr(native(to), "system.posix_acl_access") != 0 && errno != ENODATA &&
        errno != ENOTSUP) {
        return false;
    }
    const auto names = read_attributes(
        [&](char* list, std::size_t size) { return listxattr(from.c_str(), list, size); });
    for (std::size_t at = 0; names && at < names->size(); at = names->find('\0', at) + 1) {
        const char* const name = names->c_str() + at;
        const auto value = read_attributes([&](char* bytes, std::size_t size) {
            return getxattr(from.c_str(), name, bytes, size);
        });
        const auto own = read_attributes([&](char* bytes, std::size_t size) {
            return fgetxattr(native(to), name, bytes, size);
        });
        if (!value ||
            (value != own && fsetxattr(native(to), name, value->data(), value->size(), 0) != 0)) {
            return false;
        }
    }
    return names.has_value();
#elif defined(__APPLE__)
    const FileHandle old(open(from.c_str(), O_RDONLY | O_CLOEXEC));
    return old.is_open() &&
           fcopyfile(native(old), native(to), nullptr, COPYFILE_ACL | COPYFILE_XATTR) == 0;
#else
    return false;
#endif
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

void FileHandle::reset(std::intptr_t value) noexcept {
    if (is_open()) {
        close(native(*this));
    }
    value_ = value;
}

// Without O_NONBLOCK, opening a pipe would wait for a writer.
InputFile::InputFile(const fs::path& path)
    : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    struct stat status {};
    require(file_.is_open() && fstat(native(file_), &status) == 0);
    require_regular(status);
    size_ = static_cast<std::uint64_t>(status.st_size);
}

std::size_t InputFile::read_some(std::uint64_t offset, std::span<std::byte> to) const {
    for (;;) {
        const ssize_t count =
            pread(native(file_), to.data(), std::min(to.size(), most_bytes_at_once),
                  static_cast<off_t>(offset));
        if (count >= 0) {
            return static_cast<std::size_t>(count);
        }
        require(errno == EINTR);
    }
}

ReplacingFile::ReplacingFile(const std::filesystem::path& path) : target_(follow_links(path)) {
    if (const std::optional<int> stream = descriptor_named(target_)) {
        std::cout.flush(); // What the program has printed so far comes first.
        std::clog.flush();
        std::fflush(nullptr);
        file_.reset(fcntl(*stream, F_DUPFD_CLOEXEC, 0));
        require(file_.is_open());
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
    for (unsigned attempt = 0; !file_.is_open(); ++attempt) {
        temporary_ = target_.parent_path() / (stem + '-' + std::to_string(attempt) + ".tmp");
        file_.reset(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         exists ? 0600 : 0666));
        require(file_.is_open() || errno == EEXIST);
    }
    if (exists) {
        can_rename_ = old.st_nlink == 1 && fchown(native(file_), old.st_uid, old.st_gid) == 0 &&
                      copy_attributes(target_, file_);
    }
    if (exists && can_rename_) {
        // Not all file systems have permissions.
        static_cast<void>(fchmod(native(file_), old.st_mode & 0777));
    }
}

ReplacingFile::~ReplacingFile() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void ReplacingFile::write(std::span<const std::byte> bytes) {
    write_all(file_, bytes);
}

/// Room is made first, so a full disk leaves the old contents. After that, a failure or a kill
/// leaves the new ones in the temporary file.
void ReplacingFile::copy_over_target() {
    const InputFile source(temporary_);
    const auto size = static_cast<off_t>(source.size());
    // Where the file system cannot reserve room, the C library does so by reading and writing.
    FileHandle target(open(target_.c_str(), O_RDWR | O_CLOEXEC));
    if (!target.is_open() && errno == EACCES) {
        target.reset(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
    }
    struct stat old {};
    require(target.is_open() && fstat(native(target), &old) == 0);
    if (const int error = size > 0 ? reserve(target, old.st_size, size) : 0; error != 0) {
        require(ftruncate(native(target), old.st_size) == 0);
        throw std::system_error(error, std::generic_category());
    }

    std::vector<std::byte> buffer(std::size_t{64} << 10);
    const fs::path finished = std::exchange(temporary_, {});
    std::uint64_t at = 0;
    while (const std::size_t count = source.read_some(at, buffer)) {
        write_all(target, std::span(buffer).first(count));
        at += count;
    }
    require(ftruncate(native(target), size) == 0 && flush(target));
    unlink(finished.c_str());
}

void ReplacingFile::commit() {
    const fs::path folder = target_.parent_path() / ".";
    if (temporary_.empty()) {
        return;
    }
    require(flush(file_));
    if (!can_rename_) {
        return copy_over_target();
    }
    require(rename(temporary_.c_str(), target_.c_str()) == 0);
    temporary_.clear();
    // So that the new name survives a power cut too. Not all file systems allow it.
    if (const FileHandle directory(open(folder.c_str(), O_RDONLY | O_CLOEXEC));
        directory.is_open()) {
        static_cast<void>(flush(directory));
    }
}

} // namespace weft::detail

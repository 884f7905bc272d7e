#include "io/files.hpp"

#include <weft/error.hpp>

#include <algorithm>
#include <cerrno>
#include <fcntl.h>
#include <string>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace weft::detail {

namespace {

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

AtomicFile::AtomicFile(const std::filesystem::path& path) : target_(path) {
    // A link is kept, and so are the old file's permissions.
    struct stat old {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists) {
        require_regular(old);
        target_ = std::filesystem::canonical(path);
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
        static_cast<void>(
            fchmod(file_.get(), old.st_mode & 0777)); // Not all file systems have them.
    }
}

AtomicFile::~AtomicFile() {
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    if (pending_.size() + bytes.size() > buffer_bytes) {
        write_through(pending_);
        pending_.clear();
    }
    if (bytes.size() > buffer_bytes) {
        write_through(bytes);
    } else {
        pending_.insert(pending_.end(), bytes.begin(), bytes.end());
    }
}

void AtomicFile::write_through(std::span<const std::byte> bytes) const {
    while (!bytes.empty()) {
        const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
        require(count >= 0 || errno == EINTR);
        bytes = bytes.subspan(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    }
}

void AtomicFile::commit() {
    const std::filesystem::path folder = target_.parent_path() / ".";
    write_through(pending_);
    require(fsync(file_.get()) == 0 && rename(temporary_.c_str(), target_.c_str()) == 0);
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

#include "platform/files.hpp"

#include <algorithm>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <windows.h>

namespace weft::detail {

namespace {

namespace fs = std::filesystem;

HANDLE native(const FileHandle& file) {
    return reinterpret_cast<HANDLE>(file.get());
}

/// The commonest failures get the words that they have on other systems.
void require(bool succeeded) {
    if (succeeded) {
        return;
    }
    const DWORD error = GetLastError();
    if (error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND) {
        throw std::system_error(ENOENT, std::generic_category());
    }
    throw std::system_error(static_cast<int>(error), std::system_category());
}

/// Others may read, write and delete it meanwhile, as they may elsewhere.
std::intptr_t open_file(const fs::path& path, DWORD access, DWORD creation, DWORD flags = 0,
                        SECURITY_ATTRIBUTES* rights = nullptr) {
    return reinterpret_cast<std::intptr_t>(
        CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    rights, creation, FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

BY_HANDLE_FILE_INFORMATION describe_regular(const FileHandle& file) {
    if (GetFileType(native(file)) != FILE_TYPE_DISK) {
        throw std::system_error(EINVAL, std::generic_category(), "not a regular file");
    }
    BY_HANDLE_FILE_INFORMATION status{};
    require(GetFileInformationByHandle(native(file), &status) != 0);
    if ((status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
        throw std::system_error(EISDIR, std::generic_category());
    }
    return status;
}

/// The path of an open file, with all links followed.
fs::path final_path(const FileHandle& file) {
    std::wstring path(GetFinalPathNameByHandleW(native(file), nullptr, 0, 0), L'\0');
    path.resize(
        GetFinalPathNameByHandleW(native(file), path.data(), static_cast<DWORD>(path.size()), 0));
    require(!path.empty());
    return path;
}

/// Where a link to nowhere leads. A file that is made through the link tells, and goes at once.
fs::path end_of_broken_link(const fs::path& link) {
    const FileHandle probe(
        open_file(link, GENERIC_WRITE | DELETE, CREATE_NEW, FILE_FLAG_DELETE_ON_CLOSE));
    require(probe.is_open());
    return final_path(probe);
}

/// A file's access list, as a security descriptor. Empty if its file system keeps none.
std::vector<std::byte> rights_of(const fs::path& path) {
    DWORD size = 0;
    GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
    require(size > 0 || GetLastError() == ERROR_NOT_SUPPORTED ||
            GetLastError() == ERROR_INVALID_FUNCTION);
    std::vector<std::byte> rights(size);
    require(size == 0 || GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, rights.data(),
                                          size, &size) != 0);
    return rights;
}

void write_all(const FileHandle& file, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const auto wanted = static_cast<DWORD>(std::min(bytes.size(), most_bytes_at_once));
        DWORD count = 0;
        require(WriteFile(native(file), bytes.data(), wanted, &count, nullptr) != 0);
        bytes = bytes.subspan(count);
    }
}

void resize(const FileHandle& file, std::uint64_t size) {
    FILE_END_OF_FILE_INFO end{};
    end.EndOfFile.QuadPart = static_cast<LONGLONG>(size);
    require(SetFileInformationByHandle(native(file), FileEndOfFileInfo, &end, sizeof end) != 0);
}

std::uint64_t size_of(const BY_HANDLE_FILE_INFORMATION& status) {
    return std::uint64_t{status.nFileSizeHigh} << 32 | status.nFileSizeLow;
}

} // namespace

void FileHandle::reset(std::intptr_t value) noexcept {
    if (is_open()) {
        CloseHandle(native(*this));
    }
    value_ = value;
}

InputFile::InputFile(const fs::path& path) : file_(open_file(path, GENERIC_READ, OPEN_EXISTING)) {
    require(file_.is_open());
    size_ = size_of(describe_regular(file_));
}

std::size_t InputFile::read_some(std::uint64_t offset, std::span<std::byte> to) const {
    OVERLAPPED position{};
    position.Offset = static_cast<DWORD>(offset);
    position.OffsetHigh = static_cast<DWORD>(offset >> 32);
    const auto wanted = static_cast<DWORD>(std::min(to.size(), most_bytes_at_once));
    DWORD count = 0;
    require(ReadFile(native(file_), to.data(), wanted, &count, &position) != 0 ||
            GetLastError() == ERROR_HANDLE_EOF);
    return count;
}

ReplacingFile::ReplacingFile(const fs::path& path) : target_(path) {
    std::vector<std::byte> rights;
    if (const FileHandle old(open_file(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING)); old.is_open()) {
        const BY_HANDLE_FILE_INFORMATION status = describe_regular(old);
        if ((status.dwFileAttributes & FILE_ATTRIBUTE_READONLY) != 0) {
            throw std::system_error(EACCES, std::generic_category(), "it is read-only");
        }
        can_rename_ = status.nNumberOfLinks == 1;
        target_ = final_path(old);
        rights = rights_of(target_);
    } else if (const DWORD attributes = GetFileAttributesW(path.c_str());
               attributes != INVALID_FILE_ATTRIBUTES &&
               (attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
        target_ = end_of_broken_link(path);
    }
    SECURITY_ATTRIBUTES like_old{sizeof like_old, rights.empty() ? nullptr : rights.data(), FALSE};
    const std::wstring stem =
        target_.filename().native().substr(0, 200) + L'.' + std::to_wstring(GetCurrentProcessId());
    for (unsigned attempt = 0; !file_.is_open(); ++attempt) {
        temporary_ = target_;
        temporary_.replace_filename(stem + L'-' + std::to_wstring(attempt) + L".tmp");
        file_.reset(open_file(temporary_, GENERIC_WRITE, CREATE_NEW, 0, &like_old));
        require(file_.is_open() || GetLastError() == ERROR_FILE_EXISTS);
    }
}

ReplacingFile::~ReplacingFile() {
    file_.reset(FileHandle::none);
    if (!temporary_.empty()) {
        DeleteFileW(temporary_.c_str());
    }
}

void ReplacingFile::write(std::span<const std::byte> bytes) {
    write_all(file_, bytes);
}

/// Room is made first, so a full disk leaves the old contents. After that, a failure or a kill
/// leaves the new ones in the temporary file.
void ReplacingFile::copy_over_target() {
    const InputFile source(temporary_);
    const FileHandle target(
        open_file(target_, GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_EXISTING));
    require(target.is_open());
    resize(target, std::max(source.size(), size_of(describe_regular(target))));

    std::vector<std::byte> buffer(std::size_t{64} << 10);
    fs::path finished = std::exchange(temporary_, {});
    for (std::uint64_t at = 0; const std::size_t count = source.read_some(at, buffer);
         at += count) {
        write_all(target, std::span(buffer).first(count));
    }
    resize(target, source.size());
    require(FlushFileBuffers(native(target)) != 0);
    temporary_ = std::move(finished);
}

void ReplacingFile::commit() {
    require(FlushFileBuffers(native(file_)) != 0);
    file_.reset(FileHandle::none);
    if (can_rename_) {
        if (MoveFileExW(temporary_.c_str(), target_.c_str(),
                        MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) != 0) {
            temporary_.clear();
            return;
        }
        // Windows renames nothing over a file that somebody has open.
        require(GetLastError() == ERROR_ACCESS_DENIED || GetLastError() == ERROR_SHARING_VIOLATION);
    }
    copy_over_target();
}

} // namespace weft::detail

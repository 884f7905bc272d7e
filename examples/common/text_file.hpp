#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

namespace example {

/// A file that is opened before the work starts, so that a bad path costs nothing. With an empty
/// path, it takes text and does nothing. Its functions throw if the system fails.
class TextFile {
public:
    explicit TextFile(std::string path)
        : path_(std::move(path)), file_(path_.empty() ? nullptr : std::fopen(path_.c_str(), "w")) {
        require(path_.empty() || file_ != nullptr);
    }

    explicit operator bool() const { return file_ != nullptr; }

    void write(const std::string& text) const {
        require(file_ == nullptr ||
                (std::fputs(text.c_str(), file_.get()) >= 0 && std::fflush(file_.get()) == 0));
    }

private:
    struct Close {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    void require(bool succeeded) const {
        if (!succeeded) {
            throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
        }
    }

    std::string path_;
    std::unique_ptr<std::FILE, Close> file_;
};

} // namespace example

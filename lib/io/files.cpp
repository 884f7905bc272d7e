#include "io/files.hpp"

#include "support/utf8.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail {

void Source::read(std::uint64_t offset, std::span<std::byte> to) const {
    if (!file_) {
        std::ranges::copy(memory_.subspan(offset, to.size()), to.begin());
        return;
    }
    while (!to.empty()) {
        const std::size_t count = file_->read_some(offset, to);
        if (count == 0) {
            throw Error("it was truncated while it was being read");
        }
        to = to.subspan(count);
        offset += count;
    }
}

void AtomicFile::write(std::span<const std::byte> bytes) {
    constexpr std::size_t buffer_bytes = std::size_t{64} << 10;
    if (pending_.size() + bytes.size() > buffer_bytes) {
        file_.write(pending_);
        pending_.clear();
    }
    if (bytes.size() > buffer_bytes) {
        file_.write(bytes);
    } else {
        pending_.insert(pending_.end(), bytes.begin(), bytes.end());
    }
}

void AtomicFile::commit() {
    file_.write(pending_);
    file_.commit();
}

void write_atomically(const std::filesystem::path& path, FunctionRef<void(AtomicFile&)> fill) {
    try {
        AtomicFile file(path);
        fill(file);
        file.commit();
    } catch (const std::system_error& error) {
        throw Error("weft: cannot write " + to_utf8(path) + ": " + error.what());
    }
}

} // namespace weft::detail

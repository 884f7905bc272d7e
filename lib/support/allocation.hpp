#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>

namespace weft::detail {

/// Raw memory from a memory resource.
class Allocation {
public:
    Allocation() = default;
    Allocation(std::pmr::memory_resource& source, std::size_t bytes, std::size_t alignment)
        : data_(static_cast<std::byte*>(source.allocate(bytes, alignment)),
                Release{&source, bytes, alignment}) {}

    [[nodiscard]] std::byte* data() const { return data_.get(); }
    [[nodiscard]] std::size_t bytes() const { return data_ ? data_.get_deleter().bytes : 0; }
    [[nodiscard]] std::size_t alignment() const {
        return data_ ? data_.get_deleter().alignment : 0;
    }

private:
    struct Release {
        std::pmr::memory_resource* source;
        std::size_t bytes;
        std::size_t alignment;

        void operator()(std::byte* data) const { source->deallocate(data, bytes, alignment); }
    };

    std::unique_ptr<std::byte, Release> data_;
};

} // namespace weft::detail

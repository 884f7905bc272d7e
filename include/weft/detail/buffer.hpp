#pragma once

#include <memory>
#include <type_traits>
#include <vector>

namespace weft::detail {

/// A base for an allocator. A vector that grows with no value given then leaves its new elements
/// unwritten if they are trivially copyable, so that workers can fill them in parallel.
struct LeavesUnwritten {
    template <class T>
        requires std::is_trivially_copyable_v<T>
    void construct(T* /*place*/) noexcept {}
};

template <class T>
struct BufferAllocator : std::allocator<T>, LeavesUnwritten {
    BufferAllocator() = default;
    template <class U>
    BufferAllocator(const BufferAllocator<U>& /*other*/) noexcept {}

    template <class U>
    struct rebind { // NOLINT(readability-identifier-naming)
        using other = BufferAllocator<U>;
    };

    using LeavesUnwritten::construct;
};

/// A vector whose `resize` and `emplace_back()` leave trivially copyable elements unwritten.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

} // namespace weft::detail

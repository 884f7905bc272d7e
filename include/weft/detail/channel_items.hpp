#pragma once

// The list of what has been sent to a channel, which workers can fill in parallel.

#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

namespace weft::detail {

struct Core;

/// Makes an element whose bytes the caller will write.
struct Unwritten {};

template <class T>
struct ChannelAllocator : std::allocator<T> {
    ChannelAllocator() = default;
    template <class U>
    ChannelAllocator(const ChannelAllocator<U>& /*other*/) noexcept {}

    template <class U>
    struct rebind { // NOLINT(readability-identifier-naming)
        using other = ChannelAllocator<U>;
    };

    void construct(T* /*place*/, Unwritten /*how*/) noexcept {}
};

template <class Item>
using ChannelItems = std::vector<Item, ChannelAllocator<Item>>;

/// For a thread that has a claim on the world.
bool is_in_frame(const Core& core) noexcept;

/// A memcpy on the world's workers.
void copy_in_parallel(const Core& core, void* to, const void* from, std::size_t bytes) noexcept;

} // namespace weft::detail

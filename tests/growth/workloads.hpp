#pragma once

// Work that needs a world of its own, and must cost about as much for each of its `size` items.

#include <cstddef>
#include <span>

namespace growth {

struct Workload {
    const char* name;
    std::size_t size;
    void (*run)(std::size_t size);
};

std::span<const Workload> workloads();

} // namespace growth

#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {

template <class T>
struct UninitializedAllocator : std::allocator<T> {
    static_assert(std::is_trivially_copyable_v<T>);

    template <class U>
    struct rebind { // NOLINT(readability-identifier-naming)
        using other = UninitializedAllocator<U>;
    };

    void construct(T* /*place*/) noexcept {}
    void construct(T* place, const T& value) noexcept { ::new (place) T(value); }
};

/// A vector whose `resize` leaves new elements unwritten, for workers to fill in parallel.
template <class T>
using Buffer = std::vector<T, UninitializedAllocator<T>>;

/// Makes room for `more` elements, growing geometrically, which `reserve` alone does not.
template <class Vector>
void reserve_more(Vector& vector, std::size_t more) {
    if (more > vector.capacity() - vector.size()) {
        vector.reserve(vector.size() + std::max(more, vector.size()));
    }
}

/// Gives back spare capacity, unless there is no memory for the smaller copy.
template <class Vector>
void try_shrink(Vector& vector) noexcept {
    try {
        vector.shrink_to_fit();
    } catch (const std::bad_alloc&) { // The vector is as it was.
    }
}

} // namespace weft::detail

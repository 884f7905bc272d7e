#pragma once

#include <weft/world.hpp>

#include <span>

namespace weft {

namespace detail {

/// The closure gets, for each row, a pointer to the value or null.
std::size_t run_lookup(World& world, std::span<const Entity> handles, std::size_t room,
                       Closure closure);

template <class T>
void copy_found(std::byte* out, const Rows& rows) {
    for (std::size_t i = 0; i < rows.count; ++i) {
        if (const T* const value = typed<const T>(rows.columns[i])) {
            typed<T>(out)[rows.first + i] = *value;
        }
    }
}

template <class T>
inline constexpr Kernel lookup_kernel{.parameters = {&ParameterTraits<const T*>::description, 1},
                                      .dense = &copy_found<T>};

} // namespace detail

/// Pass, reading `T`: copies the `T` of `handles[i]` to `out[i]`, in parallel and with prefetching.
/// Where the entity is dead or lacks it, `out[i]` stays as it was. Returns how many were copied.
/// Throws Error if the lengths differ.
template <class T>
std::size_t lookup(World& world, std::span<const Entity> handles, std::span<T> out) {
    return detail::run_lookup(
        world, handles, out.size(),
        {&detail::lookup_kernel<T>, static_cast<std::byte*>(static_cast<void*>(out.data()))});
}

/// \copydoc lookup
template <class T>
std::size_t lookup(World& world, std::span<const Entity> handles, std::vector<T>& out) {
    return lookup(world, handles, std::span(out));
}

} // namespace weft

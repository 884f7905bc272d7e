#pragma once

#include <weft/detail/blueprint.hpp>
#include <weft/world.hpp>

#include <cstdint>
#include <string>

namespace weft {

/// Registers a world's component types and options. For one thread at a time; it can build any
/// number of worlds.
class Builder {
public:
    /// Registers `T`, which can be any movable type. An empty type is a tag and takes no storage.
    template <class T>
    Builder& with() {
        return add(detail::component_type<T>, std::nullopt);
    }

    /// Registers `T` under a stable name, which messages then use.
    template <class T>
    Builder& with(const std::string& name) {
        return add(detail::component_type<T>, name);
    }

    /// The world never runs `T`'s destructor: its user releases such values in a pass of their
    /// own. Registers `T` if `with` does not.
    template <class T>
    Builder& manual_cleanup() {
        blueprint_.manual_cleanup.push_back(&detail::component_type<T>);
        return *this;
    }

    /// Gives the world a private TBB arena of `count` threads, the caller included. By default,
    /// work runs in the caller's current arena. TBB starts no more threads than there are cores
    /// unless the program allows it with `tbb::global_control`.
    /// Throws Error unless `count` is from 1 to `max_threads`.
    Builder& threads(int count);

    /// For tests: splits every pass, however small, at random places, and runs the pieces on the
    /// workers in random order, so that a closure that races or depends on order shows it before
    /// the world has grown. Results are otherwise the same. Each pass may take a few milliseconds.
    Builder& shake(std::uint64_t seed = 0);

    /// Throws Error if a type or a name was registered twice, if a name is empty, or if there are
    /// more than `max_types` types.
    [[nodiscard]] World build() const;

private:
    Builder& add(const detail::ComponentType& type, std::optional<std::string> name);

    detail::Blueprint blueprint_;
};

} // namespace weft

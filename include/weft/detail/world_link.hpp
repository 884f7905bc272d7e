#pragma once

#include <memory>

namespace weft {
class World;
} // namespace weft

namespace weft::detail {

struct Core;
class SetRegistry;

/// Refers to a world wherever it is moved, and knows when it is gone.
class WorldLink {
public:
    /// Throws Error if the world has been moved from.
    explicit WorldLink(const World& world);

    /// Throws Error, which names `holder`, if the world has been destroyed.
    [[nodiscard]] Core& core(const char* holder) const;

    /// The world, wherever it is now. Throws Error as `core` does.
    [[nodiscard]] World& world(const char* holder) const;

    /// Null if the world has been destroyed.
    [[nodiscard]] Core* find() const;

private:
    std::shared_ptr<const SetRegistry> anchor_;
};

} // namespace weft::detail

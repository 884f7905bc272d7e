#pragma once

#include "storage/registry.hpp"

#include <memory>
#include <vector>

namespace weft::detail {

/// A world's singletons. They are numbered apart from its components, and never move.
class Resources {
public:
    /// Throws Error for what `Builder::build` refuses. It takes no values yet, so that a build
    /// that fails for another reason leaves them with the Builder.
    explicit Resources(const Blueprint& blueprint);
    void take_values(const Blueprint& blueprint);

    /// Throws Error if the type is not registered.
    [[nodiscard]] ComponentId id_of(const ComponentType& type) const { return types_->id_of(type); }

    [[nodiscard]] const std::shared_ptr<const Registry>& types() const { return types_; }
    [[nodiscard]] std::byte* value(ComponentId id) const {
        return static_cast<std::byte*>(values_[index(id)].get());
    }

    /// Destroys them, the last registered first.
    void clear() noexcept;

private:
    std::shared_ptr<const Registry> types_;
    std::vector<std::shared_ptr<void>> values_;
};

} // namespace weft::detail

#pragma once

#include "types/registry.hpp"

#include <atomic>
#include <memory>
#include <vector>

namespace weft::detail {

/// Whether a resource may have changed since a commit last looked in it for provisional handles.
/// These pair with nothing: claims order the writers and the commit.
struct ResourceWrites {
    void note() { recent.store(true, std::memory_order_relaxed); }

    std::atomic<bool> recent = true;
    /// Set once `World::resource` has handed out a reference, which can be written at any time.
    std::atomic<bool> unseen = false;
};

/// A world's singletons. They are numbered apart from its components, and never move.
class Resources {
public:
    /// Throws Error for what `Builder::build` refuses. It takes no values yet, so that a build
    /// that fails for another reason leaves them with the Builder.
    explicit Resources(const WorldDescription& description);
    void take_values(const WorldDescription& description);

    /// For a scratch world: values of its own for what is stored, and the lender's for the rest.
    void borrow_values(const Resources& lender);

    /// Throws Error if the type is not registered.
    [[nodiscard]] ComponentId id_of(const ComponentType& type) const { return types_->id_of(type); }

    [[nodiscard]] const std::shared_ptr<const Registry>& types() const { return types_; }
    [[nodiscard]] std::byte* value(ComponentId id) const {
        return static_cast<std::byte*>(values_[index(id)].get());
    }

    [[nodiscard]] ResourceWrites& writes(ComponentId id) const { return writes_[index(id)]; }

    /// Destroys them, the last registered first.
    void clear() noexcept;

private:
    std::shared_ptr<const Registry> types_;
    std::vector<std::shared_ptr<void>> values_;
    mutable std::vector<ResourceWrites> writes_;
};

} // namespace weft::detail

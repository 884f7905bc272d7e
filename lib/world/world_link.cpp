#include "world/core.hpp"

#include <weft/detail/world_link.hpp>

namespace weft::detail {

WorldLink::WorldLink(const World& world) : anchor_(Core::of(world).sets) {}

Core* WorldLink::find() const {
    return anchor_ != nullptr ? anchor_->world() : nullptr;
}

Core& WorldLink::core(const char* holder) const {
    if (anchor_ == nullptr || anchor_->world() == nullptr) {
        throw Error(std::string("weft: this ") + holder +
                    (anchor_ == nullptr ? " has been moved from" : "'s world has been destroyed"));
    }
    return *anchor_->world();
}

} // namespace weft::detail

#pragma once

#include "storage/row_block.hpp"
#include "support/first_error.hpp"
#include "world/observers.hpp"

#include <vector>

namespace weft::detail {

class SetState;

/// What one structural call has to tell the observers. It is gathered while the call can still
/// fail, and told once it cannot. What nobody watches is not gathered.
class Notices {
public:
    explicit Notices(Core& core);

    [[nodiscard]] bool is_watched() const { return is_watched_; }
    [[nodiscard]] bool wants_gains(const ComponentMask& components) const {
        return components.intersects(observers_->gains_watched);
    }

    void lose(Entity entity, const ComponentMask& components);
    void lose(std::span<const RowBlock> blocks, const ComponentMask& components);
    void gain(Entity entity, const ComponentMask& components);
    void gain(std::span<const RowBlock> blocks, const ComponentMask& components);

    /// The last step that can fail.
    void reserve();

    /// Before anything changes, and after `HeldSets::prepare_for_moves`, with the same `spared`.
    void tell_losses(const SetState* spared) noexcept;

    /// When the call is otherwise done. Rethrows the first exception from any hook.
    void tell_gains();

private:
    struct Notice {
        Entity entity;
        ComponentId component;
    };

    void run_hooks(const std::deque<Observers::BoundHook>& hooks,
                   std::span<const Notice> notices) noexcept;

    Core* core_;
    Observers* observers_;
    bool is_watched_;
    std::vector<Notice> losses_;
    std::vector<Notice> gains_;
    std::vector<std::pair<ComponentId, std::shared_ptr<Bookmark>>> logs_;
    FirstError error_;
};

} // namespace weft::detail

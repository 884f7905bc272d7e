#pragma once

#include <weft/sim/sender.hpp>

#include <vector>

namespace weft {

/// A resource that lists what has been sent to it, in serial order, until it is cleared. Closures
/// send through a `Sender`, and read through a `Res`.
template <class Event>
class Events {
public:
    using Item = Event;

    /// For whoever may write the resource. It arrives at once.
    void send(Event event) { items_.push_back(std::move(event)); }
    void clear() noexcept { items_.clear(); }

    [[nodiscard]] auto begin() const { return items_.begin(); }
    [[nodiscard]] auto end() const { return items_.end(); }
    [[nodiscard]] std::size_t size() const { return items_.size(); }
    [[nodiscard]] bool empty() const { return items_.empty(); }

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (std::is_empty_v<Event>) {
            std::vector<char> marks(items_.size());
            archive(marks);
            items_.resize(marks.size());
        } else {
            archive(items_);
        }
    }

private:
    friend detail::ChannelAccess;

    void received(const detail::Core& /*core*/, std::size_t /*count*/) {}

    std::vector<Event> items_;
};

} // namespace weft

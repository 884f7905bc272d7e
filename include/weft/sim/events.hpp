#pragma once

#include <weft/sim/sent_items.hpp>

#include <vector>

namespace weft {

/// A resource that lists what has been sent to it, in serial order, until it is cleared. Closures
/// send through a `Sender`, and read through a `Res`.
template <class Event>
class Events : public SentItems<Event> {
public:
    /// Forgets them all.
    void clear() noexcept {
        items().clear();
        detail::ChannelAccess::settled(*this) = 0;
    }

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (Archive::is_loading::value) {
            clear();
        }
        if constexpr (std::is_empty_v<Event>) {
            std::vector<char> marks(items().size());
            archive(marks);
            items().resize(marks.size());
        } else if constexpr (detail::archive_accepts<Archive, Event>()) {
            archive(items());
        }
    }

private:
    friend detail::ChannelAccess;

    void received(const detail::Core& /*core*/, std::size_t /*count*/) {}

    detail::ChannelItems<Event>& items() { return detail::ChannelAccess::items(*this); }
};

} // namespace weft

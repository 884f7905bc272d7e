#pragma once

#include <weft/sim/sent_items.hpp>

#include <vector>

namespace weft {

/// A resource that lists what has been sent to it, in serial order. Closures send through a
/// `Sender`, and read through a `Res`. It has all that SentItems has.
template <class Event>
class Events : public SentItems<Event> {
public:
    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        using Stored = std::conditional_t<std::is_empty_v<Event>, char, Event>;
        if constexpr (detail::archive_accepts<Archive, Stored>()) {
            this->serialize_items(archive);
        }
    }
};

} // namespace weft

#pragma once

#include "world/staging/writer.hpp"

#include <array>
#include <memory>
#include <span>

namespace weft::detail {

/// The writers of one thread, or of one range of a pass: one for each world staged to lately.
///
/// Closing a writer is always safe, since its successor's segments are posted after its own.
/// A stager has no destructor, so that a thread's can be used while the thread exits; its owner
/// calls `close_all`.
class Stager {
public:
    constexpr Stager() = default;
    explicit Stager(Destination destination) : destination_(destination) {}
    Stager(const Stager&) = delete;
    Stager& operator=(const Stager&) = delete;

    [[nodiscard]] Destination destination() const { return destination_; }

    [[nodiscard]] bool has_writer_for(const Inbox& inbox) const {
        return place_of(inbox) < writers_.size();
    }

    /// Null unless one can take a row of this shape at once.
    [[nodiscard]] const RowSink* ready_sink(const Inbox& inbox, const Shape& shape) const {
        const Writer* const latest = writers_[0];
        return latest != nullptr && latest->ready_for(inbox, shape) ? &latest->sink() : nullptr;
    }

    /// One with room for a row. No code of the user's may run before that is published.
    const RowSink& open_sink(const std::shared_ptr<Inbox>& inbox, const Shape& shape);

    /// Stages a row whose constructors may throw, or stage rows of their own.
    Entity stage(const std::shared_ptr<Inbox>& inbox, const Shape& shape,
                 std::span<const Value> values);

    /// Stages a command that has no value.
    void stage(const std::shared_ptr<Inbox>& inbox, const Command& command);
    void stage_attach(const std::shared_ptr<Inbox>& inbox, Entity target,
                      const Component& component, Value value);

    /// For a range of a pass: its parcel for this channel, which is made if it has none.
    Parcel& parcel_for(std::byte* channel, Parcel* (*make)());

    void close(const Inbox& inbox) noexcept;

    void close_all() noexcept {
        while (writers_[0] != nullptr) {
            take(0).reset();
        }
    }

private:
    Writer& writer_for(const std::shared_ptr<Inbox>& inbox);
    template <class Finish>
    void with_writer_aside(Finish finish);
    [[nodiscard]] std::size_t place_of(const Inbox& inbox) const;
    std::unique_ptr<Writer> take(std::size_t place) noexcept;
    void put_first(std::unique_ptr<Writer> writer) noexcept;

    std::array<Writer*, 8> writers_{}; ///< Owned. The latest first, nulls last.
    std::size_t changes_ = 0;
    Parcel* parcels_ = nullptr; ///< The outbox owns them.
    Destination destination_;
};

} // namespace weft::detail

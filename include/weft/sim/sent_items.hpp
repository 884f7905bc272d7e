#pragma once

#include <weft/detail/reference_field.hpp>
#include <weft/sim/sender.hpp>

#include <span>

namespace weft {

namespace detail {

/// How many of a channel's first items are known to hold no provisional handle. A copy or a move
/// starts again from 0 on both sides.
struct SettledCount {
    SettledCount() = default;
    SettledCount(const SettledCount& /*other*/) noexcept {}
    SettledCount(SettledCount&& other) noexcept { other.count = 0; }
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a move must reset its source.
    SettledCount& operator=(SettledCount /*other*/) noexcept {
        count = 0;
        return *this;
    }
    ~SettledCount() = default;

    std::size_t count = 0;
};

/// Lets Weft's own archives refuse a type with one message, where cereal would give pages.
template <class Archive, class Payload>
constexpr bool archive_accepts() {
    if constexpr (requires { Archive::template accepts<Payload>(); }) {
        return Archive::template accepts<Payload>();
    }
    return true;
}

} // namespace detail

/// What Events, Mailbox and Contest share: all that has been sent, in serial order.
template <class Sent>
class SentItems {
public:
    using Item = Sent; ///< What `send` takes.

    /// For whoever may write the resource. It arrives at once.
    void send(Item item) { items_.push_back(std::move(item)); }

    /// For range-for. Good until the next send or clear.
    [[nodiscard]] auto begin() const { return items_.begin(); }
    /// The end of that.
    [[nodiscard]] auto end() const { return items_.end(); }
    /// How many items it has.
    [[nodiscard]] std::size_t size() const { return items_.size(); }
    /// Whether it has none.
    [[nodiscard]] bool empty() const { return items_.empty(); }

private:
    friend detail::ChannelAccess;

    detail::ChannelItems<Item> items_;
    detail::SettledCount settled_;
};

namespace detail {

/// The parts of what is sent: the user's value, and the handle beside it, if there is one.
template <class Item>
struct ItemParts {
    using Payload = Item;
    static Payload& payload(Item& item) { return item; }
};

template <class Channel>
    requires std::is_convertible_v<Channel*, SentItems<typename Channel::Item>*> &&
             std::is_class_v<typename Channel::Item>
struct ChannelTypeOf<Channel> {
    using Base = SentItems<typename Channel::Item>;
    using Parts = ItemParts<typename Channel::Item>;
    static constexpr bool has_handle = requires { &Parts::handle; };
    static constexpr bool payload_is_handle = std::is_same_v<typename Parts::Payload, Entity>;

    static void rename(std::byte* channel, std::span<const ReferenceField> payload_fields,
                       HandleMap map) noexcept {
        Base& sent = *typed<Channel>(channel);
        for (auto& item :
             std::span(ChannelAccess::items(sent)).subspan(ChannelAccess::settled(sent))) {
            if constexpr (has_handle) {
                Parts::handle(item) = map(Parts::handle(item));
            }
            if constexpr (payload_is_handle) {
                Parts::payload(item) = map(Parts::payload(item));
            }
            for (const ReferenceField& field : payload_fields) {
                field.rename(bytes_of(Parts::payload(item)), 1, map);
            }
        }
    }

    static void finish(std::byte* channel, bool changed, bool settled) noexcept {
        if (changed) {
            ChannelAccess::renamed(*typed<Channel>(channel));
        }
        if (Base& sent = *typed<Channel>(channel); settled) {
            ChannelAccess::settled(sent) = sent.size();
        }
    }

    static constexpr ChannelType type{&resource_type<typename Parts::Payload>,
                                      has_handle || payload_is_handle, &rename, &finish};
    static constexpr const ChannelType* value = &type;
};

} // namespace detail

} // namespace weft

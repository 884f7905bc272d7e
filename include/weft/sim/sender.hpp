#pragma once

#include <weft/detail/buffer.hpp>
#include <weft/detail/event_buffer.hpp>
#include <weft/resource.hpp>
#include <weft/view.hpp>

#include <vector>

namespace weft {

namespace detail {

/// The parts of what is sent: the user's value, and the handle beside it, if there is one.
template <class Item>
struct ItemParts {
    using Payload = Item;

    static Payload& payload(Item& item) { return item; }
};

/// Whether an item has handles that need no declaring: a target, a bidder, or an Entity event.
template <class Item>
inline constexpr bool has_own_handles = std::is_same_v<typename ItemParts<Item>::Payload, Entity> ||
                                        requires { &ItemParts<Item>::handle; };

template <class Item, class Rename>
void rename_own_handles([[maybe_unused]] Item& item, [[maybe_unused]] Rename rename) {
    using Parts = ItemParts<Item>;
    if constexpr (requires { &Parts::handle; }) {
        Parts::handle(item) = rename(Parts::handle(item));
    }
    if constexpr (std::is_same_v<typename Parts::Payload, Entity>) {
        Parts::payload(item) = rename(Parts::payload(item));
    }
}

/// A reader may come before the next commit, and looks messages up by their real handles.
template <class Item>
void use_latest_handles(Item& item, const ProvisionalMap* map) {
    rename_own_handles(item, [map](Entity handle) { return latest_handle(map, handle); });
}

/// The private side of Events, Mailbox, Contest and Field.
struct ChannelAccess {
    template <class Channel>
    static auto& items(Channel& channel) {
        return channel.items_;
    }
    template <class Channel>
    static auto& window(Channel& channel) {
        return channel.window_;
    }

    template <class Channel>
    static void forget_index(Channel& channel) noexcept {
        if constexpr (requires { channel.forget_index(); }) {
            channel.forget_index();
        }
    }

    template <class Channel>
    static void prepare(Channel& channel, const Core& core) noexcept {
        if constexpr (requires { channel.prepare(core); }) {
            channel.prepare(core);
        }
    }

    template <class Channel>
    static void received(Channel& channel, const Core& core, std::size_t count) {
        if constexpr (requires { channel.received(core, count); }) {
            channel.received(core, count);
        }
    }
    /// Throws if the channel cannot take what has been appended to its items.
    template <class Channel>
    static void check_items(Channel& channel) {
        if constexpr (requires { channel.check_items(); }) {
            channel.check_items();
        }
    }
    template <class Channel>
    static void send(Channel& channel, typename Channel::Item&& item) {
        channel.send(std::move(item));
    }
};

template <class Channel>
class EventBufferOf final : public EventBuffer {
public:
    using Item = typename Channel::Item;

    static EventBuffer* make() { return new EventBufferOf; }

    void append(const Core& core, std::span<EventBuffer* const> event_buffers) override {
        auto& all = ChannelAccess::items(*typed<Channel>(channel));
        std::size_t count = 0;
        for (EventBuffer* event_buffer : event_buffers) {
            count += static_cast<EventBufferOf*>(event_buffer)->items.size();
        }
        if (all.size() + count > all.capacity()) {
            all.reserve(2 * all.size() + count);
        }
        for (EventBuffer* event_buffer : event_buffers) {
            move_items(core, all, static_cast<EventBufferOf*>(event_buffer)->items);
        }
        ChannelAccess::check_items(*typed<Channel>(channel));
    }

    void take_back() noexcept override {
        for (; appended_ > 0; --appended_) {
            ChannelAccess::items(*typed<Channel>(channel)).pop_back();
        }
    }

    void confirm(const Core& core) noexcept override {
        if (appended_ > 0) {
            ChannelAccess::received(*typed<Channel>(channel), core, appended_);
        }
    }

    std::vector<Item> items;

private:
    /// `to` has room.
    void move_items(const Core& core, Buffer<Item>& to, std::vector<Item>& from) {
        if constexpr (std::is_trivially_copyable_v<Item>) {
            Item* const place = to.data() + to.size();
            for (std::size_t i = from.size(); i > 0; --i) {
                to.emplace_back();
            }
            copy_in_parallel(core, place, from.data(), from.size() * sizeof(Item));
            appended_ += from.size();
        } else {
            for (Item& item : from) {
                to.push_back(std::move(item));
                ++appended_;
            }
        }
    }

    std::size_t appended_ = 0;
};

} // namespace detail

/// A closure's way to send to a resource that is an Events, a Mailbox, a Timers, a Contest or a
/// Field, or derives from one. It works in parallel passes, and claims the resource as a write
/// would.
///
/// What a pass sends arrives when the pass ends, in the order that a serial run would have sent it.
/// If the pass throws, it is dropped. Tasks that the closure starts may not use the Sender.
template <class Channel>
class Sender {
    static_assert(
        requires { typename Channel::Item; },
        "weft: a Sender names the channel and not the message, as in 'Sender<weft::Mailbox<Hit>>'");

public:
    using Item = typename Channel::Item; ///< An event, a Letter, a Bid, or a cell and an amount.

    /// Never waits. Throws Error outside the closure that was given this Sender.
    void send(Item item) const {
        using EventBuffer = detail::EventBufferOf<Channel>;
        const auto [event_buffer, channel] = detail::find_event_sink(*binding_, &EventBuffer::make);
        if (event_buffer != nullptr) {
            detail::use_latest_handles(item, binding_->directory->provisional);
            static_cast<EventBuffer*>(event_buffer)->items.push_back(std::move(item));
        } else if (channel != nullptr) {
            detail::ChannelAccess::send(*detail::typed<Channel>(channel), std::move(item));
        }
    }

    /// Sends a message to one entity of a Mailbox.
    template <class Letter = Item>
    void send(decltype(Letter::target) target, decltype(Letter::message) message) const {
        send(Item{target, std::move(message)});
    }

    /// Sends a message that arrives after so many ticks, to one entity of a Timers.
    template <class Timer = Item>
    void send(Entity target, decltype(Timer::delay) delay,
              decltype(Timer::letter.message) message) const {
        send(Item{{target, std::move(message)}, delay});
    }

    /// Adds an amount to a cell of a Field.
    template <class Addition = Item>
    void send(decltype(Addition::cell) cell, decltype(Addition::amount) amount) const {
        send(Item{cell, amount});
    }

    /// Sends a bid to a Contest.
    template <class Bid = Item>
    void send(decltype(Bid::target) target, decltype(Bid::bidder) bidder,
              decltype(Bid::priority) priority = {}) const {
        send(Item{std::move(target), bidder, std::move(priority)});
    }

private:
    friend detail::ParameterTraits<Sender>;

    explicit Sender(const detail::ViewBinding* binding) : binding_(binding) {}

    const detail::ViewBinding* binding_;
};

template <class Channel>
struct detail::ParameterTraits<Sender<Channel>> : ParameterOf<Form::anywhere, const ViewBinding> {
    static constexpr Parameter description{Role::sender, true, &resource_type<Channel>,
                                           type_fingerprint<Channel>};
    static Sender<Channel> at(const ViewBinding* binding, std::size_t /*row*/) {
        return Sender<Channel>(binding);
    }
};

} // namespace weft

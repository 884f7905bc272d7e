#pragma once

#include <weft/detail/channel_type.hpp>
#include <weft/detail/types/outline_of.hpp>
#include <weft/sim/sender.hpp>

#include <algorithm>
#include <cstring>
#include <iterator>

namespace weft {

template <class Event>
class Events;
template <class Message>
class Mailbox;
template <class Target, class Priority, class Hash>
class Contest;

/// What Events, Mailbox and Contest share: the messages that have been sent, in serial order.
///
/// A step of a schedule sees each message once, at its first run after the sending. Outside a
/// schedule, a channel holds what the latest frame sent, and what has been sent since.
template <class Sent>
class SentItems {
public:
    using Item = Sent; ///< What `send` takes.

    SentItems() = default;
    /// Copies the messages that the other shows.
    SentItems(const SentItems& other) : items_(other.begin(), other.end()) {}
    /// Takes the other's messages, from all its readers.
    SentItems(SentItems&& other) noexcept { take(other); }
    /// Puts the other's messages in the place of this one's, for all its readers.
    SentItems& operator=(const SentItems& other) { return *this = SentItems(other); }
    /// The same, and takes them from all the other's readers.
    SentItems& operator=(SentItems&& other) noexcept {
        SentItems taken(std::move(other));
        take(taken);
        return *this;
    }
    ~SentItems() = default;

    /// For whoever may write the resource. It arrives at once.
    void send(Item item) {
        detail::use_latest_handles(item, window_.provisional);
        items_.push_back(std::move(item));
    }

    /// For range-for. Good until the next send or clear, or the end of the step.
    [[nodiscard]] auto begin() const {
        return items_.begin() + static_cast<std::ptrdiff_t>(look());
    }
    /// The end of that.
    [[nodiscard]] auto end() const {
        return items_.begin() + static_cast<std::ptrdiff_t>(place_of(window_.end));
    }
    /// How many messages it has.
    [[nodiscard]] std::size_t size() const { return place_of(window_.end) - look(); }
    /// Whether it has none.
    [[nodiscard]] bool empty() const { return size() == 0; }

    /// Forgets the messages, for a program that runs no frames. If a step calls it, the other steps
    /// still get theirs.
    void clear() noexcept {
        if (window_.viewer == detail::ChannelWindow::Viewer::outside) {
            drop_all();
        } else {
            window_.begin = (std::min)(window_.end, total());
        }
    }

protected:
    /// \cond
    template <class Archive>
    void serialize_items(Archive& archive) {
        if constexpr (Archive::is_loading::value) {
            drop_all();
        }
        if constexpr (std::is_empty_v<Item>) {
            std::vector<char> marks(size());
            archive(marks);
            items_.resize(Archive::is_loading::value ? marks.size() : items_.size());
        } else if (size() == items_.size()) {
            archive(items_);
        } else {
            serialize_shown(archive);
        }
    }

    [[nodiscard]] detail::MessageNumber first_shown() const { return window_.first_kept + look(); }

    /// For a key that may be a provisional handle.
    template <class Key>
    [[nodiscard]] decltype(auto) latest(const Key& key) const {
        if constexpr (std::is_same_v<Key, Entity>) {
            return detail::unexpired_handle(window_.provisional, key);
        } else {
            return key;
        }
    }
    /// \endcond

private:
    friend detail::ChannelAccess;
    template <class>
    friend struct detail::ChannelTypeOf;
    template <class>
    friend struct detail::OwnOutline;

    [[nodiscard]] detail::MessageNumber total() const { return window_.first_kept + items_.size(); }

    [[nodiscard]] std::size_t place_of(detail::MessageNumber number) const {
        return std::clamp(number, window_.first_kept, total()) - window_.first_kept;
    }

    /// The place of the first message that is shown.
    std::size_t look() const {
        // These pair with nothing: the job's passes have ended before the frame reads it.
        if (window_.viewer == detail::ChannelWindow::Viewer::world_job &&
            window_.seen.load(std::memory_order_relaxed) != total()) {
            window_.seen.store(total(), std::memory_order_relaxed);
        }
        return place_of(window_.begin);
    }

    void drop_all() noexcept {
        window_.first_kept = total();
        items_.clear();
    }

    void drop_before(detail::MessageNumber number) {
        const auto kept = items_.begin() + static_cast<std::ptrdiff_t>(place_of(number));
        const detail::MessageNumber first = window_.first_kept + place_of(number);
        if constexpr (std::is_move_assignable_v<Item>) {
            items_.erase(items_.begin(), kept);
        } else if (kept != items_.begin()) {
            detail::Buffer<Item>(std::make_move_iterator(kept),
                                 std::make_move_iterator(items_.end()))
                .swap(items_);
        }
        window_.first_kept = first;
    }

    /// The messages get new numbers, so that no reader takes them for those that it has seen.
    void take(SentItems& other) noexcept {
        drop_all();
        const std::size_t hidden = other.look();
        const std::size_t end = other.place_of(other.window_.end);
        other.window_.first_kept = other.total();
        items_.swap(other.items_);
        while (items_.size() > end) {
            items_.pop_back();
        }
        if (hidden > 0) {
            drop_before(window_.first_kept + hidden);
        }
    }

    /// An archive writes whole vectors, so the messages visit one of their own.
    template <class Archive>
    void serialize_shown(Archive& archive) {
        const auto first = items_.begin() + static_cast<std::ptrdiff_t>(look());
        detail::Buffer<Item> shown(
            std::make_move_iterator(first),
            std::make_move_iterator(first + static_cast<std::ptrdiff_t>(size())));
        try {
            archive(shown);
        } catch (...) {
            std::move(shown.begin(), shown.end(), first);
            throw;
        }
        std::move(shown.begin(), shown.end(), first);
    }

    detail::Buffer<Item> items_;
    detail::ChannelWindow window_;
};

namespace detail {

/// Lets Weft's own archives refuse a type with one message, where cereal would give pages.
template <class Archive, class Payload>
constexpr bool archive_accepts() {
    if constexpr (requires { Archive::template accepts<Payload>(); }) {
        return Archive::template accepts<Payload>();
    }
    return true;
}

template <class Channel>
    requires std::is_convertible_v<Channel*, SentItems<typename Channel::Item>*>
struct ChannelTypeOf<Channel> {
    using Item = typename Channel::Item;
    using Parts = ItemParts<Item>;

    static constexpr bool is_bytes =
        std::is_trivially_copyable_v<Item> && !std::is_same_v<Item, bool>;

    static SentItems<Item>& base(std::byte* channel) { return *typed<Channel>(channel); }

    static ChannelWindow& window(std::byte* channel) noexcept { return base(channel).window_; }

    static MessageNumber total(std::byte* channel) noexcept { return base(channel).total(); }

    static void drop_before(std::byte* channel, MessageNumber first) {
        base(channel).drop_before(first);
    }

    static void prepare(std::byte* channel, const Core& core) noexcept {
        ChannelAccess::prepare(*typed<Channel>(channel), core);
    }

    static void rename(std::byte* channel, std::span<const ReferenceField> payload_fields,
                       HandleMap map) noexcept {
        if constexpr (std::is_class_v<Item>) {
            SentItems<Item>& sent = base(channel);
            for (Item& item : std::span(sent.items_).subspan(sent.place_of(sent.window_.settled))) {
                rename_own_handles(item, map);
                for (const ReferenceField& field : payload_fields) {
                    field.rename(bytes_of(Parts::payload(item)), 1, map);
                }
            }
        }
    }

    static void finish(std::byte* channel, bool changed, bool settled) noexcept {
        if (changed) {
            ChannelAccess::forget_index(*typed<Channel>(channel));
        }
        if (settled) {
            window(channel).settled = total(channel);
        }
    }

    static MessageNumber hold_back(std::byte* channel, bool may_move) noexcept {
        SentItems<Item>& sent = base(channel);
        const auto is_due = [](const Item& item) { return !is_provisional(item.target); };
        const auto unsettled = std::span(sent.items_).subspan(sent.place_of(sent.window_.settled));
        auto waiting = std::ranges::find_if_not(unsettled, is_due);
        if constexpr (std::is_nothrow_move_assignable_v<Item>) {
            if (may_move && waiting != unsettled.end()) {
                waiting = std::stable_partition(waiting, unsettled.end(), is_due);
                ChannelAccess::forget_index(*typed<Channel>(channel));
            }
        }
        return sent.total() - static_cast<MessageNumber>(unsettled.end() - waiting);
    }

    static constexpr auto holder_back() -> MessageNumber (*)(std::byte*, bool) noexcept {
        if constexpr (requires { requires Parts::is_for_entity; }) {
            return &hold_back;
        } else {
            return nullptr;
        }
    }

    static constexpr auto target_finder() -> Entity (*)(std::byte*, MessageNumber) noexcept {
        if constexpr (requires { Parts::is_letter; }) {
            return [](std::byte* channel, MessageNumber letter) noexcept {
                return base(channel).items_[base(channel).place_of(letter)].target;
            };
        } else {
            return nullptr;
        }
    }

    static const std::byte* items(std::byte* channel) noexcept {
        if constexpr (is_bytes) {
            return reinterpret_cast<const std::byte*>(base(channel).items_.data());
        } else {
            return nullptr;
        }
    }

    static void reserve(std::byte* channel, std::size_t count) {
        base(channel).items_.reserve(count);
    }

    static void assign(std::byte* channel, std::span<const std::byte> bytes) noexcept {
        SentItems<Item>& sent = base(channel);
        sent.drop_all();
        if constexpr (is_bytes) {
            for (; !bytes.empty(); bytes = bytes.subspan(sizeof(Item))) {
                std::memcpy(bytes_of(sent.items_.emplace_back()), bytes.data(), sizeof(Item));
            }
        }
    }

    static constexpr ChannelType type{&resource_type<typename Parts::Payload>,
                                      &outline<typename Parts::Payload>,
                                      has_own_handles<Item>,
                                      &window,
                                      &total,
                                      &drop_before,
                                      &prepare,
                                      &rename,
                                      &finish,
                                      holder_back(),
                                      target_finder(),
                                      is_bytes ? sizeof(Item) : 0,
                                      &items,
                                      &reserve,
                                      &assign};
    static constexpr const ChannelType* value = &type;
};

template <class Event>
Events<Event> channel_class(const Events<Event>*);
template <class Message>
Mailbox<Message> channel_class(const Mailbox<Message>*);
template <class Target, class Priority, class Hash>
Contest<Target, Priority, Hash> channel_class(const Contest<Target, Priority, Hash>*);

/// A channel is a list of the messages that it shows. A derived class that adds members is opaque.
template <class Channel>
    requires requires(Channel* channel) {
        requires sizeof(channel_class(channel)) == sizeof(Channel);
    } && (!std::is_same_v<typename Channel::Item, bool>)
struct OwnOutline<Channel> {
    using Item = typename Channel::Item;
    using Parts = TypeList<Item>;

    static constexpr Kind kind = Kind::list;

    static Container::Contents contents(std::byte* channel) {
        SentItems<Item>& sent = *typed<Channel>(channel);
        return {sent.empty() ? nullptr : bytes_of(*sent.begin()), sent.size()};
    }

    static std::byte* reset(std::byte* channel, std::size_t count) {
        SentItems<Item>& sent = *typed<Channel>(channel);
        sent.drop_all();
        if constexpr (can_build<Item>) {
            Buffer<Item> blank;
            blank.reserve(count);
            while (blank.size() < count) {
                blank.push_back(Item());
            }
            blank.swap(sent.items_);
        }
        return count > 0 ? bytes_of(sent.items_[0]) : nullptr;
    }

    static void add(Outline& out) {
        static constexpr Container container{&contents, can_build<Item> ? &reset : nullptr};
        out.add_part(&outline<Item>);
        out.container = &container;
    }
};

} // namespace detail
} // namespace weft

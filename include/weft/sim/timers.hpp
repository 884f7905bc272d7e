#pragma once

#include <weft/error.hpp>
#include <weft/sim/mailbox.hpp>

#include <map>

namespace weft {

template <class Message>
class Timers;

/// A whole number of ticks, to which no time converts in silence.
struct Ticks {
    Ticks() = default;
    /// Throws Error if it is negative.
    template <std::integral Integer>
    Ticks(Integer ticks) : count(static_cast<std::uint64_t>(ticks)) {
        if (static_cast<std::int64_t>(count) < 0) {
            throw Error("weft: a timer cannot wait for " + std::to_string(ticks) + " ticks");
        }
    }

    std::uint64_t count = 0; ///< Below 2⁶³.
};

/// \cond
template <>
inline constexpr auto describe<Ticks> = members("count", &Ticks::count);
/// \endcond

/// A letter, and how long it is to wait.
template <class Message>
struct Timer {
    Letter<Message> letter; ///< What arrives.
    Ticks delay;            ///< With 0 it arrives at once, and with 1 as the next tick begins.
};

/// A Mailbox whose letters arrive later. A tick costs what is sent and what is due, whatever waits.
/// Letters that are due together arrive in the order of their sending.
///
/// Its ticks are the steps of the fixed-step group whose steps name it, or else the frames of the
/// schedules whose steps do. If no step names it, they are the frames of any schedule.
template <class Message>
class Timers : public Mailbox<Message> {
public:
    using Item = Timer<Message>; ///< What a Sender takes.

    /// For whoever may write the resource.
    void send(Entity target, Ticks delay, Message message) {
        send({{target, std::move(message)}, delay});
    }
    /// \copydoc send
    void send(Item timer) {
        if (timer.delay.count == 0) {
            return Mailbox<Message>::send(std::move(timer.letter));
        }
        detail::use_latest_handles(timer, detail::ChannelAccess::window(arrived()).provisional);
        items_.push_back(std::move(timer));
    }

    /// How many letters have yet to arrive.
    [[nodiscard]] std::size_t waiting() const {
        std::size_t count = items_.size();
        for (const auto& [tick, letters] : waiting_) {
            count += letters.size();
        }
        return count;
    }

    /// Begins the next tick, in a program that runs no frames. Call `clear` before it.
    void tick() {
        file_sent();
        if (const auto due = waiting_.find(now_ + 1); due != waiting_.end()) {
            make_room(due->second.size());
            for (Letter<Message>& letter : due->second) {
                detail::ChannelAccess::items(arrived()).push_back(std::move(letter));
            }
            waiting_.erase(due);
        }
        ++now_;
    }

    /// \cond
    template <class Archive>
    void serialize(Archive& /*archive*/) {
        static_assert(sizeof(Archive) == 0, "weft: register Timers with no storage mode");
    }
    /// \endcond

private:
    friend detail::ChannelAccess;
    template <class>
    friend struct detail::ChannelTypeOf;
    template <class>
    friend struct detail::OwnOutline;

    SentItems<Letter<Message>>& arrived() { return *this; }

    void make_room(std::size_t more) {
        auto& letters = detail::ChannelAccess::items(arrived());
        if (letters.size() + more > letters.capacity()) {
            letters.reserve(2 * letters.size() + more);
        }
    }

    /// If this throws, what it has not filed is still in `items_`.
    void file_sent() {
        auto next = items_.begin();
        try {
            for (; next != items_.end(); ++next) {
                const std::uint64_t due = now_ + next->delay.count;
                std::vector<Letter<Message>>& letters = waiting_[due];
                if (unsettled_) {
                    unsettled_->emplace_back(due, letters.size());
                }
                letters.push_back(std::move(next->letter));
            }
        } catch (...) {
            items_.erase(items_.begin(), next);
            throw;
        }
        items_.clear();
    }

    // A pass has appended what it sent to `items_`. The first of these may fail, and the second
    // not.

    void check_items() {
        const auto has_no_delay = [](const Item& timer) { return timer.delay.count == 0; };
        make_room(static_cast<std::size_t>(std::ranges::count_if(items_, has_no_delay)));
    }
    void received(const detail::Core& /*core*/, std::size_t count) noexcept {
        auto kept = items_.end() - static_cast<std::ptrdiff_t>(count);
        for (auto next = kept; next != items_.end(); ++next) {
            if (next->delay.count == 0) {
                detail::ChannelAccess::items(arrived()).push_back(std::move(next->letter));
            } else if (kept++ != next) {
                kept[-1] = std::move(*next);
            }
        }
        items_.erase(kept, items_.end());
    }

    /// Visits the letters that have not arrived, and may hold a provisional handle.
    template <class Visit>
    void for_each_unsettled(Visit visit) {
        std::ranges::for_each(items_, visit, &Item::letter);
        if (!unsettled_) {
            for (auto& [tick, letters] : waiting_) {
                std::ranges::for_each(letters, visit);
            }
            return;
        }
        for (const auto& [tick, place] : *unsettled_) {
            if (const auto due = waiting_.find(tick);
                due != waiting_.end() && place < due->second.size()) {
                visit(due->second[place]);
            }
        }
    }

    std::uint64_t now_ = 0;
    detail::Buffer<Item> items_;                                    ///< Sent in this tick.
    std::map<std::uint64_t, std::vector<Letter<Message>>> waiting_; ///< By the tick they are due.
    /// The ticks and places of those that were filed since a commit last left no provisional
    /// handle. Nothing until the first such commit, so after a restore, all count.
    std::optional<std::vector<std::pair<std::uint64_t, std::size_t>>> unsettled_;
};

namespace detail {

template <class Message>
struct ItemParts<Timer<Message>> {
    using Payload = Message;

    static Payload& payload(Timer<Message>& timer) { return timer.letter.message; }
    static Entity& handle(Timer<Message>& timer) { return timer.letter.target; }
};

template <class Message>
Message message_of_timers(const Timers<Message>*);

template <class Channel>
concept AnyTimers = requires(Channel* channel) { message_of_timers(channel); };

/// That of the Mailbox, which also reaches the letters that wait.
template <AnyTimers Channel>
struct ChannelTypeOf<Channel> {
    using Message = decltype(message_of_timers(std::declval<Channel*>()));
    using Base = ChannelTypeOf<Mailbox<Message>>;

    static Timers<Message>& own(std::byte* channel) { return *typed<Channel>(channel); }

    static constexpr ChannelType type = [] {
        ChannelType calls = Base::type;
        calls.tick = [](std::byte* channel) { own(channel).tick(); };
        calls.rename = [](std::byte* channel, std::span<const ReferenceField> fields,
                          HandleMap map) noexcept {
            Base::rename(channel, fields, map);
            own(channel).for_each_unsettled([&](Letter<Message>& letter) {
                rename_own_handles(letter, map);
                for (const ReferenceField& field : fields) {
                    field.rename(bytes_of(letter.message), 1, map);
                }
            });
        };
        calls.finish = [](std::byte* channel, bool changed, bool settled) noexcept {
            Base::finish(channel, changed, settled);
            if (auto& unsettled = own(channel).unsettled_; settled) {
                unsettled ? unsettled->clear() : static_cast<void>(unsettled.emplace());
            }
        };
        calls.assign = [](std::byte* channel, std::span<const std::byte> items) noexcept {
            Base::assign(channel, items);
            own(channel).items_.clear();
            own(channel).waiting_.clear();
        };
        return calls;
    }();
    static constexpr const ChannelType* value = &type;
};

/// A derived class that adds members is opaque.
template <AnyTimers Channel>
    requires(sizeof(Channel) == sizeof(Timers<typename ChannelTypeOf<Channel>::Message>))
struct OwnOutline<Channel> {
    using Message = typename ChannelTypeOf<Channel>::Message;
    using Own = Timers<Message>;
    using Parts =
        TypeList<Mailbox<Message>, std::uint64_t, decltype(Own::items_), decltype(Own::waiting_)>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        const Own& object = *typed<const Own>(out.object());
        out.add_member(&outline<Mailbox<Message>>, std::addressof(object), "arrived");
        add_described(out, object, "tick", &Own::now_);
        add_described(out, object, "sent", &Own::items_);
        add_described(out, object, "waiting", &Own::waiting_);
    }
};

} // namespace detail

} // namespace weft

#pragma once

#include <weft/detail/sim/indexed_channel.hpp>

namespace weft {

/// A message and the entity that it is for, which need not be alive. If that handle is
/// provisional, the commit replaces it.
template <class Message>
struct Letter {
    Entity target;   ///< Whom it is for.
    Message message; ///< What it says.

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        archive(target, message);
    }
};

namespace detail {

template <class Message>
struct ItemParts<Letter<Message>> {
    using Payload = Message;
    static Payload& payload(Letter<Message>& letter) { return letter.message; }
    static Entity& handle(Letter<Message>& letter) { return letter.target; }
};

template <class Message>
struct LetterIndex {
    void build(const Core* core, const std::vector<Letter<Message>>& letters) {
        messages.resize(letters.size());
        targets.build(
            core, letters.size(), [&](std::size_t i) { return letters[i].target; },
            [&](std::size_t to, std::size_t from) { messages[to] = letters[from].message; });
    }

    KeyIndex<Entity, DefaultHash<Entity>> targets;
    std::vector<Message> messages;
};

} // namespace detail

/// A resource like Events, with all that SentItems has, whose messages can also be read by the
/// entity that each is for. They stay until `clear()`. A message must be copyable, and have a
/// default constructor.
template <class Message>
class Mailbox : public detail::IndexedChannel<Letter<Message>, detail::LetterIndex<Message>> {
    static_assert(!std::is_same_v<Message, bool>,
                  "weft: a Mailbox cannot hold bools; use a struct");

public:
    /// The messages for one entity, in serial order. Good until the next send or clear.
    [[nodiscard]] std::span<const Message> operator[](Entity target) const {
        if (this->empty()) {
            return {};
        }
        const auto& index = this->index();
        const auto group = index.targets.find(target);
        return std::span(index.messages).subspan(group.begin, group.size);
    }

    /// The entities that have messages, each once, for `World::select`.
    [[nodiscard]] std::vector<Entity> targets() const {
        std::vector<Entity> all;
        if (!this->empty()) {
            this->index().targets.for_each(nullptr,
                                           [&](Entity target, auto) { all.push_back(target); });
        }
        return all;
    }
};

} // namespace weft

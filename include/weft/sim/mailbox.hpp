#pragma once

#include <weft/detail/sim/indexed_channel.hpp>

#include <unordered_map>

namespace weft {

/// A message and the entity that it is for, which need not be alive. If that is still
/// staged, steps get the letter after the commit that creates it.
template <class Message>
struct Letter {
    Entity target;   ///< Whom it is for.
    Message message; ///< What it says.

    /// For `weft::serialized`.
    template <class Archive>
    void serialize(Archive& archive) {
        if constexpr (detail::archive_accepts<Archive, Message>()) {
            archive(target, message);
        }
    }
};

namespace detail {

template <class Message>
struct ItemParts<Letter<Message>> {
    using Payload = Message;

    static constexpr bool is_letter = true;
    static constexpr bool is_for_entity = true;
    static Payload& payload(Letter<Message>& letter) { return letter.message; }
    static Entity& handle(Letter<Message>& letter) { return letter.target; }
};

template <class Message>
struct LetterIndex {
    void build(const Core* core, std::span<const Letter<Message>> letters) {
        grown.clear();
        messages.resize(letters.size());
        targets.build(
            core, letters.size(), [&](std::size_t i) { return letters[i].target; },
            [&](std::size_t to, std::size_t from) { messages[to] = letters[from].message; });
    }

    void add(std::span<const Letter<Message>> letters, std::size_t i) {
        const std::span<const Message> earlier = find(letters[i].target);
        grown.try_emplace(letters[i].target, earlier.begin(), earlier.end())
            .first->second.push_back(letters[i].message);
    }

    [[nodiscard]] std::span<const Message> find(Entity target) const {
        if (const auto found = grown.empty() ? grown.end() : grown.find(target);
            found != grown.end()) {
            return found->second;
        }
        const auto group = targets.find(target);
        return std::span(messages).subspan(group.begin, group.size);
    }

    KeyIndex<Entity, DefaultHash<Entity>> targets;
    std::vector<Message> messages;
    std::unordered_map<Entity, std::vector<Message>> grown; ///< All of a target's, after an `add`.
};

} // namespace detail

/// A resource like Events, with all that SentItems has, whose messages can also be read by the
/// entity that each is for. A message must be copyable, and have a default constructor.
template <class Message>
class Mailbox : public detail::IndexedChannel<Letter<Message>, detail::LetterIndex<Message>> {
    static_assert(!std::is_same_v<Message, bool>,
                  "weft: a Mailbox cannot hold bools; use a struct");

public:
    using SentItems<Letter<Message>>::send;

    /// For whoever may write the resource. It arrives at once.
    void send(Entity target, Message message) { send({target, std::move(message)}); }

    /// The messages for one entity, in serial order. Good as long as `begin` is.
    [[nodiscard]] std::span<const Message> operator[](Entity target) const {
        return this->empty() ? std::span<const Message>()
                             : this->index().find(this->latest(target));
    }

    /// The entities that have messages, each once, for `World::select`.
    [[nodiscard]] std::vector<Entity> targets() const {
        std::vector<Entity> all;
        if (this->empty()) {
            return all;
        }
        // Their order must not depend on when the index was last built.
        detail::LetterIndex<Message> fresh;
        const bool is_whole = this->index().grown.empty();
        if (!is_whole) {
            fresh.build(nullptr, this->shown());
        }
        (is_whole ? this->index() : fresh).targets.for_each(nullptr, [&](Entity target, auto) {
            all.push_back(target);
        });
        return all;
    }
};

} // namespace weft

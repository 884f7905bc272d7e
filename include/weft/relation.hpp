#pragma once

/// \file
/// Links between entities, each with a value. `Builder::relation` registers a kind of link, and
/// `Stage::link` makes one from a closure.

#include <weft/detail/link_loop.hpp>
#include <weft/detail/world_description.hpp>
#include <weft/world.hpp>

#include <iterator>
#include <utility>

namespace weft {

/// A link, as seen from one of its ends.
template <class T>
struct Link {
    Entity other;   ///< The entity at the far end, which is alive.
    const T& value; ///< The link's value.
};

template <class T>
class Links;

/// The links at one entity, in the order they were made. Good until the closure returns.
template <class T>
class LinkRange {
public:
    /// Gives a Link by value.
    class Iterator {
    public:
        /// \cond
        using iterator_concept = std::forward_iterator_tag;
        using iterator_category = std::input_iterator_tag;
        using value_type = Link<T>;
        using difference_type = std::ptrdiff_t;

        Iterator() = default;

        Link<T> operator*() const {
            return {detail::handle_in(entries_, others_[at_]),
                    detail::link_value<T>(payloads_, shared_values_, at_)};
        }
        Iterator& operator++() {
            if (++at_ != stop_) [[likely]] {
                WEFT_ASSUME(at_ != end_); // So that a loop makes one comparison for each link.
            } else if (at_ != end_) [[unlikely]] {
                while (at_ != end_ && others_[at_] == detail::erased_end) {
                    ++at_;
                }
                stop_ = at_ + 1;
            }
            return *this;
        }
        Iterator operator++(int) {
            const Iterator before = *this;
            ++*this;
            return before;
        }
        friend bool operator==(const Iterator& a, const Iterator& b) { return a.at_ == b.at_; }
        /// \endcond

    private:
        friend LinkRange;

        std::size_t at_ = 0;
        std::size_t stop_ = 0; ///< The next place that may be a gap, or else the end.
        std::size_t end_ = 0;
        const detail::Slot* others_ = nullptr;
        std::byte* payloads_ = nullptr;
        std::byte* shared_values_ = nullptr;
        const detail::IndexEntry* entries_ = nullptr;
    };

    /// At the oldest link.
    [[nodiscard]] Iterator begin() const { return first_; }
    /// Past the newest link.
    [[nodiscard]] Iterator end() const {
        Iterator past = first_;
        past.at_ = first_.end_;
        return past;
    }
    /// The number of links, in constant time.
    [[nodiscard]] std::size_t size() const { return size_; }
    /// Whether there is no link.
    [[nodiscard]] bool empty() const { return size_ == 0; }

private:
    friend Links<T>;

    LinkRange(const detail::LinkDirectory& links, const detail::LinkLists& lists, Entity entity) {
        entity = links.entities->real(entity);
        const std::span<const detail::IndexEntry> entries = links.entities->entries;
        detail::LinkEnds ends;
        if (detail::locate(entries, entity) != nullptr) [[likely]] {
            if (links.border != nullptr && !can_list(links, lists, detail::slot_of(entity)))
                [[unlikely]] {
                refuse_list(links, entity);
            }
            ends = lists.ends_of(detail::slot_of(entity));
        }
        first_.at_ = ends.begin;
        first_.stop_ = ends.count < ends.end - ends.begin ? ends.begin + 1 : ends.end;
        first_.end_ = ends.end;
        first_.others_ = lists.others;
        first_.payloads_ = lists.payloads;
        first_.shared_values_ = links.shared_values;
        first_.entries_ = entries.data();
        size_ = ends.count;
    }

    Iterator first_;
    std::size_t size_;
};

/// A closure's way to read the links of the relation `T`, at any entity. The pass claims them for
/// reading. It exists only as a parameter, and is good until the closure returns. A dead entity has
/// no links.
///
/// Between ranks, it is an Error to list the links of a ghost, or a link whose far end
/// `mpi::refresh_ghosts` has not brought yet.
template <class T>
class Links {
    static_assert(!std::is_const_v<T>, "weft: Links only reads, so name its type without const");

public:
    /// The links that go from this entity. In a symmetric relation, all of its links.
    [[nodiscard]] LinkRange<T> from(Entity source) const { return {*links_, links_->from, source}; }

    /// The links that go to this entity. In a symmetric relation, all of its links.
    [[nodiscard]] LinkRange<T> to(Entity target) const { return {*links_, links_->to, target}; }

    /// The value of the link, or null if there is none. It takes constant time.
    [[nodiscard]] const T* find(Entity source, Entity target) const {
        source = links_->entities->real(source);
        target = links_->entities->real(target);
        const std::span<const detail::IndexEntry> entries = links_->entities->entries;
        if (detail::locate(entries, source) == nullptr ||
            detail::locate(entries, target) == nullptr) {
            return nullptr;
        }
        if (links_->border != nullptr) [[unlikely]] {
            require_known_pair(*links_, source, target);
        }
        // A value may be copied to both ends, and either way round must give the same copy.
        if (links_->is_symmetric && target < source) {
            std::swap(source, target);
        }
        const std::size_t place =
            links_->from.find(detail::slot_of(source), detail::slot_of(target));
        return place != detail::LinkLists::no_end
                   ? std::addressof(
                         detail::link_value<T>(links_->from.payloads, links_->shared_values, place))
                   : nullptr;
    }

    /// The far end of the first link in `from`, or null if there is none.
    [[nodiscard]] Entity target(Entity source) const {
        const LinkRange<T> links = from(source);
        return links.empty() ? Entity{} : (*links.begin()).other;
    }

private:
    friend detail::ParameterTraits<Links>;

    explicit Links(const detail::LinkDirectory* links) : links_(links) {}

    const detail::LinkDirectory* links_;
};

template <class T>
struct detail::ParameterTraits<Links<T>> : ParameterOf<Form::anywhere, const LinkDirectory> {
    static constexpr Parameter description = parameter_for<const T>(Role::links);

    static Links<T> at(const LinkDirectory* links, std::size_t /*row*/) { return Links<T>(links); }
};

/// The links of the relation `T` in a world. They belong to the world; this is only a way to reach
/// them, cheap to make, and safe from any thread. A link goes when either of its ends does.
template <class T>
class Relation {
public:
    /// Throws Error if the relation is not registered. It follows the world if that is moved, and
    /// its calls throw Error once that is gone.
    explicit Relation(World& world) : any_(world, detail::component_type<T>) {}

    /// Structural: adds the link, or replaces its value and keeps its place. Throws Error if an end
    /// is dead, or if it would close a cycle in an acyclic relation. The target may be a ghost, and
    /// in a symmetric relation either end.
    void link(Entity source, Entity target, T value = {}) const {
        any_.link(source, target, detail::bytes_of(value));
    }

    /// Structural: removes the link, if there is one.
    void unlink(Entity source, Entity target) const { any_.unlink(source, target); }

    /// Glance: whether there is such a link.
    [[nodiscard]] bool linked(Entity source, Entity target) const {
        return any_.linked(source, target);
    }

    /// Glance: the number of links. A symmetric one counts once, and one between ranks only where
    /// `each` visits it.
    [[nodiscard]] std::size_t size() const { return any_.size(); }

    /// Glance: the entities that any of these links to.
    [[nodiscard]] IdSet targets(const IdSet& sources) const {
        return any_.follow(sources, detail::AnyRelation::Direction::to_targets);
    }

    /// Glance: the entities that link to any of these.
    [[nodiscard]] IdSet sources(const IdSet& targets) const {
        return any_.follow(targets, detail::AnyRelation::Direction::to_sources);
    }

    /// Pass: calls `fn(Entity source, Entity target, T& value)` once for each link, in parallel.
    /// After those, `fn` may take a View, a Res, a Stage, a Sender, and the Links of another
    /// relation. What it stages and sends keeps an order that follows from the world's history.
    ///
    /// A link between ranks is visited on its source's rank. The source of a symmetric link is the
    /// end with the lower GlobalId, if they have those.
    template <class Fn>
    void each(Fn fn) const {
        if constexpr (detail::check_link_closure<Fn, T, detail::Threading::parallel>()) {
            using Loop = detail::LinkLoop<Fn, T>;
            static_assert(!Loop::template takes<Links<T>>,
                          "weft: workers would race, reading through Links what 'each' writes; "
                          "read them in a pass over entities");
            if constexpr (detail::check_returns_nothing<Fn>()) {
                any_.each({&Loop::kernel, detail::bytes_of(fn)});
            }
        }
    }

    /// Structural: removes each link for which `fn(Entity source, Entity target, const T& value)`
    /// is true, and returns how many. `fn` runs on this thread, in the order of `each`, before any
    /// link goes. It may also take a View, a Res, a Stage and Links. If it throws, no link goes.
    template <class Fn>
    std::size_t unlink_if(Fn fn) const {
        if constexpr (detail::check_link_closure<Fn, T, detail::Threading::serial>()) {
            using Loop = detail::LinkLoop<Fn, T>;
            static_assert(!Loop::writes && !Loop::sends,
                          "weft: the closure of 'unlink_if' takes the link as const, and no "
                          "Sender; write and send in 'each'");
            if constexpr (detail::check_returns_bool<Fn>()) {
                return any_.unlink_if({&Loop::kernel, detail::bytes_of(fn)});
            }
        }
        return 0;
    }

private:
    friend detail::AnyRelation;

    detail::AnyRelation any_;
};

} // namespace weft

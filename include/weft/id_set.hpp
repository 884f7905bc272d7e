#pragma once

#include <weft/entity.hpp>

#include <concepts>
#include <cstddef>
#include <iterator>
#include <memory>
#include <span>
#include <utility>

namespace weft {

namespace detail {
class SetState;
struct QueryTerms;

void add_owner(SetState& state) noexcept;
/// The last owner deletes it.
void remove_owner(SetState& state) noexcept;

/// Shares in owning a SetState. A shared_ptr would allocate a control block for each set.
class SetPointer {
public:
    SetPointer() = default;
    /// Becomes the first owner.
    explicit SetPointer(SetState* state) : state_(state) {}
    SetPointer(const SetPointer& other) noexcept : state_(other.state_) {
        if (state_ != nullptr) {
            add_owner(*state_);
        }
    }
    SetPointer(SetPointer&& other) noexcept : state_(std::exchange(other.state_, nullptr)) {}
    SetPointer& operator=(const SetPointer& other) noexcept { return *this = SetPointer(other); }
    SetPointer& operator=(SetPointer&& other) noexcept {
        SetPointer taken(std::move(other));
        std::swap(state_, taken.state_);
        return *this;
    }
    ~SetPointer() {
        if (state_ != nullptr) {
            remove_owner(*state_);
        }
    }

    [[nodiscard]] SetState* get() const { return state_; }
    SetState* operator->() const { return state_; }

private:
    SetState* state_ = nullptr;
};

} // namespace detail

/// A set of entities of one world: what a pass captures, and what `World::remove` takes.
///
/// A set is a value and is cheap to copy. It stays correct for as long as it is held: removed
/// members drop out, members that move stay in, and an entity that reuses a slot never gets in.
///
/// Many threads may read one set at once, in closures too. Every operation throws Error if its
/// sets are of different worlds, or if a set still had members when its world was destroyed,
/// restored or loaded.
class IdSet {
public:
    class Iterator;
    using value_type = Entity;       ///< As for a standard container.
    using iterator = Iterator;       ///< Members cannot be changed through it.
    using const_iterator = Iterator; ///< An iterator is always constant.

    /// An empty set, which fits any world.
    IdSet() = default;

    /// Glance: how many members are alive.
    [[nodiscard]] std::size_t size() const;
    /// Glance: whether none are.
    [[nodiscard]] bool empty() const { return size() == 0; }
    /// Glance: false for a dead entity.
    [[nodiscard]] bool contains(Entity entity) const;

    /// Starts a walk over a copy of the handles, in storage order, so a loop may remove them.
    [[nodiscard]] Iterator begin() const;
    /// The end of any walk.
    [[nodiscard]] Iterator end() const;

    /// The entities that are in any of two or more sets.
    template <std::convertible_to<const IdSet&>... More>
    [[nodiscard]] static IdSet from_union(const IdSet& a, const IdSet& b, const More&... more) {
        return ((a | b) | ... | more);
    }

    /// The entities that are in all of two or more sets.
    template <std::convertible_to<const IdSet&>... More>
    [[nodiscard]] static IdSet from_intersection(const IdSet& a, const IdSet& b,
                                                 const More&... more) {
        return ((a & b) & ... & more);
    }

    friend IdSet operator|(const IdSet& a, const IdSet& b); ///< Union.
    friend IdSet operator&(const IdSet& a, const IdSet& b); ///< Intersection.
    friend IdSet operator-(const IdSet& a, const IdSet& b); ///< Difference.
    /// Adds the members of the other.
    IdSet& operator|=(const IdSet& other) { return *this = *this | other; }
    /// Keeps only the members that the other set has too.
    IdSet& operator&=(const IdSet& other) { return *this = *this & other; }
    /// Takes out the members of the other set.
    IdSet& operator-=(const IdSet& other) { return *this = *this - other; }

    /// Whether both have the same members now.
    friend bool operator==(const IdSet& a, const IdSet& b);

private:
    friend detail::SetState;

    detail::SetPointer state_;
};

/// A forward iterator that shares in owning the handles it walks.
class IdSet::Iterator {
public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Entity;
    using difference_type = std::ptrdiff_t;
    using pointer = const Entity*;
    using reference = const Entity&;

    Iterator() = default;

    reference operator*() const { return rest_.front(); }
    pointer operator->() const { return rest_.data(); }

    Iterator& operator++() {
        rest_ = rest_.subspan(1);
        return *this;
    }
    Iterator operator++(int) {
        Iterator before = *this;
        ++*this;
        return before;
    }

    friend bool operator==(const Iterator& a, const Iterator& b) {
        return a.rest_.size() == b.rest_.size();
    }

private:
    friend IdSet;
    friend detail::QueryTerms;

    Iterator(std::shared_ptr<const void> owner, std::span<const Entity> handles)
        : owner_(std::move(owner)), rest_(handles) {}

    std::shared_ptr<const void> owner_;
    std::span<const Entity> rest_;
};

inline IdSet::Iterator IdSet::end() const {
    return {};
}

/// Glance: "{0v1, 7v2}", with at most 16 members, and then how many more there are.
std::ostream& operator<<(std::ostream& out, const IdSet& ids);

} // namespace weft

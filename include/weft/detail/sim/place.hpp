#pragma once

// What the live spaces share. An agent's Place is a component, so that hooks tell the space of each
// agent that comes, goes or is given another Place. The space lists the agents by cell, and its
// `move` changes both at once.

#include <weft/builder.hpp>
#include <weft/detail/types/outline_of.hpp>

namespace weft {

/// Where an agent is in a CellSpace or a PointSpace, which registers this component by itself. The
/// agent is in the space from the moment that it has one. A pass moves it with the space's `move`,
/// and `attach` moves it too.
template <class Where, class Tag>
class Place {
public:
    Place() = default;
    /// For a new agent, or for `attach`.
    explicit Place(const Where& where) : where_(where) {}
    /// A copy is for a new agent, or for `attach`.
    Place(const Place&) = default;
    /// The space would not learn of it; use `move`.
    Place& operator=(const Place&) = delete;
    ~Place() = default;

    /// Its cell or point.
    const Where& operator*() const { return where_; }
    /// Its cell or point.
    const Where* operator->() const { return &where_; }

private:
    template <std::size_t, class>
    friend class CellSpace;
    template <std::size_t, std::floating_point, class>
    friend class PointSpace;
    template <class>
    friend struct detail::OwnOutline;

    Where where_{};
    Entity agent_; ///< The space sets it.
};

namespace detail {

template <class Where, class Tag>
struct OwnOutline<Place<Where, Tag>> {
    using Own = Place<Where, Tag>;
    using Parts = TypeList<Where, Entity>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        add_described<Own>(out, members("at", &Own::where_, "agent", foreign(&Own::agent_)));
    }
};

/// The private side of the spaces.
struct SpaceAccess {
    /// Registers the Place of the resource `Space`, as "town.place" if that is called "town".
    template <class Space>
    static void add_parts(Builder& builder, const std::optional<std::string>& name) {
        using Own = typename Space::Place;
        name ? builder.with<Own>(*name + ".place") : builder.with<Own>();
        builder.on_add<Own>(
            [](Entity agent, Own& place, Res<Space> space) { space->enter(agent, place); });
        builder.on_remove<Own>(
            [](Entity agent, const Own& place, Res<Space> space) { space->leave(agent, *place); });
        builder.on_replace<Own>([](Entity agent, const Own& old, const Own& now, Res<Space> space) {
            space->leave(agent, *old);
            space->enter(agent, const_cast<Own&>(now)); // It is the component in its table.
        });
    }
};

[[noreturn]] inline void refuse_move() {
    throw Error("weft: this agent is not where its Place says; take the Place by reference, and do "
                "not move an agent that is only staged, or has been taken out of the space");
}

} // namespace detail

} // namespace weft

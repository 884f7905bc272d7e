#include "life/model.hpp"

#include <weft/bulk.hpp>

namespace life {

namespace {

constexpr std::array<Cell, 8> around{
    {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}};

struct Neighbours {
    int count = 0;
    Cell last{};
};

Neighbours live_neighbours(const Census& census, Cell cell) {
    Neighbours found;
    for (const auto [dx, dy] : around) {
        if (const Cell other{cell.x + dx, cell.y + dy}; census.contains(other)) {
            found = {found.count + 1, other};
        }
    }
    return found;
}

void take_census(weft::World& world) {
    world.resource<Census>().build(world.query().with_ghosts(),
                                   [](weft::Entity e, const Cell& cell) {
                                       return std::pair{cell, e};
                                   });
}

/// A new cell has three parents. The last of them inserts it.
void give_birth(const Cell& cell, weft::Res<const Census> census, weft::Stage stage) {
    for (const auto [dx, dy] : around) {
        if (const Cell place{cell.x + dx, cell.y + dy}; !census->contains(place)) {
            const Neighbours parents = live_neighbours(*census, place);
            if (parents.count == 3 && parents.last == cell) {
                stage.insert(place);
            }
        }
    }
}

bool dies(const Cell& cell, weft::Res<const Census> census) {
    const int count = live_neighbours(*census, cell).count;
    return count < 2 || count > 3;
}

} // namespace

weft::World build_world(const std::vector<Cell>& pattern, weft::Builder builder) {
    weft::World world =
        builder.with<Cell>("cell").resource<Census>("census", weft::transient).build();
    weft::spawn_from(world, pattern);
    return world;
}

void add_rules(const weft::StepList& steps) {
    steps.job("census", take_census);
    steps.system("births", give_birth);
    steps.remove_entities(steps.system("deaths", dies).capture());
}

} // namespace life

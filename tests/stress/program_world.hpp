#pragma once

// The types of a RandomProgram, and the world that holds them.

#include "random.hpp"
#include "random_program.hpp"

#include <weft/field.hpp>
#include <weft/io.hpp>
#include <weft/sim.hpp>

#include <deque>
#include <optional>
#include <unordered_map>
#include <variant>

namespace stress::program {

using weft::Entity;
using weft::Res;
using weft::Sender;
using weft::Stage;
using weft::Time;
using weft::View;

struct Gene {
    std::uint64_t bits;
    std::uint64_t brood; ///< The children that it may still have, which bounds the population.
};
struct Shadow {
    std::uint64_t bits;
};
struct Lineage {
    std::uint64_t bits;
};
struct Aim { // It has padding.
    Entity target;
    std::uint16_t shots;
};
struct Story {
    std::string text;
    std::vector<Entity> children;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(text, cereal::defer(children));
    }
};
struct Marked {};
using Sketch = std::shared_ptr<int>; ///< Local.

// Aim and Story are the values of relations too.
struct DependsOn {};

struct Tally { // It has padding.
    std::uint8_t turns = 0;
    std::uint64_t sum = 0;
    Entity youngest;
};
using Mail = weft::Mailbox<std::uint64_t>;
using Hunt = weft::Contest<Entity, std::uint64_t>;
using Soil = weft::Field<2, std::uint64_t>;
using Map = weft::Grid<2, std::uint64_t>;
using Alarms = weft::Timers<Aim>;
using Meadow = weft::CellSpace<2>;
using Air = weft::PointSpace<2>;
struct Warmth : weft::Field<2, std::uint64_t> {
    using Field::Field;
};
struct Census {
    std::uint64_t bits = 0;
};

struct Diary {
    std::unordered_map<std::uint64_t, std::optional<Entity>> by_day;
    std::variant<std::monostate, Aim, std::string> latest;
    std::deque<std::pair<Entity, bool>> recent;
};

/// Registers the types and hooks, in one of several ways that follow from the seed.
weft::World build(weft::Builder& builder, const Recipe& recipe);

/// Adds random steps to the program's schedule.
void write_steps(RandomProgram& program);

} // namespace stress::program

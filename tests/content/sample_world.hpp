#pragma once

// A world with a member of every kind that Weft can see, for the tests of scenes.

#include <weft/json.hpp>
#include <weft/weft.hpp>

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

namespace content {

using weft::Entity;

/// Tells the entities of a sample apart, whatever their handles are.
struct Label {
    int number = 0;
};
struct Pos {
    float x = 0, y = 0;
    bool operator==(const Pos&) const = default;
};
struct Health {
    int now = 1, max = 5;
};
enum class Temper : std::uint8_t { calm, angry, afraid };
struct Mood {
    Temper is = Temper::angry;
};
struct Aim {
    Entity from;
};
/// Toggled.
struct Frozen {};

struct Numbers {
    std::int8_t tiny = 0;
    std::uint16_t small = 0;
    std::int64_t least = 0;
    std::uint64_t most = 0;
    float single = 0;
    double precise = 0;
    bool flag = true;
    char letter = 'a';
    Temper temper = Temper::calm;
    char code[6] = "none"; // NOLINT(modernize-avoid-c-arrays)
    std::array<std::array<std::int16_t, 2>, 2> grid{};
    bool operator==(const Numbers&) const = default;
};
struct Tree {
    int leaf = 0;
    std::vector<Tree> branches;
    bool operator==(const Tree&) const = default;
};
/// Toggled.
struct Baggage {
    std::string text = "empty";
    std::vector<Pos> path;
    std::vector<bool> bits;
    std::deque<std::string> queue;
    std::set<int> seen;
    std::map<std::string, int> stock{{"bread", 1}};
    std::multimap<std::string, int> notes;
    std::unordered_map<int, std::string> signs;
    std::optional<int> spare = 3;
    std::optional<std::optional<int>> doubt;
    std::variant<int, std::string, Pos> choice;
    std::pair<int, float> pair;
    Tree tree;
    bool operator==(const Baggage&) const = default;
};
struct Ties {
    Entity one;
    std::vector<Entity> many;
    std::optional<Entity> maybe;
    std::map<Entity, int> scores;
    std::map<std::string, Entity> roles;
};

struct Knows {
    float weight = 1;
};
struct OwnedBy {};
struct Near {
    std::string road;
    Entity via;
};

/// Has every type above, and "mana", which is made at run time.
weft::Builder builder();

/// Adds entities with random components, parents and links.
void fill(weft::World& world, std::uint64_t seed, int count);

/// Says how the labelled entities of two worlds differ, or returns an empty string.
std::string difference(weft::World& a, weft::World& b);

/// Reads any bytes as a scene. If that works, it spawns the scene and its prefabs, and throws
/// `std::logic_error` unless the result can be written and read again. Returns whether it worked.
bool read_any(std::string_view text);

} // namespace content

#pragma once

// A world with one of everything that a file can hold. The files format-N.weft were written from
// `make_sample`, `make_linked_sample` and `make_campaign`, so these types and their names must stay
// as they are.

#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/io.hpp>
#include <weft/relation.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/mailbox.hpp>

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <variant>
#include <vector>

namespace sample {

struct Point {
    float x, y;
};
struct Name {
    std::string text;
    std::vector<weft::Entity> friends;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(text, CEREAL_NVP(friends));
    }
};
struct Target {
    weft::Entity entity;
};
struct Cache {
    int value = 7;
};
struct Flag {};

// Name, Cache and Point are the values of relations too.
struct Owner {};

using Sketch = std::shared_ptr<int>; ///< Local.

struct Score {
    std::int64_t points = 0;
};
struct Window {
    int number = 0;
};
using Mail = weft::Mailbox<std::string>;

// These have no storage mode.
enum class Mood : std::uint8_t { calm, cross = 3 };
struct Body {
    bool is_awake = false;
    double mass = 1;
    std::array<std::int16_t, 3> marks{};
    Mood mood = Mood::calm;
    weft::Entity holder;
};
struct Skill {
    std::string name;
    std::vector<Skill> leads_to;
};
struct Unit {
    Point at{};
    std::string name;
    std::vector<weft::Entity> squad;
    std::optional<weft::Entity> boss;
    Mood mood = Mood::calm;
    std::variant<std::monostate, Point, std::string> order;
    std::map<weft::Entity, float> grudges;
    std::unordered_set<std::int32_t> keys;
    std::pair<std::uint8_t, std::vector<Body>> load;
    Skill skills;
    std::pair<std::int16_t, float> pay{2, 0.5F};
};

enum class Toggles : bool { none, all_but_point };

/// `backwards` registers the types in the other order.
weft::Builder builder(int threads, bool backwards = false, Toggles toggles = Toggles::none);

/// Steps that add, change, link and remove entities, with a fixed step and mail that waits a frame.
weft::Schedule make_life(weft::World& world);

/// After `frames` of that.
weft::World make_sample(int threads, int entities, int frames, Toggles toggles = Toggles::none);

/// The same, and then links of each relation, local values and a named clock.
weft::World make_linked_sample(int threads, int entities, int frames,
                               Toggles toggles = Toggles::none);

/// Runs a frame that saves the world from a fixed step, with a capture and all kinds of staged
/// work.
void save_in_mid_frame(weft::World& world, const std::filesystem::path& path);

/// A world, with schedules, a stack and a reader that remember things of their own.
struct Campaign {
    explicit Campaign(weft::World given);

    weft::World world;
    weft::Removals<Unit> fallen{world};
    weft::Schedule camp{world, "camp"};
    weft::Schedule march{world, "march"};
    weft::StateStack states{world};
};

/// The linked sample, with units, after some frames of the campaign and with a unit staged.
std::unique_ptr<Campaign> make_campaign(int threads, Toggles toggles = Toggles::none);

inline constexpr double frame_time = 0.375;

} // namespace sample

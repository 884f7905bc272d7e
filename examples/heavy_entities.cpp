// A "heavy" entity: one object with state and behaviour of its own, among thousands of plain ones.
// The object lives in a component, and serial systems call it. The bullets are only data.

#include <weft/schedule.hpp>

#include <cmath>
#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace {

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};

/// A resource: the picture, as text.
struct Terminal {
    static constexpr int columns = 72;
    static constexpr int rows = 24;

    static bool shows(Position p) { return p.x >= 0 && p.x < columns && p.y >= 0 && p.y < rows; }

    void put(Position p, char mark) {
        if (shows(p)) {
            lines[static_cast<std::size_t>(p.y)][static_cast<std::size_t>(p.x)] = mark;
        }
    }

    std::vector<std::string> lines{rows, std::string(columns, ' ')};
};

class Character {
public:
    virtual ~Character() = default;
    virtual void update(Position& position, weft::Stage stage, float dt) = 0;
    virtual void draw(Position position, Terminal& terminal) const = 0;
};

/// The component that makes an entity heavy.
struct Script {
    std::unique_ptr<Character> character;
};

/// Walks to the right, and fires a turning fan of bullets.
class Player final : public Character {
public:
    void update(Position& position, weft::Stage stage, float dt) override {
        position.x += dt;
        aim_ += 0.6F * dt;
        for (int arm = 0; arm < 3; ++arm) {
            const float angle = aim_ + 2.094F * static_cast<float>(arm);
            for (int pellet = 0; pellet < 6; ++pellet) {
                const float speed = 3 + 0.02F * static_cast<float>(pellet);
                stage.insert(position,
                             Velocity{2 * speed * std::cos(angle), speed * std::sin(angle)});
                ++fired_;
            }
        }
    }

    void draw(Position position, Terminal& terminal) const override {
        for (const char letter : "@ fired " + std::to_string(fired_)) {
            terminal.put(position, letter);
            position.x += 1;
        }
    }

private:
    float aim_ = 0;
    int fired_ = 0;
};

/// A system as an object: `pre_update` runs once a frame, and then `update` for each bullet.
struct DrawBullets {
    static void pre_update(weft::Res<Terminal> terminal) { *terminal = {}; }
    static void update(const Position& p, const Velocity& /*unused*/,
                       weft::Res<Terminal> terminal) {
        terminal->put(p, '.');
    }
};

} // namespace

int main() {
    weft::World world = weft::Builder()
                            .with<Position>()
                            .with<Velocity>()
                            .with<Script>()
                            .resource<Terminal>()
                            .build();
    world.spawn(Position{26, 12}, Script{std::make_unique<Player>()});

    constexpr float dt = 1.0F / 60;
    weft::Schedule frame(world);

    // No entity can match both of these, so they may overlap though both write Position.
    frame
        .system("think", [](Script& s, Position& p,
                            weft::Stage stage) { s.character->update(p, stage, dt); })
        .serial();
    const weft::System fly = frame.system("fly", [](Position& p, const Velocity& v) {
        p = {p.x + v.x * dt, p.y + v.y * dt};
        return !Terminal::shows(p);
    });
    frame.remove_entities(fly.without<Script>().capture());

    const weft::Group drawing = frame.group("drawing").on_main_thread();
    drawing.system("bullets", DrawBullets{});
    drawing.system("characters",
                   [](const Script& s, const Position& p, weft::Res<Terminal> terminal) {
                       s.character->draw(p, *terminal);
                   });

    for (int i = 0; i < 600; ++i) {
        frame.run(dt);
    }
    for (const std::string& line : world.resource<Terminal>().lines) {
        std::puts(line.c_str());
    }
    std::printf("characters=%zu bullets=%zu\n", world.query().with<Script>().count(),
                world.query().with<Velocity>().count());
}

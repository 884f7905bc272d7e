// The other histories have hooks and toggled components, which keep most commits off the short
// path.

#include "support/fast_paths.hpp"
#include "support/fixtures.hpp"

#include <weft/changes.hpp>
#include <weft/io.hpp>
#include <weft/mut.hpp>
#include <weft/schedule.hpp>

#include <random>

namespace test {

namespace {

struct Trails {
    Entity leader;
};

/// Plays small random changes, and lists all that the world answers.
class SmallHistory {
public:
    explicit SmallHistory(unsigned seed) : random_(seed) {
        frame_.job("look", [this](weft::View<const Trails> view) {
            view.each([&](const Trails& t) { answers_.push_back(t.leader.bits()); });
        });
        frame_.system("breed", [](const Speed& speed, weft::Stage stage) {
            if (speed.value == 1) {
                stage.insert(Number{-1}, Health{});
            }
        });
        frame_.system("tire", [](Speed& speed) { speed.value += 1; });
    }

    void step() {
        const int number = static_cast<int>(random_() % 1000);
        const Entity any = known_[random_() % known_.size()];
        switch (random_() % 20) {
        case 0: staged_.push_back(world_.insert(Number{number}, Health{})); break;
        case 1: staged_.push_back(world_.insert(Health{number}, Number{})); break;
        case 2: staged_.push_back(world_.insert(Trails{latest_staged()}, Speed{})); break;
        case 3: world_.stage().attach(any, Health{number}); break;
        case 4: world_.stage().attach(any, Number{number}); break;
        case 5: world_.remove(any); break;
        case 6:
            world_.iterate([](weft::Mut<Health> health, const Number& n, weft::Stage stage) {
                if (n.value % 16 == 0 && health->now % 2 == 0) {
                    ++health.write().now;
                    stage.insert(Number{n.value + 1}, Health{});
                }
            });
            break;
        case 7: rare_step(number); break;
        case 8: held_ = commit(); break;
        case 9: note(held_); break;
        case 10: note(changes_.take()); break;
        case 11: answers_.push_back(world_.resolve(latest_staged()).bits()); break;
        case 12:
        case 13: commit(); break;
        default: staged_.push_back(world_.insert(Number{number}));
        }
    }

    [[nodiscard]] std::vector<std::uint64_t> take_answers() {
        validate(world_);
        answers_.push_back(weft::hash(world_));
        return std::exchange(answers_, {});
    }

private:
    void rare_step(int number) {
        switch (random_() % 6) {
        case 0: return JoiningThread([&] { world_.insert(Number{number}); }).join();
        case 1: world_.batch(1).insert(Number{number}); break;
        case 2: return world_.trim();
        case 3: snapshot_ = weft::snapshot(world_); break;
        case 4:
            weft::restore(world_, snapshot_);
            held_ = {};
            staged_.clear();
            break;
        default: frame_.run(1); staged_.clear();
        }
    }

    IdSet commit() {
        IdSet born = world_.insert_all();
        for (const Entity provisional : std::exchange(staged_, {})) {
            known_.push_back(world_.resolve(provisional));
            answers_.push_back(known_.back().bits());
        }
        return born;
    }

    void note(const IdSet& set) {
        std::ranges::transform(set, std::back_inserter(answers_), &Entity::bits);
    }
    [[nodiscard]] Entity latest_staged() const {
        return staged_.empty() ? Entity{} : staged_.back();
    }

    std::mt19937 random_;
    World world_ = weft::Builder()
                       .threads(thread_count())
                       .with<Number>("number")
                       .with<Health>("health")
                       .with<Speed>("speed")
                       .with<Trails>("trails")
                       .track<Health>()
                       .build();
    weft::Changes<Health> changes_{world_};
    weft::Schedule frame_{world_};
    std::vector<Entity> known_{world_.spawn(Number{}, Health{})};
    weft::Snapshot snapshot_ = weft::snapshot(world_);
    std::vector<Entity> staged_;
    IdSet held_;
    std::vector<std::uint64_t> answers_;
};

} // namespace

TEST_CASE("a handle that is staged after short commits of two shapes has not expired") {
    World world = weft::Builder().with<Number>().with<Health>().build();
    world.reserve<Number>(100);
    world.reserve<Health>(100);
    for (int i = 0; i < 4; ++i) {
        const Entity number = world.insert(Number{});
        world.insert(Health{});
        CHECK(world.resolve(number) == Entity{});
        world.insert_all();
    }
}

TEST_CASE("a frame's first step sees real handles, whichever commit came before") {
    const auto paths = GENERATE(eager_bias, no_fast_paths);
    World world = with(paths, [] { return weft::Builder().with<Number>().with<Trails>().build(); });
    const Entity follower = world.spawn(Trails{});
    world.reserve<Number>(100);
    const Entity staged = world.insert(Number{});
    world.insert_all();
    const Entity real = world.resolve(staged);
    world.get<Trails>(follower).leader = staged;
    weft::Schedule frame(world);
    Entity seen;
    frame.system("look", [&](const Trails& trails) { seen = trails.leader; });
    frame.run(1);
    CHECK(seen == real);
}

TEST_CASE("a snapshot knows of a handle that is staged after a commit that only replaced") {
    World world = weft::Builder().with<Number>().with<Trails>().build();
    const Entity follower = world.spawn(Trails{}, Number{});
    world.reserve<Number>(100);
    world.insert(Number{});
    world.insert_all();
    world.stage().attach(follower, Number{1});
    world.insert_all();
    world.get<Trails>(follower).leader = world.insert(Number{});
    weft::restore(world, weft::snapshot(world));
    const IdSet born = world.insert_all();
    REQUIRE(born.size() == 1);
    CHECK(world.get<Trails>(follower).leader == *born.begin());
}

TEST_CASE("small commits and passes give the same with the fast paths on and off") {
    const auto seed = GENERATE(range(0U, 12U));
    const auto make = [seed] { return std::make_unique<SmallHistory>(seed); };
    const auto fast = with(eager_bias, make);
    const auto slow = with(no_fast_paths, make);
    for (int step = 0; step < 800; ++step) {
        fast->step();
        slow->step();
        CAPTURE(seed, step);
        REQUIRE(fast->take_answers() == slow->take_answers());
    }
}

} // namespace test

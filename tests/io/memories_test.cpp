// What a file holds of systems, readers and state stacks.

#include "io/support.hpp"

namespace test {

namespace {

struct Gold {
    int coins = 0;
};

struct Welcome {
    static void init(weft::Stage stage) { stage.insert(Gold{1}); }
    static void on_add(Gold& gold) { gold.coins += 100; }
    static void update(const Gold& /*gold*/) {}
};

weft::Builder bank() {
    return weft::Builder().with<Gold>("gold").with<Score>("score").with<Flag>().track<Gold>();
}

weft::Schedule make_frame(World& world) {
    weft::Schedule frame(world);
    frame.system("welcome", Welcome{});
    frame.system("audit", [](const Gold&, Score& visits) { ++visits.points; })
        .changed<Gold>()
        .with<Flag>();
    return frame;
}

} // namespace

TEST_CASE_METHOD(Folder, "systems go on after a load, also if their schedule is made later") {
    World original = bank().build();
    weft::Schedule frame = make_frame(original);
    const std::array all{original.spawn(Gold{}, Score{}, Flag{}),
                         original.spawn(Gold{}, Score{}, Flag{}), original.spawn(Gold{}, Score{})};
    frame.run(1);
    original.get<Gold>(all[1]).coins += 1;
    weft::save(original, file);

    World world = bank().build();
    std::optional<weft::Schedule> resumed;
    if (GENERATE(false, true)) {
        resumed = make_frame(world);
    }
    weft::load(world, file);
    if (GENERATE(false, true)) { // What no step has claimed is saved again.
        weft::save(world, file);
        weft::load(world, file);
    }
    original.attach(all[2], Flag{});
    world.attach(all[2], Flag{});
    if (!resumed) {
        resumed = make_frame(world);
    }
    const weft::Snapshot before = weft::snapshot(world);
    frame.run(1);
    for (int replay = 0; replay < 2; ++replay) {
        resumed->run(1);
        CHECK_FALSE(weft::diff(original, world));
        CHECK(world.query().with<Score>().collect([](const Score& s) { return s.points; }) ==
              std::vector<std::int64_t>{1, 2, 1});
        CHECK((world.size() == 4 && world.get<const Gold>(all[0]).coins == 100));
        weft::restore(world, before);
    }
}

TEST_CASE_METHOD(Folder, "a local system, and a reader that no frame uses, see all of a load") {
    World world = bank().build();
    world.spawn(Gold{});
    int sprites = 0;
    std::size_t seen_by_job = 0;
    weft::Changes<Gold> outside(world);
    weft::Changes<Gold> inside(world);
    weft::Schedule frame(world);
    frame.job("look", [&](World& /*world*/) { seen_by_job += inside.take().size(); });
    weft::Schedule drawing(world, weft::local);
    drawing.system("draw", [&](const Gold&) { ++sprites; }).changed<Gold>().serial();
    for (std::size_t round = 1; round <= 2; ++round) {
        frame.run(1);
        drawing.run(1);
        CHECK((outside.take().size() == 1 && seen_by_job == 1 && sprites == int(round)));
        weft::save(world, file);
        weft::load(world, file);
    }
}

TEST_CASE_METHOD(Folder, "an init runs again in a new process if its work is not in the file") {
    struct OpensWindow {
        static void init(weft::Res<Window> window) { ++window->number; }
        static void update(const Point& /*point*/) {}
    };
    struct Counts {
        void init() { table = std::make_shared<int>(5); }
        void pre_update(weft::Res<Score> score) { score->points += ++frames * *table; }
        static void update(const Point& /*point*/) {}

        std::shared_ptr<int> table;
        int frames = 0;
    };
    const auto play = [&](bool loads) {
        World world = sample::builder(1).build();
        weft::Schedule frame(world);
        frame.system("open", OpensWindow{});
        frame.system("count", Counts{});
        if (loads) {
            weft::load(world, file);
        }
        frame.run(1);
        weft::save(world, file);
        return std::pair{world.resource<Window>().number, world.resource<Score>().points};
    };
    CHECK(play(false) == std::pair<int, std::int64_t>{1, 5});
    CHECK(play(true) == std::pair<int, std::int64_t>{1, 15});
}

TEST_CASE_METHOD(Folder, "a member of a system that is gone is named, and can be renamed") {
    struct Waves {
        void pre_update(weft::Res<Score> score) { score->points = ++wave; }
        static void update(const Point& /*point*/) {}
        int wave = 0;
    };
    struct Rounds {
        void pre_update(weft::Res<Score> score) { score->points = ++round; }
        static void update(const Point& /*point*/) {}
        std::int64_t round = 0;
    };
    World old = sample::builder(1).build();
    weft::Schedule old_frame(old);
    old_frame.system("spawn", Waves{5});
    old_frame.job("count",
                  [count = 0](weft::Res<Window> window) mutable { window->number = ++count; });
    weft::save(old, file);

    World world = sample::builder(1).build();
    weft::load(world, file);
    weft::Schedule frame(world);
    frame.system("spawn", Rounds{});
    frame.job("count", [count = 0LL](weft::Res<Window> window) mutable {
        window->number = static_cast<int>(++count);
    });
    check_error([&] { frame.run(1); }, {"'weft.steps.spawn.wave'", "gone"});

    weft::Conversions conversions;
    conversions.rename("weft.steps.spawn.wave", "weft.steps.spawn.round");
    check_error([&] { weft::load(world, file, conversions); }, {"'weft.steps.count.captures'"});
    weft::load(world, file, conversions.drop("weft.steps.count"));
    frame.run(1);
    CHECK(world.resource<Score>().points == 6);
}

TEST_CASE_METHOD(Folder, "save refuses a mutable closure whose captures it cannot store") {
    World world = sample::builder(1).build();
    int outside = 0;
    const auto save_with = [&](auto closure) {
        weft::Schedule frame(world);
        frame.job("waves", std::move(closure));
        frame.run(1);
        static_cast<void>(weft::hash(world));
        weft::save(world, file);
    };
    check_error([&] { save_with([&outside, n = 0]() mutable { outside = ++n; }); },
                {"'waves'", "captures"});
    check_error([&] { save_with([all = std::vector<int>()]() mutable { all.push_back(1); }); },
                {"'waves'", "captures"});
    check_error([&] { save_with(std::function<void()>([n = 0]() mutable { CHECK(++n); })); },
                {"'waves'", "std::function"});
    CHECK_FALSE(std::filesystem::exists(file));
    save_with([n = 0]() mutable { CHECK(++n == 1); });
    save_with([&outside] { ++outside; });
    save_with([fn = std::function<void()>([] {})] { fn(); });
    CHECK(outside == 2);
}

TEST_CASE_METHOD(Folder, "save refuses a system whose members a load could not bring back") {
    struct Owner {
        void update(const Point& /*point*/) { ++visits; }
        int visits = 0;
        std::unique_ptr<int> owned;
    };
    World world = sample::builder(1).build();
    weft::Schedule frame(world);
    frame.system("own", Owner{}).serial();
    check_error([&] { weft::save(world, file); }, {"save cannot copy", "'own'", "std::ref"});
}

TEST_CASE_METHOD(Folder, "a step that was only planned sees what enters after a load") {
    World old = bank().build();
    const Entity e = old.spawn(Gold{}, Score{});
    weft::Schedule old_frame = make_frame(old);
    old_frame.run(1);
    old_frame.run(1);
    weft::save(old, file);

    World world = bank().build();
    weft::Schedule frame = make_frame(world);
    CHECK(!frame.graph().empty());
    weft::load(world, file);
    world.attach(e, Flag{});
    frame.run(1);
    CHECK(world.get<Score>(e).points == 1);
}

TEST_CASE_METHOD(Folder, "a file holds the stack of states, and names one that does not exist") {
    {
        World old = weft::Builder().build();
        const weft::Schedule playing(old, "playing");
        const weft::Schedule paused(old, "paused");
        weft::StateStack states;
        states.push(playing);
        states.push(paused);
        weft::save(old, file);
    }
    World world = weft::Builder().build();
    int callbacks = 0;
    weft::Schedule menu(world, "menu");
    weft::Schedule paused(world, "paused");
    paused.on_enter([&] { ++callbacks; });
    weft::StateStack states(world);
    states.push(menu);
    check_error([&] { weft::load(world, file); }, {"'playing'", "weft.states"});
    weft::load(world, file, weft::Conversions().drop("weft.states"));
    CHECK(states.is_top(menu));

    const weft::Schedule playing(world, "playing");
    weft::load(world, file);
    states.run(1);
    CHECK((states.size() == 2 && states.is_top(paused) && callbacks == 0));
    states.pop();
    CHECK(states.is_top(playing));
}

} // namespace test

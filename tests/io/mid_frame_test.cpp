// Snapshots and restores in a job. resume_test.cpp tries them on random programs.

#include "io/support.hpp"

namespace test {

namespace {

/// Each step writes its name and the tick that it sees. Those of `actions` then call the world.
struct Story {
    explicit Story(int threads = thread_count()) : world(sample::builder(threads).build()) {
        add(frame, "a");
        const weft::Group steps = frame.fixed_step("steps", 0.25);
        add(steps, "s");
        add(steps, "t");
        add(frame, "z");
    }

    void add(const weft::StepList& list, const std::string& name) {
        list.job(name, [this, name](World& w) {
            const std::string word = name + std::to_string(w.resource<weft::Time>().tick);
            text += word + ' ';
            if (auto action = actions.extract(word)) {
                action.mapped()();
            }
        });
    }

    std::string run(double dt) {
        frame.run(dt);
        return std::exchange(text, {});
    }

    World world;
    weft::Schedule frame{world};
    std::map<std::string, std::function<void()>> actions;
    std::string text;
    weft::Snapshot kept;
    const std::function<void()> keep = [this] { weft::snapshot(world, kept); };
    const std::function<void()> go_back = [this] { weft::restore(world, kept); };
};

} // namespace

TEST_CASE_METHOD(Story, "a snapshot in a fixed step has both clocks and the steps still due") {
    actions["s3"] = keep;
    CHECK(run(0.5) == "a0 s0 t0 s1 t1 z0 ");
    CHECK(run(0.875) == "a1 s2 t2 s3 t3 s4 t4 z1 ");
    CHECK(run(0.125) == "a2 s5 t5 z2 ");
    const std::uint64_t hash = weft::hash(world);

    go_back();
    CHECK(world.resource<weft::Time>().tick == 1);
    CHECK(run(0.125) == "t3 s4 t4 z1 a2 s5 t5 z2 ");
    CHECK(weft::hash(world) == hash);
}

TEST_CASE_METHOD(Story, "after a job goes back to between frames, the rest is the next frame") {
    CHECK(run(0.25) == "a0 s0 t0 z0 ");
    keep();
    CHECK(run(0.25) == "a1 s1 t1 z1 ");
    SECTION("outside a fixed step") {
        actions["a2"] = go_back;
        CHECK(run(0.25) == "a2 s1 t1 z1 ");
    }
    SECTION("inside one") {
        actions["s2"] = go_back;
        CHECK(run(0.25) == "a2 s2 t1 z1 ");
    }
    CHECK(run(0.25) == "a2 s2 t2 z2 ");
}

TEST_CASE_METHOD(Story, "a job that goes back to its own snapshot goes on from there") {
    actions = {{"t0", keep}, {"t3", go_back}};
    CHECK(run(0.5) == "a0 s0 t0 s1 t1 z0 ");
    CHECK(run(0.5) == "a1 s2 t2 s3 t3 s1 t1 z0 ");
}

TEST_CASE_METHOD(Story, "a job that goes back to another job's snapshot misses no step") {
    actions = {{"s1", keep}, {"a2", go_back}};
    run(0.5);
    run(0.5);
    CHECK(run(0.25) == "a2 t1 z0 s2 t2 z1 ");
}

TEST_CASE_METHOD(Story, "a job can undo the steps since an earlier job of its frame") {
    actions = {{"a0", keep}, {"t0", [&] { world.spawn(Flag{}); }}, {"z0", go_back}};
    CHECK(run(0.25) == "a0 s0 t0 z0 ");
    CHECK(world.size() == 0);
}

TEST_CASE_METHOD(Story, "a frame ends even if each of its steps goes back") {
    const weft::Group steps = frame.fixed_step("again", 0.25, 4);
    int runs = 0;
    steps.job("again", [&](World&) { ++runs == 1 ? keep() : go_back(); });
    run(1);
    CHECK(runs < 10);
}

TEST_CASE_METHOD(Folder, "what a frame has staged and captured is in its snapshots and files") {
    const bool is_saved = GENERATE(false, true);
    weft::Snapshot kept;
    const auto play = [&](World& world, bool keeps) {
        weft::Schedule frame(world);
        const auto breed = [](Entity e, const Point& p, Target& target, weft::Stage stage) {
            target.entity = stage.insert(Name{"child", {e}});
            stage.set_parent(target.entity, e);
            stage.attach(target.entity, Point{p.x + 10, 0});
            stage.detach<Flag>(e);
            return p.x == 1;
        };
        const weft::Capture doomed = frame.system("breed", breed).capture();
        frame.job("keep", [&](World& w) {
            if (keeps) {
                if (is_saved) {
                    weft::save(w, file);
                } else {
                    weft::snapshot(w, kept);
                }
            }
        });
        frame.commit();
        frame.remove_entities(doomed);
        frame.run(1);
        if (keeps) {
            keeps = false;
            frame.run(1);
        }
    };

    World first = sample::builder(1).build();
    for (const float x : {0.F, 1.F, 2.F}) {
        first.spawn(Point{x, 0}, Target{}, Flag{});
    }
    play(first, true);
    World second = sample::builder(thread_count(), is_saved).build();
    if (is_saved) {
        weft::load(second, file);
    } else {
        weft::restore(second, kept);
    }
    CHECK(second.size() == 3);
    play(second, false);

    CHECK(second.size() == 7);
    CHECK(future_of(second, 0) == future_of(first, 0));
}

TEST_CASE("what hooks stage in a frame's last commit is committed in that frame") {
    World world = sample::builder(thread_count())
                      .on_add<Flag>([](weft::Stage stage) {
                          stage.insert(Point{4, 2});
                      })
                      .build();
    weft::Schedule frame(world);
    frame.job("flag", [](weft::Stage stage) { stage.insert(Flag{}); });
    frame.run(1);
    const IdSet born = world.query().with<Point>().ids();
    REQUIRE(born.size() == 1);
    CHECK(world.get<Point>(*born.begin()).x == 4);
}

TEST_CASE_METHOD(Story, "a schedule with other steps does not run the rest of a frame") {
    actions["s0"] = keep;
    run(0.5);
    go_back();
    add(frame, "new");
    CHECK(run(0.25) == "a1 s1 t1 s2 t2 z1 new1 ");
}

TEST_CASE("a set that has lost all its members outlives a restore") {
    World world = sample::builder(1).build();
    const IdSet emptied = world.select({world.spawn(Flag{})});
    const IdSet full = world.select({world.spawn(Flag{})});
    world.remove(*world.query().ids().begin());
    weft::restore(world, weft::snapshot(world));
    CHECK(emptied.empty());
    check_error([&] { return full.size(); }, {"restore"});
}

TEST_CASE("an undo also undoes the captures of the steps between") {
    World world = sample::builder(1).build();
    world.spawn(Point{});
    weft::Snapshot kept;
    weft::Schedule frame(world);
    const weft::Group steps = frame.fixed_step("steps", 1);
    steps.job("keep", [&](World& w) { weft::snapshot(w, kept); });
    const weft::Capture moved = steps.system("move", [](Point& p) { return ++p.x > 0; }).capture();
    steps.job("undo", [&, once = true](World& w) mutable {
        if (std::exchange(once, false)) {
            weft::restore(w, kept);
        }
    });
    steps.system("inside", [](Point& p) { p.y += 1; }).in(moved);
    frame.system("after", [](Point& p) { p.y += 10; }).in(moved);
    frame.run(2);
    CHECK(world.query().collect([](const Point& p) { return p.x * 100 + p.y; }).at(0) == 111);
}

TEST_CASE("a batch that a job publishes from the edit of another world is in its snapshot") {
    World world = sample::builder(1).build();
    World other = sample::builder(1).build();
    weft::Snapshot kept;
    weft::Schedule frame(world);
    frame.job("load", [&](World& w) {
        other.edit([&](World&) { w.batch(1).insert(Point{}); });
        kept = weft::snapshot(w);
    });
    frame.run(1);
    weft::restore(other, kept);
    CHECK(other.insert_all().size() == 1);
}

TEST_CASE_METHOD(Folder, "batches that a job has published are in its file, and keep their order") {
    World world = sample::builder(1).build();
    const Entity target = world.spawn(Point{});
    weft::Schedule frame(world);
    frame.job("load", [&](World& w) {
        for (const std::uint64_t number : {2U, 1U}) {
            weft::Batch batch = w.batch(number);
            batch.insert(Point{float(number), 0});
            batch.attach(target, Point{10 * float(number), 0});
        }
        w.insert(Point{3, 0});
        w.stage().attach(target, Point{30, 0});
        weft::save(w, file);
    });
    frame.run(1);

    World other = sample::builder(1).build();
    weft::load(other, file);
    other.insert_all();
    CHECK(other.query().collect([](const Point& p) { return p.x; }) ==
          std::vector<float>{20, 3, 1, 2});
    CHECK(weft::hash(other) == weft::hash(world));
}

TEST_CASE("another world's staged entities do not share their handles with this one's") {
    /// Its copy stops in the middle of an insert.
    struct Slow {
        Slow() = default;
        explicit Slow(Gate& held) : gate(&held) {}
        Slow(const Slow&) = default;
        Slow(Slow&& other) noexcept {
            if (other.gate != nullptr) {
                other.gate->pass();
            }
        }
        Gate* gate = nullptr;
    };
    const weft::Builder types = sample::builder(1).with<Slow>("slow", weft::transient);
    World source = types.build();
    weft::Snapshot kept;
    weft::Schedule frame(source);
    frame.job("stage", [&](World& w) {
        w.insert(Target{w.insert(Point{})});
        weft::snapshot(w, kept);
    });
    frame.run(1);

    World world = types.build();
    SECTION("an insert that is under way counts as earlier than the restore") {
        Gate gate;
        JoiningThread inserter([&] { world.insert(Slow(gate)); });
        gate.await_arrival();
        weft::restore(world, kept);
        gate.open();
    }
    SECTION("an open batch gets an error") {
        {
            weft::Batch batch = world.batch(0);
            batch.insert(Flag{});
            check_error([&] { weft::restore(world, kept); }, {"Batch is open"});
        }
        weft::restore(world, kept);
    }
    world.insert_all();
    CHECK(weft::hash(world) == weft::hash(source));
}

} // namespace test

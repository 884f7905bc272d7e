#include "faults/injection.hpp"
#include "io/support.hpp"

#include <new>

namespace test {

TEST_CASE("a restore that fails leaves local values as they were") {
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        World world = make_linked_sample(1, 12, 1);
        const weft::Snapshot saved = weft::snapshot(world);
        const auto sketches = [&] {
            return world.query().collect([](const Sketch& sketch) { return sketch; });
        };
        const std::vector<Sketch> kept = sketches();
        world.spawn(Cache{}, std::make_shared<int>());
        const std::vector<Sketch> before = sketches();
        bool threw = false;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    weft::restore(world, saved);
                } catch (const std::bad_alloc&) {
                    threw = true;
                }
            })};
        validate(world);
        failures += long{threw};
        REQUIRE((!kept.empty() && sketches() == (threw ? before : kept)));
    }
    CHECK(failures > 3);
}

TEST_CASE("a restore that fails rewinds no closure, switch or state, and runs no hook") {
    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        int bodies = 0;
        World world = sample::builder(1)
                          .on_add<Point>([&] { ++bodies; })
                          .on_remove<Point>([&] { --bodies; })
                          .build();
        std::size_t frames = 0;
        weft::Schedule play(world);
        play.job("count", [&, all = std::vector<int>()]() mutable {
            all.push_back(0), frames = all.size();
        });
        play.job("spawn", [](weft::Stage stage) { stage.insert(Point{}); });
        const weft::Step idle = play.job("idle", [] {});
        weft::StateStack states;
        states.push(play);
        states.run(1);
        const weft::Snapshot saved = weft::snapshot(world);
        states.run(1);
        idle.disable();
        states.push(play);

        bool threw = false;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    weft::restore(world, saved);
                } catch (const std::bad_alloc&) {
                    threw = true;
                }
            })};
        failures += long{threw};
        states.run(1);
        CAPTURE(n);
        REQUIRE(
            (frames == (threw ? 3 : 2) && idle.enabled() != threw && states.size() == frames - 1));
        REQUIRE((world.size() == frames && bodies == int(frames)));
    }
    CHECK(failures > 3);
}

TEST_CASE_METHOD(Folder, "a load that fails leaves systems, switches, readers and states alone") {
    const auto play = [](Campaign& campaign) {
        campaign.states.run(frame_time);
        return weft::hash(campaign.world);
    };
    const auto make_later = [&] {
        auto campaign = make_campaign(1);
        play(*campaign);
        campaign->states.pop();
        campaign->states.push(campaign->march);
        return campaign;
    };
    const auto saved = make_campaign(1);
    weft::save(saved->world, file);
    const std::uint64_t if_loaded = play(*saved);
    const std::uint64_t if_not = play(*make_later());

    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; n += 1 + n / 100) {
        const auto campaign = make_later();
        bool threw = false;
        reached = long{with_fault(
            n, [] { throw std::bad_alloc(); },
            [&] {
                try {
                    weft::load(campaign->world, file);
                } catch (const std::bad_alloc&) {
                    threw = true;
                }
            })};
        failures += long{threw};
        CAPTURE(n);
        REQUIRE(play(*campaign) == (threw ? if_not : if_loaded));
    }
    CHECK(failures > 10);
}

TEST_CASE_METHOD(Folder, "a restore, load or merge that fails at any allocation changes nothing") {
    const auto toggles = GENERATE(Toggles::none, Toggles::all_but_point);
    World source = std::move(make_campaign(1, toggles)->world);
    source.insert_all();
    if (GENERATE(false, true)) {
        save_in_mid_frame(source, file);
        weft::load(source, file);
    }
    weft::save(source, file);
    const weft::Snapshot saved = weft::snapshot(source);
    const std::vector<std::byte> packed = weft::pack(source, everyone(source));
    const std::array<std::function<void(World&)>, 3> calls{
        [&](World& w) { weft::restore(w, saved); }, [&](World& w) { weft::load(w, file); },
        [&](World& w) { weft::merge(w, packed); }};
    const unsigned number = GENERATE(0U, 1U, 2U);
    const auto& call = calls[number];
    const Toggles own = GENERATE(Toggles::none, Toggles::all_but_point);
    if (number == 0 && own != toggles) { // A snapshot fits only its own kind of world.
        return;
    }
    World undisturbed = make_linked_sample(1, 3, 0, own);
    const std::uint64_t before = weft::hash(undisturbed);
    call(undisturbed);
    undisturbed.insert_all();

    long failures = 0;
    for (long n = 0, reached = 1; reached != 0; ++n) {
        const long allocations = live_allocations();
        bool sound = true;
        {
            World world = make_linked_sample(1, 3, 0, own);
            bool threw = false;
            reached = long{with_fault(
                n, [] { throw std::bad_alloc(); },
                [&] {
                    try {
                        call(world);
                    } catch (const std::bad_alloc&) {
                        threw = true;
                    }
                })};
            validate(world);
            if (threw) {
                ++failures;
                sound = weft::hash(world) == before;
                call(world);
            }
            world.insert_all();
            sound &= weft::hash(world) == weft::hash(undisturbed);
        }
        const long leaked = live_allocations() - allocations;
        CAPTURE(n, sound, leaked);
        REQUIRE((sound && leaked == 0));
    }
    CHECK(failures > 10);
}

} // namespace test

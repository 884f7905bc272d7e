// The calls that copy a world, beside other threads' passes.

#include "io/support.hpp"

#include <weft/changes.hpp>

namespace test {

namespace {

/// Runs `call` while another thread is within a pass that takes `Parameter`. Unless `must_wait`, it
/// hangs if the call waits for that pass.
template <class Parameter>
void call_during_pass(World& world, bool must_wait, const std::function<void()>& call) {
    Gate gate;
    const JoiningThread pass([&] { world.query().serial().each([&](Parameter) { gate.pass(); }); });
    gate.await_arrival();
    std::atomic<bool> is_done = false;
    JoiningThread caller([&] {
        call();
        is_done = true;
    });
    if (must_wait) {
        await_waiting_claims(world, 1);
    } else {
        caller.join();
    }
    CHECK(is_done != must_wait);
    gate.open();
}

/// Holds a thread within `serialize`.
struct Obstacle {
    template <class Archive>
    void serialize(Archive& /*archive*/) {
        gate->pass();
    }

    Gate* gate = nullptr;
};

} // namespace

TEST_CASE("a call that copies a world overlaps with readers, and waits for writers") {
    World world = make_sample(thread_count(), 200, 1);
    const IdSet all = everyone(world);
    const Folder folder;
    const std::vector<std::function<void()>> calls{
        [&] { static_cast<void>(weft::snapshot(world)); },
        [&] { static_cast<void>(weft::hash(world)); },
        [&] { static_cast<void>(weft::component_hashes(world)); },
        [&] { static_cast<void>(weft::pack(world, all)); },
        [&] { weft::save(world, folder.file); }};
    for (const auto& call : calls) {
        call_during_pass<const Point&>(world, false, call);
        call_during_pass<Point&>(world, true, call);
        call_during_pass<const Name&>(world, true, call); // Its `serialize` could write.
    }
}

TEST_CASE("while a world is copied, readers and glances go on, and a reader of changes waits") {
    World world = weft::Builder()
                      .with<Point>("point", weft::plain)
                      .with<Obstacle>("obstacle", weft::serialized)
                      .track<Point>()
                      .threads(thread_count())
                      .build();
    Gate gate;
    world.spawn(Point{}, Obstacle{&gate});
    weft::Changes<Point> changes(world);
    weft::Removals<Point> removals(world);
    const JoiningThread hasher([&] { static_cast<void>(weft::hash(world)); });
    gate.await_arrival();

    CHECK(world.iterate([](const Point&) { return true; }).size() == 1);
    CHECK(world.size() == 1);
    CHECK(removals.take().empty());
    const JoiningThread taker([&] { static_cast<void>(changes.take()); });
    await_waiting_claims(world, 1);
    gate.open();
}

} // namespace test

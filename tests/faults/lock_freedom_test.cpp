// A thread is frozen at each point where a test can get hold of it: in every allocation, and in
// every constructor. If inserting ever waited for it, these tests would hang.

#include "faults/injection.hpp"
#include "support/fixtures.hpp"

namespace test {

namespace {

constexpr int bystanders = 3;
constexpr int inserts_each = 10'000;

Hooked stopping_when_moved() {
    return {fault_point, {}};
}

void insert_from_new_threads(const World& world) {
    on_threads(bystanders, [&](int) {
        for (int i = 0; i < inserts_each; ++i) {
            world.insert(Number{i});
        }
        const Entity last = world.insert(Number{}, Hooked({}, {}));
        world.stage().attach(last, Health{});
        world.stage().detach<Health>(last);
        world.stage().remove(Entity{});
        world.batch(1).attach(last, Mortal{});
    });
}

/// Runs `call` on a thread of its own, and `meanwhile` with that thread frozen at its `n`-th fault
/// point. Returns false if there are not that many.
bool while_frozen(long n, const std::function<void()>& call,
                  const std::function<void()>& meanwhile) {
    Gate gate;
    bool reached = false;
    JoiningThread victim([&] {
        reached = with_fault(
            n, [&] { gate.pass(); }, call);
        if (!reached) {
            gate.pass();
        }
    });
    gate.await_arrival();
    meanwhile();
    gate.open();
    victim.join();
    return reached;
}

} // namespace

TEST_CASE("inserts and commits go on while a thread is frozen in the middle of insert") {
    constexpr std::size_t theirs = bystanders * (inserts_each + 1);
    long n = 0;
    for (bool reached = true; reached; ++n) {
        World world = make_world();
        std::atomic<std::size_t> finished = 0;
        std::size_t committed = 0;
        std::size_t due = 0;
        reached = while_frozen(
            n,
            [&] {
                for (; finished < 20; ++finished) {
                    world.insert(Number{}, stopping_when_moved());
                }
            },
            [&] {
                insert_from_new_threads(world);
                due = theirs + finished;
                committed = world.insert_all().size();
            });
        CHECK(committed == due);
        world.insert_all();
        CHECK(world.size() == theirs + 20);
    }
    CHECK(n > 25);
}

TEST_CASE("staging and commits go on while a thread is frozen in a command or a batch") {
    long n = 0;
    for (bool reached = true; reached; ++n) {
        World world = make_world();
        const Entity target = world.spawn(Health{}, Frozen{});
        const Entity doomed = world.spawn();
        reached = while_frozen(
            n,
            [&] {
                world.stage().attach(target, stopping_when_moved());
                world.stage().detach<Frozen>(target);
                world.batch(2).remove(doomed);
            },
            [&] {
                insert_from_new_threads(world);
                world.insert_all();
            });
        world.insert_all();
        CHECK((world.has<Hooked>(target) && !world.has<Frozen>(target) && !world.alive(doomed)));
    }
    CHECK(n > 5);
}

TEST_CASE("inserts go on while a thread is frozen in the middle of insert_all") {
    long n = 0;
    for (bool reached = true; reached; ++n) {
        World world = make_world();
        world.insert(Number{}, stopping_when_moved());
        world.insert(Number{});
        reached = while_frozen(
            n, [&] { world.insert_all(); }, [&] { insert_from_new_threads(world); });
        world.insert_all();
        validate(world);
        CHECK(world.size() == bystanders * (inserts_each + 1) + 2);
    }
    CHECK(n > 10);
}

TEST_CASE("inserts go on with one thread frozen in insert and another in insert_all") {
    World world = make_world();
    Gate in_insert;
    Gate in_commit;
    std::atomic<bool> committing = false;
    world.insert(Hooked(
        [&] {
            if (committing) {
                in_commit.pass();
            }
        },
        {}));
    committing = true;
    {
        const JoiningThread inserter([&] { world.insert(Hooked([&] { in_insert.pass(); }, {})); });
        in_insert.await_arrival();
        const JoiningThread committer([&] { world.insert_all(); });
        in_commit.await_arrival();
        insert_from_new_threads(world);
        in_insert.open();
        in_commit.open();
    }
    CHECK(world.size() == 1);
    CHECK(world.insert_all().size() == bystanders * (inserts_each + 1) + 1);
}

} // namespace test

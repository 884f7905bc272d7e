#include "exec/world_lock.hpp"
#include "support/fixtures.hpp"

#include <random>

namespace test {

namespace {

using weft::detail::WorldLock;

const weft::detail::Seats no_seats({});

template <class Condition>
void await(Condition condition) {
    while (!condition()) {
        std::this_thread::yield();
    }
}

template <class Body>
void with_claim(WorldLock& lock, WorldLock::Request request, Body body) {
    WorldLock::Claim claim(request);
    lock.acquire(claim, nullptr);
    body();
    lock.release(claim, nullptr);
}

template <class Body>
void as_reader(WorldLock& lock, Body body) {
    lock.lock_shared(nullptr);
    body();
    lock.unlock_shared();
}

} // namespace

TEST_CASE("a reader waits for the structural call that is under way, and for no later one") {
    WorldLock lock(no_seats, 0);
    int calls = 0;
    int seen = 0;
    JoiningThread reader;
    for (int i = 0; i < 100; ++i) {
        with_claim(lock, {.locks_structure = true}, [&] {
            if (++calls == 1) {
                reader = JoiningThread([&] { as_reader(lock, [&] { seen = calls; }); });
                await([&] { return lock.waiting_readers() == 1; });
            }
        });
    }
    reader.join();
    CHECK(seen == 1);
}

TEST_CASE("a structural call waits for the readers that are in, and for no later one") {
    WorldLock lock(no_seats, 0);
    bool written = false;
    std::atomic<bool> seen = false;
    lock.lock_shared(nullptr);
    const JoiningThread writer(
        [&] { with_claim(lock, {.locks_structure = true}, [&] { written = true; }); });
    JoiningThread reader([&] {
        while (!seen) {
            as_reader(lock, [&] { seen = written; });
        }
    });
    await([&] { return lock.waiting_readers() == 1; });
    CHECK_FALSE(written);
    lock.unlock_shared();
    reader.join();
    CHECK(written);
}

// The counters are plain, so ThreadSanitizer also checks that the lock orders their users.
TEST_CASE("claims, holders and readers in any mixture exclude whom they should") {
    constexpr int threads = 6;
    constexpr int rounds = 3000;
    WorldLock lock(no_seats, 0);
    std::array<weft::detail::Access, 2> writes;
    writes[0].rows.writes.add(weft::detail::ComponentId{0});
    writes[1].rows.writes.add(weft::detail::ComponentId{1});
    std::array<int, 2> values{};
    int structure = 0; // Odd while it is being changed.
    std::atomic<int> increments = 0;
    std::atomic<int> torn = 0;

    const auto increment = [&](int& value) {
        const int before = value;
        std::this_thread::yield();
        value = before + 1;
        ++increments;
    };
    const auto restructure = [&] {
        increment(structure);
        increment(values[0]);
        increment(structure);
    };
    on_threads(threads, [&](int thread) {
        std::mt19937 random(static_cast<unsigned>(thread));
        for (int round = 0; round < rounds; ++round) {
            const std::size_t choice = random() % 6;
            if (choice < 2) {
                with_claim(lock, {&writes.at(choice)}, [&] { increment(values.at(choice)); });
            } else if (choice == 2) {
                with_claim(lock, {.locks_structure = true}, restructure);
            } else if (choice == 3) {
                with_claim(lock, {}, [&] {
                    increment(values[1]);
                    lock.lock_structure(nullptr);
                    restructure();
                    lock.unlock_structure(nullptr);
                });
            } else {
                as_reader(lock, [&] { torn += structure % 2; });
            }
        }
    });
    CHECK(torn == 0);
    CHECK(values[0] + values[1] + structure == increments);
    CHECK(lock.waiting_claims() + lock.waiting_readers() == 0);
}

} // namespace test

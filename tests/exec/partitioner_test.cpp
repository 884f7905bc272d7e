// The clock here is a count that the closures advance, so no result depends on the machine.

#include "support/fixtures.hpp"
#include "world/core.hpp"

namespace test {

namespace {

thread_local std::int64_t fake_ns = 0;
std::atomic<int> clock_readings = 0;

weft::detail::Instant fake_now() {
    ++clock_readings;
    return weft::detail::Instant(weft::detail::Nanoseconds(fake_ns));
}

void cheap(Number& /*number*/) {
    fake_ns += 1;
}

void costly(Number& /*number*/) {
    fake_ns += 50'000;
}

class Timed {
public:
    Timed() {
        core().partitioner.clock = &fake_now;
        populate(world_, 200);
    }

    template <class Fn>
    bool goes_parallel(const Fn& fn) {
        const auto before = core().workers.time_in_parallel();
        world_.iterate(fn);
        return core().workers.time_in_parallel() != before;
    }

private:
    weft::detail::Core& core() { return weft::detail::Core::of(world_); }

    World world_ = weft::Builder().with<Number>().threads(2).build();
};

} // namespace

TEST_CASE("two functions of one signature each have their own cost estimate") {
    Timed timed;
    int cheap_in_parallel = 0;
    int costly_in_parallel = 0;
    for (int i = GENERATE(64, 65); i > 0; --i) {
        cheap_in_parallel += timed.goes_parallel(cheap) ? 1 : 0;
    }
    for (int i = 0; i < 100; ++i) {
        cheap_in_parallel += timed.goes_parallel(cheap) ? 1 : 0;
        costly_in_parallel += timed.goes_parallel(costly) ? 1 : 0;
    }
    CHECK(cheap_in_parallel == 0);
    CHECK(costly_in_parallel == 100);
}

TEST_CASE("one closure that is cheap and costly in turn goes parallel when it is costly") {
    Timed timed;
    const std::function<void(Number&)> first = cheap;
    const std::function<void(Number&)> second = costly;
    for (int i = GENERATE(64, 65); i > 0; --i) {
        timed.goes_parallel(first);
    }
    int late_in_parallel = 0;
    for (int i = 0; i < 200; ++i) {
        timed.goes_parallel(first);
        late_in_parallel += timed.goes_parallel(second) && i >= 100 ? 1 : 0;
    }
    CHECK(late_in_parallel == 100);
}

TEST_CASE("a cheap pass seldom reads the clock") {
    Timed timed;
    timed.goes_parallel(cheap);
    clock_readings = 0;
    for (int i = 0; i < 1000; ++i) {
        timed.goes_parallel(cheap);
    }
    CHECK(clock_readings > 0);
    CHECK(clock_readings < 100);
}

} // namespace test

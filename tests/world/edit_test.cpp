#include "support/fixtures.hpp"
#include "world/core.hpp"

#include <weft/hierarchy.hpp>
#include <weft/schedule.hpp>

#include <memory>
#include <stdexcept>

namespace test {

namespace {

void await_waiting_readers(const World& world) {
    while (weft::detail::Core::of(world).lock.waiting_readers() == 0) {
        std::this_thread::yield();
    }
}

} // namespace

TEST_CASE("edit runs on its caller, may be nested, and returns a copy of its result") {
    World world = make_world();
    const Entity e = world.spawn(Number{1});
    std::thread::id runner;
    const std::unique_ptr<int> result = world.edit([&](World& w) {
        runner = std::this_thread::get_id();
        w.edit([&](auto& inner) { inner.attach(e, Health{2}); });
        return std::make_unique<int>(w.get<Number>(e).value + w.get<Health>(e).now);
    });
    CHECK(runner == std::this_thread::get_id());
    CHECK(*result == 3);
    const auto reference = [&](World& w) -> Number& { return w.get<Number>(e); };
    STATIC_REQUIRE(std::is_same_v<decltype(world.edit(reference)), Number>);
}

TEST_CASE("if the closure of edit throws, its calls stay, and the world is free again") {
    World world = make_world();
    CHECK_THROWS_AS(world.edit([](World& w) {
        w.spawn(Number{1});
        w.insert(Number{2});
        w.iterate([](const Number&) { throw std::domain_error("planted"); });
    }),
                    std::domain_error);
    JoiningThread([&] { world.insert_all(); }).join();
    CHECK(numbers(world) == std::vector{1, 2});
}

TEST_CASE("during edit other threads stage, and their glances and passes wait") {
    World world = make_world();
    std::size_t glanced = 0;
    std::size_t visited = 0;
    JoiningThread glancer;
    JoiningThread passer;
    world.edit([&](World& w) {
        JoiningThread([&] { world.insert(Number{0}); }).join();
        glancer = JoiningThread([&] { glanced = world.size(); });
        passer = JoiningThread([&] { visited = everyone(world).size(); });
        await_waiting_readers(world);
        await_waiting_claims(world, 1);
        w.insert_all();
        w.spawn(Number{1});
    });
    glancer.join();
    passer.join();
    CHECK(glanced == 2);
    CHECK(visited == 2);
}

TEST_CASE("the closure of edit can only stage to another world") {
    World world = make_world();
    World other = builder().resource<int>().build();
    const IdSet all = populate(other, 2);
    const Entity e = *all.begin();
    weft::Schedule frame(other);
    const std::vector<std::function<void()>> calls{
        [&] { other.spawn(); },
        [&] { other.edit([](World&) {}); },
        [&] { other.iterate([] {}); },
        [&] { frame.run(1); },
        [&] { static_cast<void>(other.size()); },
        [&] { static_cast<void>(other.alive(e)); },
        [&] { static_cast<void>(other.has<Number>(e)); },
        [&] { static_cast<void>(other.get<Number>(e)); },
        [&] { static_cast<void>(other.resource<int>()); },
        [&] { static_cast<void>(all.size()); }};
    world.edit([&](World& w) {
        for (const auto& call : calls) {
            check_error(call, {"edit", "another world"});
        }
        other.insert(Number{2});
        w.spawn(Number{});
    });
    CHECK(other.insert_all().size() == 1);
    validate(world);
}

TEST_CASE("a world that is destroyed in the edit of another runs its hooks to their end") {
    std::size_t seen = 0;
    std::unique_ptr<World> inner;
    const World* address = nullptr;
    inner = std::make_unique<World>(
        builder().on_remove<Number>([&](const Number&) { seen = address->size(); }).build());
    address = inner.get();
    inner->spawn(Number{});
    make_world().edit([&](World&) { inner.reset(); });
    CHECK(seen == 1);
}

TEST_CASE("passes in the edits of two worlds glance at each other's") {
    std::array worlds{make_world(), make_world()};
    std::atomic<int> ready = 0;
    std::atomic<std::size_t> seen = 0;
    const auto meet = [&](int count) {
        for (++ready; ready < count;) {
            std::this_thread::yield();
        }
    };
    on_threads(2, [&](int t) {
        worlds.at(std::size_t(t)).edit([&](World& own) {
            own.spawn(Number{t});
            own.iterate([&](const Number&) {
                meet(2);
                seen += worlds.at(std::size_t(1 - t)).size();
                meet(4);
            });
        });
    });
    CHECK(seen == 2);
}

TEST_CASE("edit is refused in a closure and in a hook, and its hooks are confined as ever") {
    World* self = nullptr;
    std::vector<std::string> errors;
    const auto misuse = [&](Entity e) {
        errors.push_back(error_from([&] { self->edit([](World&) {}); }));
        errors.push_back(error_from([&] { self->spawn(); }));
        errors.push_back(error_from([&] { static_cast<void>(self->get<Number>(e)); }));
        CHECK(self->has<Number>(e));
    };
    World world = builder().on_add<Number>([&](Entity e) { misuse(e); }).build();
    self = &world;
    world.edit([&](World& w) {
        w.spawn(Number{});
        w.query().serial().each([&](Entity e) { misuse(e); });
    });
    REQUIRE(errors.size() == 6);
    for (const std::string& error : errors) {
        CHECK(error.find("inside the closure") != std::string::npos);
    }
}

TEST_CASE("edit can run a schedule, and a job can edit but still not run") {
    World world = make_world();
    weft::Schedule inner(world);
    weft::Schedule frame(world);
    std::string error;
    frame.system("breed",
                 [](const Number& n, weft::Stage stage) { stage.insert(Number{n.value + 10}); });
    frame.job("edit", [&](World& in_job) {
        in_job.edit([&](World& w) {
            w.spawn(Number{5});
            w.insert(Number{6});
            error = error_from([&] { inner.run(1); });
        });
    });
    world.edit([&](World& w) {
        w.spawn(Number{1});
        frame.run(1);
        w.spawn(Number{2});
    });
    CHECK(numbers(world) == std::vector{1, 5, 11, 6, 2});
    CHECK(error.find("called by a job") != std::string::npos);
}

TEST_CASE("in edit, states change and steps leave at once, as they do outside") {
    struct Farewell {
        void update(const Number& /*number*/) const {}
        void on_detach(World& world) const { world.spawn(Number{3}); }
    };
    World world = make_world();
    weft::Schedule state(world);
    state.on_enter([](World& w) { w.spawn(Number{1}); });
    state.job("tick", [](World& w) { w.spawn(Number{2}); });
    const weft::Step step = state.system("farewell", Farewell{});
    weft::StateStack stack;
    world.edit([&](World& w) {
        stack.push(state);
        CHECK(w.size() == 1);
        stack.run(1);
        step.remove();
        CHECK(numbers(w) == std::vector{1, 2, 3});
    });
}

} // namespace test

#include "schedule/support.hpp"

#include <weft/changes.hpp>

namespace test {

namespace {

struct Game : Scene {
    Schedule make_state(const std::string& name) {
        Schedule state(world);
        state.job("step", writes(name + " "));
        state.on_enter(writes("enter-" + name + " ")).on_exit(writes("exit-" + name + " "));
        state.on_pause(writes("pause-" + name + " ")).on_resume(writes("resume-" + name + " "));
        return state;
    }
    std::string play() {
        stack.run(1);
        return take_diary();
    }

    Schedule a = make_state("a");
    Schedule b = make_state("b");
    weft::StateStack stack;
};

} // namespace

TEST_CASE_METHOD(Game, "only the top state runs, and each change has its callbacks") {
    CHECK(play().empty());
    stack.push(a);
    CHECK(play() == "enter-a a ");
    stack.push(b);
    CHECK(stack.is_top(b));
    CHECK(play() == "pause-a enter-b b ");
    stack.replace(make_state("c"));
    CHECK(play() == "exit-b enter-c c ");
    CHECK(stack.size() == 2);
    stack.pop();
    CHECK(play() == "exit-c resume-a a ");
    stack.pop();
    CHECK(stack.empty());
    check_error([&] { stack.pop(); }, {"no state left"});
}

TEST_CASE_METHOD(Game, "two states that toggle on one click each get a frame") {
    a.job("toggle", [&](Res<Diary>) { stack.replace(b); });
    a.job("rest", writes("rest "));
    b.job("toggle", [&] { stack.replace(a); });
    stack.push(a);
    CHECK(play() == "enter-a a rest exit-a enter-b ");
    CHECK(play() == "b exit-b enter-a ");
}

TEST_CASE_METHOD(Game, "a state that is pushed twice runs once") {
    stack.push(a);
    stack.push(a);
    CHECK(play() == "enter-a pause-a enter-a a ");
}

TEST_CASE_METHOD(Game, "a change that a callback asks for comes after the one under way") {
    a.on_exit([&] { stack.push(b); });
    a.job("leave", [&] {
        stack.pop();
        check_error([&] { stack.pop(); }, {"no state left"});
        check_error([&] { stack.run(1); }, {"from a step"});
    });
    stack.push(a);
    CHECK(play() == "enter-a a exit-a enter-b ");
}

TEST_CASE_METHOD(Game, "a change that another schedule asks for is made at the next run") {
    frame.job("escape", [&] { stack.push(a); });
    CHECK(run().empty());
    CHECK(play() == "enter-a a ");
}

TEST_CASE_METHOD(Game, "callbacks that never stop asking get an error") {
    a.on_enter([&] { stack.replace(b); });
    b.on_enter([&] { stack.replace(a); });
    check_error([&] { stack.push(a); }, {"keep asking"});
    CHECK(stack.size() == 1);
}

TEST_CASE_METHOD(Game, "changes are made even if a frame or a callback throws") {
    a.job("throws", [&] {
        stack.push(b);
        throw std::out_of_range("planted");
    });
    a.on_pause([] { throw std::length_error("planted later"); });
    stack.push(a);
    CHECK_THROWS_AS(stack.run(1), std::out_of_range);
    CHECK(stack.is_top(b));
}

TEST_CASE_METHOD(Game, "a state under another misses no change and no removal") {
    const std::vector<Entity> all = handles(populate(world, 3000, Health{}));
    std::atomic<int> visited = 0;
    a.system("changed", [&] { ++visited; }).changed<Health>();
    b.job("write", [&](weft::View<Health> view) { view.get<Health>(all[0]).now = 1; });
    weft::Removals<Health> removals(world);
    std::vector<Entity> gone;
    a.job("removed", [&] { gone = removals.take(); });
    b.job("remove", [&](weft::Stage stage) { stage.remove(all.back()); });
    stack.push(a);
    play();
    stack.push(b);
    play();
    play();
    stack.pop();
    play();
    CHECK(visited == 3000 + 1);
    CHECK(gone == std::vector{all.back()});
}

TEST_CASE_METHOD(Game, "a callback may use the world of the state that comes next") {
    World other = weft::Builder().with<Number>().build();
    Schedule next(other);
    next.on_enter([](World& own) { own.spawn(Number{2}); });
    a.on_pause([&](World& /*own*/) { other.spawn(Number{1}); });
    stack.push(a);
    stack.push(next);
    CHECK(other.size() == 2);
    stack.pop();
}

TEST_CASE_METHOD(Game, "other threads can ask for changes while frames run") {
    stack.push(a);
    on_threads(4, [&](int) {
        for (int i = 0; i < 50; ++i) {
            stack.push(b);
            stack.run(1);
            stack.pop();
        }
    });
    CHECK(stack.size() == 1);
    CHECK(stack.is_top(a));
}

} // namespace test

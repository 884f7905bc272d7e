// The scheduler, as a program for release 0.1.0 uses it.

#include <weft/schedule.hpp>
#include <weft/schedule/capture.hpp>
#include <weft/schedule/state_stack.hpp>
#include <weft/schedule/step.hpp>
#include <weft/schedule/step_list.hpp>

#include "check.hpp"
#include "everyday_names.hpp"

#include <array>
#include <functional>
#include <memory>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

namespace {

using weft::Entity;
using weft::IdSet;
using weft::Res;
using Ints = std::vector<int>;

struct Pos {
    int x;
};
struct Vel {
    int x;
};
struct Frozen {};
struct Log {
    std::string text;
};

/// Four entities, with a Pos of 0 to 3 and a Vel of 1. The last is Frozen.
struct Scene {
    Scene() {
        for (int x = 0; x < 4; ++x) {
            e.push_back(world.spawn(Pos{x}, Vel{1}));
        }
        world.attach(e[3], Frozen{});
    }

    [[nodiscard]] Ints places() {
        return world.query().collect([](const Pos& p) { return p.x; });
    }
    std::string take_log() { return std::exchange(world.resource<Log>().text, {}); }
    std::string run(double dt = 1) {
        frame.run(dt);
        return take_log();
    }

    weft::World world =
        weft::Builder().with<Pos>().with<Vel>().with<Frozen>().track<Pos>().resource<Log>().build();
    weft::Schedule frame{world};
    std::vector<Entity> e;
};

auto note(const char* text) {
    return [text](Res<Log> log) { log->text += text; };
}

void note_place(const Pos& p, Res<Log> log) {
    log->text += std::to_string(p.x);
}

/// A system that logs the places of the entities that it visits, after its name.
weft::System lister(const weft::StepList& steps, const char* name) {
    steps.job(name, note(name));
    return steps.system(std::string(name) + "list", note_place).serial();
}

void frames() {
    static_assert(std::is_nothrow_move_constructible_v<weft::Schedule>);
    static_assert(std::is_nothrow_move_assignable_v<weft::Schedule>);
    Scene scene;
    const weft::System move = scene.frame.system(
        "move", [](Pos& p, const Vel& v, const Frozen* frozen, Res<const weft::Time> time) {
            p.x += frozen != nullptr ? 0 : v.x * static_cast<int>(time->dt);
        });
    scene.frame.run(2);
    weft::Schedule moved = std::move(scene.frame);
    moved.run(3);
    scene.frame = std::move(moved);
    CHECK(scene.places() == Ints{5, 6, 7, 3} && move.name() == "move");
    CHECK(scene.world.resource<weft::Time>() == weft::Time{3, 5, 1, 0});
    CHECK_THROWS(scene.frame.run(-1));

    const weft::System racing = scene.frame.system("racing", note_place);
    CHECK_THROWS(scene.frame.run(0));
    racing.remove();
    scene.frame.job("fail", [](weft::Stage stage) {
        stage.insert(Pos{});
        throw std::logic_error("dropped");
    });
    CHECK(release::throws<std::logic_error>([&] { scene.frame.run(0); }));
    CHECK(scene.world.insert_all().empty());
}

void jobs() {
    Scene scene;
    weft::Schedule& frame = scene.frame;
    const auto caller = std::this_thread::get_id();
    const IdSet first = scene.world.select({scene.e[0]});
    int calls = 0;

    frame.job("nothing", [&] { ++calls; });
    frame.job("stage", [&](weft::View<Pos> view, Res<Log> log, weft::Stage stage) {
        log->text += std::to_string(view.get<Pos>(scene.e[1]).x += 10);
        stage.insert(Pos{20});
    });
    frame.job("before", [](const weft::World& world) { CHECK(world.size() == 4); });
    const weft::Step commit = frame.commit();
    frame.job("after", [&](weft::World& world) {
        CHECK(world.size() == 5 && std::this_thread::get_id() == caller);
        world.spawn(Pos{30});
    });
    frame.job("set", first,
              [&](const IdSet& ids, Res<Log> log) { log->text += ids == first ? "=" : "!"; });
    frame.job("set and world", first,
              [](const IdSet& ids, weft::World& world) { world.remove(ids); });
    frame.job("set alone", {}, [](const IdSet& ids) { CHECK(ids.empty()); });
    frame.job("owner", [value = std::make_unique<int>(6)](Res<Log> log) mutable {
        log->text += std::to_string(++*value);
    });
    frame.job(
        "function", +[](weft::Stage stage) { stage.insert(Pos{40}); });
    frame.job("main", [&] { CHECK(std::this_thread::get_id() == caller); }).on_main_thread();
    CHECK(scene.run() == "11=7" && calls == 1 && scene.world.size() == 6 && commit.enabled());
}

// Each kind of handle keeps its type through the modifiers. `step` logs `text` when it runs.
template <class Handle>
void modifiers(Scene& scene, const weft::Step& earlier, const Handle& step,
               const std::string& text) {
    bool wanted = true;
    const auto condition = [&](Res<const weft::Time>, weft::View<const Pos>, weft::Stage) {
        return wanted;
    };
    CHECK_TYPE(step.after(earlier), Handle);
    CHECK_TYPE(step.when(condition), Handle);
    CHECK_TYPE(step.every(2), Handle);
    CHECK_TYPE(step.on_main_thread(), Handle);
    CHECK_TYPE(step.serial(), Handle);
    Handle copy;
    CHECK_THROWS(copy.name());
    copy = step.after(earlier).when(condition).when([] { return true; }).serial().on_main_thread();
    Handle moved = std::move(copy);
    copy = moved;
    const weft::Step base = copy;
    CHECK(base.name() == "step" && step.name() == "step");
    CHECK_THROWS(earlier.after(step));
    CHECK_THROWS(step.every(0));

    CHECK(scene.run() == text);
    wanted = false;
    CHECK(scene.run().empty());
    wanted = true;
    step.disable();
    CHECK(scene.run().empty() && !base.enabled());
    step.enable();
    CHECK(scene.run() == text && step.enabled());
    step.enable(false);
    CHECK(scene.run().empty());
    step.enable(true);
    step.every(3);
    CHECK(scene.run().empty());
    CHECK(scene.run() == text && scene.world.resource<weft::Time>().tick == 6);
    step.every(1).remove();
    CHECK(scene.run().empty());
    CHECK_THROWS(base.enabled());
}

void handles() {
    Scene job;
    const weft::Step before_job = job.frame.job("earlier", [] {});
    modifiers<weft::Step>(job, before_job, job.frame.job("step", note("job")), "job");

    Scene system;
    const weft::Step before_system = system.frame.system("earlier", [](const Pos&) {});
    modifiers<weft::System>(system, before_system, system.frame.system("step", note_place), "0123");

    Scene grouped;
    const weft::Step before_group = grouped.frame.group("earlier");
    const weft::Group group = grouped.frame.group("step");
    group.job("inner", note("group"));
    modifiers<weft::Group>(grouped, before_group, group, "group");
}

void selections() {
    Scene scene;
    const weft::Schedule& frame = scene.frame;
    const weft::Key frozen = scene.world.get_key_for<Frozen>();
    const weft::System with = lister(frame, "a").with<const Vel, Frozen>();
    lister(frame, " b").with(frozen);
    lister(frame, " c").without<const Frozen>().with_ghosts();
    lister(frame, " d").without(frozen).in(scene.world.select({scene.e[1], scene.e[3]}));
    lister(frame, " e").filter([](Entity, const Pos& p, Res<const weft::Time>) { return p.x > 1; });
    lister(frame, " f").sorted_by([](const Pos& p) { return -p.x; }).without<>();
    CHECK(scene.run() == "a3 b3 c012 d1 e23 f3210" && with.enabled());

    Scene watched;
    lister(watched.frame, "a").changed<Pos>();
    lister(watched.frame, " b").changed<const Pos>().with<Frozen>();
    CHECK(watched.run() == "a0123 b3");
    CHECK(watched.run() == "a b");
    watched.world.get<Pos>(watched.e[3]).x = 7;
    CHECK(watched.run() == "a7 b7");
    CHECK_THROWS(lister(watched.frame, "untracked").changed<Vel>());
}

void captures() {
    Scene scene;
    const weft::Schedule& frame = scene.frame;
    const weft::System one = frame.system("one", [](const Pos& p) { return p.x < 2; });
    const weft::System pair = frame.system("pair", [](const Pos& p) {
        return std::pair{p.x % 2 == 0, p.x % 2 == 1};
    });
    const weft::System tuple = frame.system("tuple", [](const Pos& p) {
        return std::tuple{false, false, p.x == 2};
    });
    const weft::System array =
        frame.system("array", [](const Pos& p) { return std::array{p.x == 3}; });
    CHECK_TYPE(pair.captures<2>(), std::array<weft::Capture, 2>);
    CHECK_THROWS(one.capture(1));

    const auto [even, odd] = pair.captures<2>();
    const IdSet last = scene.world.select({scene.e[3]});
    weft::Capture low;
    low = one.capture();
    weft::Capture copy = low;
    weft::Capture moved = std::move(copy);
    copy = std::move(moved);
    const weft::Capture constant = last;
    lister(frame, "a").in(copy);
    lister(frame, " b").in(low | even);
    lister(frame, " c").in(low & odd);
    lister(frame, " d").in(pair.capture(1) - low);
    lister(frame, " e").in((last | tuple.capture(2)) - weft::Capture());
    lister(frame, " f").in(array.captures<1>()[0] & last & constant);
    frame.job("count", odd, [](const IdSet& ids) { CHECK(ids.size() == 2); });
    const weft::Step removal = frame.remove_entities(low);
    frame.remove_entities(last);
    lister(frame, " g");
    CHECK(scene.run() == "a01 b012 c1 d3 e23 f3 g2" && removal.enabled());
}

void groups() {
    Scene scene;
    const weft::Group outer = scene.frame.group("outer");
    scene.frame.job("last", note("z"));
    const weft::StepList& list = outer;
    list.group("inner").job("stage", [](weft::Stage stage) { stage.insert(Pos{9}); });
    outer.commit();
    const weft::Capture nine =
        outer.system("nine", [](const Pos& p) { return p.x == 9; }).capture();
    outer.job("count", nine,
              [](const IdSet& ids, Res<Log> log) { log->text += std::to_string(ids.size()); });
    outer.remove_entities(nine);
    lister(outer.group("list"), " ");
    CHECK(scene.run() == "1 0123z");
}

void fixed_steps() {
    Scene scene;
    const weft::Group physics = scene.frame.fixed_step("physics", 0.25);
    std::vector<weft::Time> clocks;
    physics.job("clock", [&](Res<const weft::Time> time) { clocks.push_back(*time); });
    const weft::Capture passing =
        physics.system("move", [](Pos& p) { return ++p.x == 4; }).capture();
    physics.job("stage", [](weft::Stage stage) { stage.insert(Vel{}); });
    scene.frame.job("count", passing, [](const IdSet& ids, Res<Log> log) {
        log->text += std::to_string(ids.size());
    });
    scene.frame.group("slow").fixed_step("capped", 0.125, 3).job("dot", note("."));
    CHECK_THROWS(scene.frame.fixed_step("still", 0));

    CHECK(scene.run(0.125) == "0." && clocks.empty());
    CHECK(scene.run(0.5) == "2..." && clocks.size() == 2 && scene.world.size() == 6);
    CHECK(clocks.at(1).dt == 0.25 && clocks.at(1).elapsed == 0.5 && clocks.at(1).tick == 1);
    scene.run(4);
    CHECK(clocks.size() == 2 + 8);

    Scene drawn;
    drawn.frame.fixed_step("physics", 0.5).job("dot", note("."));
    drawn.frame.job("draw", [](Res<const weft::Time> time) {
        CHECK(*time == weft::Time{0.625, 0.625, 0, 0.25});
    });
    CHECK(drawn.run(0.625) == ".");
}

struct Everything {
    void on_attach(Res<Log> log) { log->text += "attach "; }
    void init(Res<Log> log, weft::View<const Pos> /*view*/) { log->text += "init "; }
    void pre_update(Res<Log> log, weft::View<Pos> /*view*/, weft::Stage /*stage*/) {
        log->text += "(";
    }
    [[nodiscard]] bool filter(const Pos& p) const { return p.x >= least; }
    void on_remove(Entity /*entity*/, Res<Log> log, weft::View<const Pos> /*view*/,
                   weft::Stage /*stage*/) {
        log->text += "-";
    }
    void on_add(Entity /*entity*/, const Pos& p, Res<Log> log) {
        log->text += "+" + std::to_string(p.x);
    }
    bool update(Vel& v) const { return ++v.x == 2; }
    void post_update(Res<Log> log) const { log->text += ")"; }
    void on_detach(Res<Log> log) noexcept { log->text += " detach"; }

    int least = 2;
};

struct WithWorld final {
    void on_attach(weft::World& world) { marker = world.spawn(Frozen{}); }
    void init(const weft::World& world) const { CHECK(world.alive(marker)); }
    void update(const Pos& p) { sum += p.x; }
    void on_detach(weft::World& world) const { world.remove(marker); }

    Entity marker;
    int sum = 0;
};

struct Static {
    static bool filter(const Frozen* frozen) { return frozen == nullptr; }
    static void update(Pos& p) { p.x += 1; }
};

struct Inherited : Static {};

struct Shift {
    void update(Pos& p) const noexcept { p.x += *by; }

    std::unique_ptr<int> by;
};

void system_objects() {
    Scene scene;
    const weft::System everything = scene.frame.system("everything", Everything{});
    CHECK(scene.take_log() == "attach ");
    lister(scene.frame, " ").in(everything.capture());
    CHECK(scene.run() == "init (+2+3) 23");
    scene.world.get<Pos>(scene.e[0]).x = 5;
    scene.world.remove(scene.e[3]);
    CHECK(scene.run() == "(-+5) 5");

    Scene other;
    other.frame.system("everything", Everything{3}).remove();
    CHECK(other.take_log() == "attach  detach");
    WithWorld borrowed;
    const Shift constant{std::make_unique<int>(100)};
    {
        weft::Schedule frame(other.world);
        frame.system("borrowed", std::ref(borrowed)).serial();
        frame.system("static", Static{});
        frame.system("inherited", Inherited{});
        frame.system("owner", Shift{std::make_unique<int>(10)});
        frame.system("constant", std::cref(constant));
        frame.system("mutable", [turn = 0](Pos& p) mutable { p.x += 1000 * turn++; }).serial();
        frame.run(1);
        CHECK(borrowed.sum == 6 && other.places() == Ints{112, 1113, 2114, 3113});
    }
    CHECK(borrowed.marker && !other.world.alive(borrowed.marker));
}

void states() {
    static_assert(std::is_nothrow_move_constructible_v<weft::StateStack>);
    static_assert(std::is_nothrow_move_assignable_v<weft::StateStack>);
    Scene scene;
    weft::Schedule& game = scene.frame;
    weft::Schedule menu(scene.world);
    weft::StateStack stack;
    const weft::Schedule& same = game.on_enter(note("enter "))
                                     .on_exit(note("exit "))
                                     .on_pause(note("pause "))
                                     .on_resume(note("resume "));
    CHECK(&same == &game);
    game.job("play", note("play "));
    menu.on_enter([](weft::World& world) { world.resource<Log>().text += "open "; })
        .on_exit([](const weft::World& world) { CHECK(world.size() == 4); });
    menu.job("close", [&] { stack.pop(); });
    menu.job("show", note("show "));

    CHECK(stack.empty());
    CHECK_THROWS(stack.pop());
    stack.run(1);
    stack.push(same);
    stack.run(1);
    stack.push(menu);
    CHECK(std::as_const(stack).size() == 2 && std::as_const(stack).is_top(menu));
    CHECK(!stack.is_top(game) && !std::as_const(stack).empty());
    stack.run(1);
    CHECK(scene.take_log() == "enter play pause open show resume " && stack.is_top(game));

    weft::StateStack moved = std::move(stack);
    CHECK_THROWS(stack.size()); // NOLINT(bugprone-use-after-move)
    stack = std::move(moved);
    stack.replace(menu);
    CHECK(scene.take_log() == "exit open " && stack.size() == 1);
    stack.pop();
    CHECK(stack.empty());
}

void reports() {
    const weft::StepTiming example{
        .name = "a", .depth = 1, .is_group = true, .runs = 2, .seconds = 0.5};
    const auto& [name, depth, is_group, runs, seconds] = example;
    CHECK(name == "a" && depth == 1 && is_group && runs == 2 && seconds == 0.5);
    CHECK(weft::StepTiming{"b", 1, false, 3, 0.25}.runs == 3 && weft::StepTiming{}.runs == 0);

    Scene scene;
    weft::Schedule& frame = scene.frame;
    frame.group("physics").system("gravity", [](Vel& v) { --v.x; });
    const std::string graph = std::as_const(frame).graph();
    CHECK(graph.find("digraph") != std::string::npos && graph.find("gravity") != std::string::npos);

    frame.record_timings();
    frame.run(1);
    frame.record_timings(false);
    frame.run(1);
    frame.record_timings(true);
    frame.run(1);
    const std::vector<weft::StepTiming> rows = std::as_const(frame).timings();
    CHECK(rows.size() == 3 && rows.at(2).name == "end of frame");
    CHECK(rows.at(0).name == "physics" && rows.at(0).is_group && rows.at(0).depth == 0);
    CHECK(rows.at(1).name == "gravity" && !rows.at(1).is_group && rows.at(1).depth == 1);
    CHECK(rows.at(1).runs == 2);

    CHECK_THROWS(frame.finish_trace());
    frame.start_trace();
    frame.run(1);
    CHECK(frame.finish_trace().find("\"gravity\"") != std::string::npos);
    frame.start_trace(100);
    CHECK(frame.finish_trace().find("traceEvents") != std::string::npos);
}

} // namespace

int main() {
    use_everyday_names();
    frames();
    jobs();
    handles();
    selections();
    captures();
    groups();
    fixed_steps();
    system_objects();
    states();
    reports();
    return release::exit_status();
}

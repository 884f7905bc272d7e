#include "schedule/plan.hpp"
#include "schedule/support.hpp"

namespace test {

TEST_CASE_METHOD(Scene, "the graph gives the reason for each edge, and marks fused runs") {
    frame.system("one", [](Number&) {});
    const Capture ids = frame.system("two", [](const Number&, Health&) { return true; }).capture();
    const weft::Step three = frame.system("three", [](Speed&, Res<const Diary>) {}).in(ids);
    frame.job("four", [](Res<Diary>) {});
    frame.job("five", [] {}).after(three);
    frame.system("six", [](Number&, Health&) {}).serial();
    const std::string dot = frame.graph();
    CAPTURE(dot);

    CHECK(has(dot, "step1 -> step2 [label=\"test::Number\", style=dotted]"));
    CHECK(has(dot, "step2 -> step3 [label=\"capture\"]"));
    CHECK(has(dot, "step3 -> step4 [label=\"test::Diary\"]"));
    CHECK(has(dot, "step3 -> step5 [label=\"after\"]"));
    CHECK(has(dot, "step2 -> step6 [label=\"test::Number\\ntest::Health\"]"));
    CHECK_FALSE(has(dot, "step1 -> step6"));
    CHECK(has(dot, "lightblue;\nstep1 [label=\"one\"];\nstep2 [label=\"two\"];\n}"));
}

TEST_CASE_METHOD(Scene, "timings count each step's runs, and add up in its groups") {
    populate(world, 10, Health{});
    const weft::Group group = frame.fixed_step("group", 0.5);
    group.system("fused 1", [](Number&) { toil(); });
    group.system("fused 2", [](Health&) { toil(); }).every(2);
    frame.job("never", [] {}).disable();
    run();
    frame.record_timings();
    run();
    run();
    frame.record_timings(false);
    run();

    const std::vector<weft::StepTiming> timings = frame.timings();
    std::string summary;
    for (const weft::StepTiming& t : timings) {
        summary += std::string(t.depth, '>') + t.name + ":" + std::to_string(t.runs) + " ";
        CHECK((t.seconds > 0) == (t.runs > 0));
    }
    CHECK(summary == "group:4 >fused 1:4 >fused 2:2 never:0 end of frame:2 ");
    CHECK(timings[0].seconds >= timings[1].seconds + timings[2].seconds);
}

TEST_CASE_METHOD(Scene, "a trace names steps that have gone, and stops growing at its limit") {
    const weft::Step step = frame.job("gone", [] {});
    frame.start_trace(4);
    run();
    step.remove();
    run();
    const std::string json = frame.finish_trace();
    CHECK(has(json, R"("name":"gone")"));
    CHECK(has(json, R"("dropped_events":1)"));
    check_error([&] { static_cast<void>(frame.finish_trace()); }, {"no trace"});
}

TEST_CASE("any bytes are quoted as text") {
    using weft::detail::dot_string;
    using weft::detail::json_string;
    CHECK(json_string("a\"\\\n\x01é😀") == R"("a\"\\\u000a\u0001é😀")");
    CHECK(dot_string("a\"\\N\n&lt;é") == R"("a\"\\N\n&amp;lt;é")");
    // Cut short, overlong, a surrogate, and past the last character.
    CHECK(json_string("\xe2\x82 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80") == "\"�� �� ��� ����\"");
}

} // namespace test

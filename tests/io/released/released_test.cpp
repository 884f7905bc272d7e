#include "io/released/bank.hpp"
#include "io/support.hpp"

namespace test {

TEST_CASE_METHOD(Folder, "a file that a release saved in mid-frame goes on as it did there") {
    constexpr std::uint64_t recorded = 0xd3a3'80d4'ef1f'9d51;
    const int version = GENERATE(1, 2, 3);
    const weft::Builder types = bank::with_types(weft::Builder().threads(thread_count()));
    if (version == 3) {
        CHECK(bank::play(types.build(), file) == recorded);
    } else {
        file = WEFT_TEST_DIR "/io/released/mid-frame-" + std::to_string(version) + ".weft";
    }
    REQUIRE(contents()[8] == version);

    World world = types.build();
    weft::Schedule frame = bank::make_frame(world, [](World& /*world*/) {});
    weft::load(world, file);
    frame.run(bank::frame_time);
    frame.run(bank::frame_time);
    CHECK(bank::digest(world) == recorded);

    weft::Schedule audit(world, "audit");
    audit.job("check",
              [&](World& w) { CHECK(w.resource<weft::Time>().elapsed == (version == 2 ? 1 : 0)); });
    audit.run(0);
}

} // namespace test

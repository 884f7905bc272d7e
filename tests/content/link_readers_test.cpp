#include "content/sample_world.hpp"
#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>
#include <weft/schedule.hpp>

namespace content {

TEST_CASE_METHOD(test::TemporaryFolder, "a reader of links goes on from a snapshot or a file") {
    const bool is_by_file = GENERATE(false, true);
    weft::World world = builder().track_links<Knows>().build();
    const auto e = test::handles(weft::spawn_n(world, 4, [](std::size_t) { return Pos{}; }));
    const weft::Relation<Knows> knows(world);
    weft::LinkChanges<Knows> reader(world);
    weft::LinkChanges<Knows> outsider(world, weft::local);
    std::vector<Entity> seen;
    weft::Schedule frame(world);
    frame.job("follow", [&](weft::World&) { seen = test::handles(reader.take()); });

    knows.link(e[0], e[1]);
    frame.run(1);
    knows.link(e[1], e[2]);
    const weft::Snapshot snapshot = weft::snapshot(world);
    weft::save(world, path / "save");
    knows.link(e[2], e[3]);
    frame.run(1);
    CHECK(seen == std::vector{e[1], e[2]});
    CHECK(outsider.take().size() == 3);

    is_by_file ? weft::load(world, path / "save") : weft::restore(world, snapshot);
    CHECK(outsider.take().contains(e[2])); // It has lost its only link.
    world.spawn(Pos{});
    frame.run(1);
    CHECK(seen == std::vector{e[1]});
    CHECK(outsider.take().empty());

    weft::merge(world, weft::pack(world, world.select({e[0], e[1]})), weft::Outside::cut);
    CHECK(outsider.take().size() == 1);
}

} // namespace content

#include "content/sample_world.hpp"
#include "io/saved_world.hpp"
#include "support/catch.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>

namespace inspector_test {

TEST_CASE("a saved world opens without its types, as the same scene") {
    const test::TemporaryFolder folder;
    for (std::uint64_t seed = 1; seed <= 10; ++seed) {
        weft::World world = content::builder().build();
        content::fill(world, seed, 40);
        weft::save(world, folder.path / "world");

        auto saved = weft::detail::SavedWorld::open(folder.path / "world");
        CHECK(saved.unreadable.empty());
        weft::World again = content::builder().build();
        weft::json::Scene(again, weft::json::scene_of(saved.world, saved.world.query().ids()))
            .spawn();
        const std::string difference = content::difference(world, again);
        INFO(difference);
        CHECK(difference.empty());
    }
}

TEST_CASE("the files of each format open without their types") {
    for (const std::string format : {"1", "2", "3"}) {
        auto saved = weft::detail::SavedWorld::open(WEFT_TEST_DIR "/io/format-" + format + ".weft");
        CHECK(saved.world.size() > 0);
        CHECK(weft::json::scene_of(saved.world, saved.world.query().ids()).find("components") !=
              std::string::npos);
    }
}

} // namespace inspector_test

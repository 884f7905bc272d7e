#include "support/catch.hpp"
#include "support/folder.hpp"

#include <weft/trajectory.hpp>
#include <weft/weft.hpp>

#include <fstream>

namespace trajectory_test {

struct Spot {
    float x, y;
};

std::string text_of(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

TEST_CASE("a trajectory that resumes is that of an unbroken run") {
    const test::TemporaryFolder folder;
    const std::filesystem::path path = folder.path / "run.xyz";
    weft::World world = weft::Builder().with<Spot>().with<std::string>().build();
    const weft::Entity only = world.spawn(Spot{0, 0.5F}, std::string());
    const auto box = weft::Box<2>::periodic({}, {9, 9});
    const auto run = [&](weft::Trajectory trajectory, int first, int last) {
        for (int step = first; step <= last; step += 10) {
            world.get<Spot>(only).x = static_cast<float>(step);
            trajectory.add<Spot>(step, world.query(), box);
        }
    };
    CHECK_THROWS_AS(weft::Trajectory(path, 10), weft::Error);
    run(weft::Trajectory(path), 0, 40);
    const std::string whole = text_of(path);
    CHECK(whole.ends_with("Properties=species:S:1:pos:R:3:id:I:1\nX 40 0.5 0 0\n"));

    for (std::size_t cut = 0; cut < whole.size() / 5 + 5; ++cut) { // A kill has cut it short.
        std::filesystem::resize_file(path, whole.size() - cut);
        run(weft::Trajectory(path, 30), 30, 40);
        REQUIRE(text_of(path) == whole);
    }
    CHECK_THROWS_AS(weft::Trajectory(path, 70), weft::Error);
    weft::Trajectory next(path, 50);
    CHECK_THROWS_AS(next.add<Spot>(40, world.query(), box), weft::Error);
    CHECK_THROWS_AS((next.add<Spot, std::string>(50, world.query(), box)), weft::Error);
    CHECK(text_of(path) == whole);
}

} // namespace trajectory_test

// What a save or an export does to the file that is already there.

#include "io/support.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace test {

TEST_CASE_METHOD(Folder, "a save goes through links, even to a file that is not there yet") {
    World world = make_sample(1, 5, 0);
    std::filesystem::create_directory(path / "slots");
    std::filesystem::create_symlink("../world.weft", path / "slots/second");
    std::filesystem::create_symlink("slots/second", path / "first");
    weft::save(world, path / "first");
    CHECK(std::filesystem::is_symlink(path / "first"));
    CHECK(std::filesystem::is_symlink(path / "slots/second"));
    weft::load(world, file);

    std::filesystem::create_symlink("loop", path / "loop");
    check_error([&] { weft::save(world, path / "loop"); }, {"loop", "symbolic links"});
}

TEST_CASE_METHOD(Folder, "a read-only file is not replaced") {
    World world = make_sample(1, 5, 0);
    overwrite("precious");
    std::filesystem::permissions(file, std::filesystem::perms::owner_read);
    check_error([&] { weft::save(world, file); }, {"world.weft", "read-only"});
    check_error([&] { weft::export_npy(world.query(), file, [] { return 1; }); }, {"read-only"});
    CHECK(contents() == "precious");
    CHECK(file_count() == 1);
}

TEST_CASE_METHOD(Folder, "a file keeps its owner and group") {
    overwrite("old");
    // Only root can give a file away. For anyone else, this checks the file as it is.
    const bool is_given_away = chown(file.c_str(), 1234, 5678) == 0;
    weft::save(make_sample(1, 5, 0), file);
    struct stat status {};
    REQUIRE(stat(file.c_str(), &status) == 0);
    CHECK(status.st_uid == (is_given_away ? 1234 : geteuid()));
    CHECK(status.st_gid == (is_given_away ? 5678 : getegid()));
}

TEST_CASE_METHOD(Folder, "all the names of a file get its new contents") {
    World world = make_sample(1, 5, 0);
    overwrite(std::string(GENERATE(1U, 100'000U), 'x'));
    std::filesystem::create_hard_link(file, path / "other");
    weft::save(world, file);
    CHECK(std::filesystem::hard_link_count(file) == 2);
    CHECK(file_count() == 2);
    weft::load(world, path / "other");
}

TEST_CASE_METHOD(Folder, "an export to an open descriptor adds to the log behind it") {
    World world = sample::builder(1).build();
    world.spawn(Point{1, 2});
    overwrite("before\n");
    const int log = open(file.c_str(), O_WRONLY | O_APPEND);
    std::filesystem::create_symlink("/dev/fd/" + std::to_string(log), path / "stdout");
    weft::export_csv(world.query(), path / "stdout", {"x"}, [](const Point& p) { return p.x; });
    CHECK(write(log, "after\n", 6) == 6);
    close(log);
    CHECK(contents() == "before\n\"x\"\n1\nafter\n");
}

} // namespace test

// What a save or an export does with the links, owners, limits and descriptors of POSIX.

#include "io/support.hpp"

#include <csignal>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#endif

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

#ifdef __linux__
TEST_CASE_METHOD(Folder, "a file keeps its access list, or its lack of one") {
    // In the kernel's form: user 1234 may read and write, and the group nothing.
    const std::array<std::uint32_t, 11> list{2,   0x60001, ~0U, 0x60002, 1234, 0x4,
                                             ~0U, 0x60010, ~0U, 0x20,    ~0U};
    const auto rights = [&] {
        std::array<std::uint32_t, 11> found{};
        getxattr(file.c_str(), "system.posix_acl_access", found.data(), sizeof found);
        return std::pair{found, std::filesystem::status(file).permissions()};
    };
    overwrite("old");
    const bool is_for_new_files = GENERATE(false, true);
    setxattr((is_for_new_files ? path : file).c_str(),
             is_for_new_files ? "system.posix_acl_default" : "system.posix_acl_access", list.data(),
             sizeof list, 0);
    const auto before = rights();
    weft::save(make_sample(1, 5, 0), file);
    CHECK((rights() == before));
}
#endif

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

TEST_CASE_METHOD(Folder, "a save keeps a link, and the old file's permissions") {
    namespace fs = std::filesystem;
    overwrite("old");
    const fs::perms mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
    fs::permissions(file, mode);
    fs::create_symlink(file, path / "link");
    weft::save(make_sample(1, 0, 0), path / "link");
    CHECK(fs::is_symlink(path / "link"));
    CHECK(contents().substr(1, 4) == "WEFT");
    CHECK(fs::status(file).permissions() == mode);
}

TEST_CASE_METHOD(Folder, "a full disk leaves the old file whole, and nothing else") {
    overwrite("old");
    const World large = make_sample(1, 20'000, 0);

    // To the writer, a limit on a file's size is as a full disk.
    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit lowered{100'000, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &lowered);
    const std::string message = error_from([&] { weft::save(large, file); });
    setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, handler);

    CHECK(message.find("world.weft: File too large") != std::string::npos);
    CHECK(contents() == "old");
    CHECK(file_count() == 1);
}

} // namespace test

#include "support/fixtures.hpp"

#include <weft/series.hpp>

#include <fstream>
#include <sstream>

#ifdef __linux__
#include <sys/resource.h>

#include <csignal>
#endif

namespace test {

namespace {

struct SeriesFolder : TemporaryFolder {
    [[nodiscard]] std::string contents() const {
        return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
    }

    /// What a file holds once a run has gone on from `step`.
    std::string resume(const std::string& old, std::int64_t step = 2) const {
        std::ofstream(file, std::ios::binary) << old;
        weft::Series(file, {"step", "x"}, step).add(step, 0.1);
        return contents();
    }

    void check_refused(const std::string& old, const char* cause, std::int64_t step = 2) const {
        check_error([&] { resume(old, step); }, {"series.csv", cause});
        CHECK(contents() == old);
    }

    std::filesystem::path file = path / "series.csv";
};

} // namespace

TEST_CASE_METHOD(SeriesFolder, "a series writes whole lines of exact numbers, in order") {
    weft::Series series(file, {"t", "a", "=b"});
    series.add(-4, std::size_t{1'000'000}, -1e-20);
    check_error([&] { series.add(-4, {1, 2}); }, {"a step after -4"});
    check_error([&] { series.add(5, {1.0}); }, {"2 columns", "1 values"});
    check_error([&] { series.add(UINT64_MAX, {1, 2}); }, {"18446744073709551615"});
    series.add(5, UINT64_MAX, INT64_MIN + 1);
    check_error([&] { weft::Series(file, {"t", "a", "a"}); }, {"'a'"});
    check_error([&] { weft::Series(file, {"step", "a,b"}); }, {"'a,b'"});
    CHECK(contents() ==
          "t,a,'=b\n-4,1000000,-1e-20\n5,18446744073709551615,-9223372036854775807\n");
    check_error([&] { weft::Series(file / "below", {"t"}); }, {"cannot write", "below"});
}

TEST_CASE_METHOD(SeriesFolder, "a series continues its file, however that was saved since") {
    CHECK(resume("step,x\n0,5\n1,6\n2,7\n3,8\n") == "step,x\n0,5\n1,6\n2,0.1\n");
    CHECK(resume("step,x\n0,5\n1,6\n2") == "step,x\n0,5\n1,6\n2,0.1\n");
    CHECK(resume("step,x") == "step,x\n2,0.1\n");
    CHECK(resume("", 0) == "step,x\n0,0.1\n");

    for (const std::string saved :
         {"step,x\n0,5\n1,6", "\xef\xbb\xbfstep,x\n0,5\n1,6", "\"step\",\"x\"\n\"0\",5\n\"1\",6",
          "step,x\n\n0,5\n,\n1,6", "# step,x\n0.000e+00,5\n1.000e+00,6"}) {
        CHECK(resume(saved) == saved + "\n2,0.1\n");
        CHECK(resume(saved + "\n\n") == saved + "\n2,0.1\n");
    }
    CHECK(resume("step,x\r\n0,5\r\n1,6\r\n") == "step,x\r\n0,5\r\n1,6\r\n2,0.1\r\n");
    CHECK(resume("step,x\n0,5\n1e+05,6\n", 100'000) == "step,x\n0,5\n100000,0.1\n");
    CHECK(resume("step,x\n-2,5\n-1,6\n0,7\n", 0) == "step,x\n-2,5\n-1,6\n0,0.1\n");
}

TEST_CASE_METHOD(SeriesFolder, "a series names what is wrong with a file, and leaves it alone") {
    check_error([&] { weft::Series(file, {"step", "x"}, 2); }, {"No such file"});
    check_refused("", "empty");
    check_refused("step,y\n0,5\n", "step,x");
    check_refused("step;x\n0;5\n", "commas");
    check_refused("step,x\n0,5\ntotal,5\n", "line 3");
    check_refused("step,x\n3,5\n1,6\n0,7\n", "out of order");
    check_refused("step,x\n0,5\n1\n2,7\n", "lacks values");
    check_refused("step,x\n0,5\n1,6\n", "ends at step 1", 9);
}

#ifdef __linux__
TEST_CASE_METHOD(SeriesFolder, "a series goes on after a full disk") {
    weft::Series series(file, {"step", "x"});
    series.add(0, 5);

    rlimit limit{};
    getrlimit(RLIMIT_FSIZE, &limit);
    const rlimit full{contents().size() + 3, limit.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &full);
    const std::string error = error_from([&] { series.add(1, 123'456); });
    setrlimit(RLIMIT_FSIZE, &limit);
    static_cast<void>(std::signal(SIGXFSZ, handler));

    CHECK(error.find("cannot write") != std::string::npos);
    CHECK(contents() == "step,x\n0,5\n");
    series.add(1, 6);
    CHECK(contents() == "step,x\n0,5\n1,6\n");
}
#endif

} // namespace test

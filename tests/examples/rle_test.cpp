#include "life/rle.hpp"

#include "support/catch.hpp"

namespace life {

namespace {

std::string error_in(std::string_view text) {
    try {
        parse_rle(text);
    } catch (const std::runtime_error& error) {
        return error.what();
    }
    return {};
}

} // namespace

TEST_CASE("a glider is read however it was written") {
    using namespace std::string_literals;
    const std::string text =
        GENERATE("bo$2bo$3o!"s,
                 "#N Glider\n#C x = 9, with a ! in it\nx = 3, y = 3, rule = B3/S23\nbob$2bo$3o!\n"s,
                 "\xef\xbb\xbf\r\nX=3,Y=3\r\n\r\nBO$2BO$\r\n3O!\r\nBy somebody, in 1970."s,
                 "#R -1 -1\r#r 23/3\r x = 3 y = 3 rule = Life\rb o $ 2\rb\to$3o$!"s,
                 "x = 3,\xc2\xa0y = 3, rule = 23/3 # Conway's\n.A$2.A$\n#C in between\n3A!"s);
    CAPTURE(text);
    CHECK(parse_rle(text) == std::vector<Cell>{{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}});
}

TEST_CASE("a file in UTF-16 is refused, with the cause") {
    CHECK(error_in({"\xff\xfeo\0!\0", 6}) == "the file is not UTF-8 text; save it as that");
}

TEST_CASE("a count may be wrapped over lines, and skip rows") {
    CHECK(parse_rle("1\n2bo3$o!") == std::vector<Cell>{{12, 0}, {0, 3}});
    CHECK(parse_rle("x = 0, y = 0\n!").empty());
}

TEST_CASE("what cannot be read is reported with its line") {
    const auto [text, start] = GENERATE(table<std::string, std::string>({
        {"", "line 1: there is no pattern"},
        {"#C\r\nx = 1, y = 1\r\no?o!", "line 3: '?' is not"},
        {"x = 3, y = 3\nbo$2bo$\n3o\n", "line 3: the pattern does not end"},
        {"\nx = 1, y = 1, rule = B36/S23\no!", "line 2: the rule is 'b36/s23'"},
        {"x = 1, y = 1, rule = B3/S23:T10,10\no!", "line 1: the rule is 'b3/s23:t10,10'"},
        {"#r 23/36\no!", "line 1: the rule is '23/36'"},
        {"x = one, y = 1\no!", "line 1: cannot read 'x=one"},
        {"o\r0o!", "line 2: a run has a length of 0"},
        {"o3!", "line 1: a number stands before"},
        {"99999999999999999999b!", "line 1: a run is longer"},
        {"999999999o!", "line 1: there are more than"},
        {"#Life 1.06\n0 0", "line 1: this is the Life 1.0x format"},
    }));
    CHECK(error_in(text).substr(0, start.size()) == start);
}

} // namespace life

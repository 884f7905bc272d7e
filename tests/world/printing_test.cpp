#include "support/fixtures.hpp"

#include <iomanip>
#include <sstream>

using namespace test;

namespace {

template <class... Values>
std::string printed(const Values&... values) {
    std::ostringstream out;
    (out << ... << values);
    return out.str();
}

} // namespace

TEST_CASE("handles, keys, sets and statistics can be printed") {
    World world = weft::Builder().with<Number>("number").with<Health>().with<Mortal>().build();
    const IdSet all = populate(world, 20);
    const weft::Key key = world.get_key_for<Mortal, Number>();

    CHECK(printed(Entity{}, ' ', std::hex, std::setw(6), handles(all)[11]) == "null   11v1");
    CHECK(printed(world.insert()).starts_with("provisional "));
    CHECK(printed(key, weft::Key{}) == "Key{0, 2}Key{}");
    CHECK(weft::type_names(world, key) == "number (test::Number), test::Mortal");
    check_error([&] { static_cast<void>(weft::type_names(make_world(), key)); }, {"another world"});
    CHECK(printed(IdSet{}, where(world, [](int n) { return n < 2; })) == "{}{0v1, 1v1}");
    CHECK(printed(all).ends_with("14v1, 15v1, and 4 more}"));
    CHECK(printed(weft::Stats{2, 20, 300}) == "entities=20 tables=2 bytes=300");
}

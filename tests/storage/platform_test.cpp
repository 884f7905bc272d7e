#include "platform/type_names.hpp"
#include "support/fixtures.hpp"

#include <weft/detail/compiler.hpp>

namespace test {

template <class... Ts>
struct Wrapped {};

TEST_CASE("a type has one name, whichever compiler spells it") {
    using weft::detail::common_spelling;
    const std::string name = "test::Wrapped<int, test::Wrapped<test::Number> >";
    CHECK(type_name(weft::detail::component_type<Wrapped<int, Wrapped<Number>>>) == name);
    CHECK(common_spelling(name) == name);
    CHECK(common_spelling("test::Wrapped<int, test::Wrapped<test::Number>>") == name);
    CHECK(common_spelling("struct test::Wrapped<int,class test::Wrapped<struct test::Number> >") ==
          name);
    CHECK(common_spelling("struct `anonymous namespace'::A<enum B,unsigned __int64>") ==
          "(anonymous namespace)::A<B, unsigned long long>");
    CHECK(common_spelling("A<subclass const*>") == "A<subclass const*>");
}

TEST_CASE("a wide product carries between all its parts") {
    constexpr std::uint64_t most = ~std::uint64_t{0};
    const auto [high, low] = weft::detail::multiply_wide(most, most);
    CHECK(high == most - 1);
    CHECK(low == 1);
    CHECK(weft::detail::multiply_wide(0x1'ffff'ffff, 0xffff'ffff'0000'0001).high == 0x1'ffff'fffd);
}

} // namespace test

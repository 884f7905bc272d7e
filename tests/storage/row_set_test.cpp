#include "storage/row_set.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <random>
#include <set>

namespace weft::detail {

namespace {

MemoryPool block_pool(4096);

std::vector<Location> members(const RowSet& rows) {
    std::vector<Location> all;
    for (const RowBlock& block : rows.blocks()) {
        RowIndices picks;
        for (const std::size_t offset : block.list(picks)) {
            all.push_back({block.first.table, block.first.row + offset});
        }
    }
    return all;
}

std::pair<RowSet, std::set<Location>> random_rows(int count, std::mt19937& random) {
    RowSetBuilder builder(block_pool);
    std::set<Location> expected;
    for (int i = 0; i < count; ++i) {
        const Location location{TableId(random() % 3), Row(random() % 5000)};
        builder.add(location);
        expected.insert(location);
    }
    return {std::move(builder).finish(), expected};
}

} // namespace

TEST_CASE("row sets combine as std::set does, at every density") {
    std::mt19937 random(1);
    const auto [a, in_a] = random_rows(GENERATE(0, 3, 100, 30'000), random);
    const auto [b, in_b] = random_rows(GENERATE(0, 3, 100, 30'000), random);
    std::vector<Location> either;
    std::vector<Location> both;
    std::vector<Location> only_a;
    std::ranges::set_union(in_a, in_b, std::back_inserter(either));
    std::ranges::set_intersection(in_a, in_b, std::back_inserter(both));
    std::ranges::set_difference(in_a, in_b, std::back_inserter(only_a));

    CHECK(members(a | b) == either);
    CHECK(members(a & b) == both);
    CHECK(members(a - b) == only_a);
    CHECK((a | b).size() == either.size());
    CHECK(std::ranges::count_if(either, [&rows = a](Location l) { return rows.contains(l); }) ==
          std::ssize(in_a));
}

TEST_CASE("a range of rows can start and end anywhere") {
    const auto first = GENERATE(0U, 1U, 63U, 64U, 1023U);
    const auto count = GENERATE(1U, 63U, 64U, 65U, 2049U);
    RowSetBuilder builder(block_pool);
    builder.add_range({TableId{1}, Row{first}}, count);
    const std::vector<Location> rows = members(std::move(builder).finish());
    REQUIRE(rows.size() == count);
    CHECK(rows.front().row == Row{first});
    CHECK(rows.back().row == Row{first + count - 1});
}

TEST_CASE("a sparse set stores only the blocks that have members") {
    RowSetBuilder builder(block_pool);
    for (const std::uint32_t row : {9'999'999U, 0U, 5'000'000U}) {
        builder.add({TableId{0}, Row{row}});
    }
    const RowSet rows = std::move(builder).finish();
    CHECK(rows.blocks().size() == 3);
}

TEST_CASE("flags of any density are packed, counted and listed") {
    for (std::size_t count = 0; count <= block_rows; ++count) {
        for (const std::size_t stride : {1U, 63U, 389U}) {
            std::array<std::uint8_t, block_rows> flags{};
            std::vector<std::uint16_t> expected;
            for (std::size_t i = 1; i <= count; ++i) {
                flags[expected.emplace_back(i * stride % block_rows)] = 1;
            }
            std::ranges::sort(expected);
            RowBlock block{};
            block.assign(flags.data());
            RowIndices picks;
            REQUIRE(block.count == count);
            REQUIRE(std::ranges::equal(block.list(picks), expected));
        }
    }
}

} // namespace weft::detail

#include "storage/memory_pool.hpp"
#include "support/catch.hpp"
#include "support/joining_thread.hpp"

#include <set>
#include <thread>

namespace weft::detail {

TEST_CASE("a pool hands out again what it was given back, until it is told to release it") {
    MemoryPool pool(16 << 20);
    const std::size_t empty = pool.bytes();
    const std::size_t size = GENERATE(1U, 64U, 65U, 5000U);
    const auto take_and_give_back = [&] {
        std::set<void*> blocks;
        for (int i = 0; i < 300; ++i) {
            void* const block = pool.allocate(size, cache_line);
            REQUIRE(reinterpret_cast<std::uintptr_t>(block) % cache_line == 0);
            std::memset(block, 1, size);
            blocks.insert(block);
        }
        for (void* const block : blocks) {
            pool.deallocate(block, size, cache_line);
        }
        return blocks;
    };

    const std::set<void*> first = take_and_give_back();
    const std::size_t warm = pool.bytes();
    CHECK(first.size() == 300);
    CHECK(warm >= empty + 300 * size);
    CHECK(take_and_give_back() == first);
    CHECK(pool.bytes() == warm);
    pool.release_spares();
    CHECK(pool.bytes() == empty);
}

TEST_CASE("a pool keeps no more than its limit, and no large block") {
    MemoryPool pool(4096);
    const std::size_t empty = pool.bytes();
    const auto hold = [&](std::size_t size) {
        const std::vector blocks(10, PoolVector<char>(size, 'a', pool));
        CHECK(pool.bytes() >= empty + 10 * size);
    };
    hold(1025);
    CHECK(pool.bytes() == empty);
    hold(1000);
    CHECK(pool.bytes() == empty + 4096);
}

TEST_CASE("threads that share a pool never hold the same block") {
    MemoryPool pool(16 << 20);
    std::atomic<int> overwritten = 0;
    {
        std::vector<test::JoiningThread> threads;
        for (int own = 0; own < 4; ++own) {
            threads.emplace_back([&, own] {
                for (int round = 0; round < 3000; ++round) {
                    const std::vector blocks(5, PoolVector<int>(16, own, pool));
                    if (own == 0 && round % 100 == 0) {
                        pool.release_spares();
                    }
                    for (const PoolVector<int>& block : blocks) {
                        overwritten += std::ranges::count(block, own) != 16 ? 1 : 0;
                    }
                }
            });
        }
    }
    CHECK(overwritten == 0);
}

} // namespace weft::detail

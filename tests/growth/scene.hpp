#pragma once

// A world that is large in one dimension, and small in all the others.

#include "operations/operations.hpp"
#include "support/joining_thread.hpp"

#include <latch>
#include <thread>
#include <vector>

namespace growth {

using namespace operations;

/// The part of a scene that must be there before its Operand.
struct SceneWorld {
    SceneWorld(Dimension dimension, std::size_t size);

    weft::IdSet read_by_hook;
    weft::World own_world;
};

struct Scene : SceneWorld, Operand {
    /// Its cost must be near-linear in `size`, so it does its work in the way that would not be.
    Scene(Dimension dimension, std::size_t size, const std::filesystem::path& scratch_file);
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() { done.count_down(); }

    std::vector<weft::IdSet> sets;
    std::vector<weft::Changes<Prop>> change_readers;
    std::vector<weft::Removals<Prop>> removal_readers;
    std::vector<weft::World> worlds;
    std::latch done{1};
    std::vector<test::JoiningThread> threads;

private:
    void add_links(std::size_t i);
    void grow(Dimension dimension, std::size_t size);
};

} // namespace growth

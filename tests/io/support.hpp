#pragma once

#include "io/sample.hpp"
#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace test {

using namespace sample;

/// A temporary folder, and the name of a file in it.
struct Folder : TemporaryFolder {
    [[nodiscard]] std::string contents() const {
        std::ostringstream text;
        text << std::ifstream(file, std::ios::binary).rdbuf();
        return text.str();
    }
    void overwrite(const std::string& bytes) const {
        std::ofstream(file, std::ios::binary) << bytes;
    }
    [[nodiscard]] std::ptrdiff_t file_count() const {
        return std::distance(std::filesystem::directory_iterator(path), {});
    }

    std::filesystem::path file = path / "world.weft";
};

/// Plays some frames, and returns all that shows, without relying on `weft::hash`.
inline std::string future_of(World& world, weft::Schedule& life, int frames = 8) {
    for (int i = 0; i < frames; ++i) {
        life.run(frame_time);
    }
    validate(world);
    const weft::Time& time = world.resource<weft::Time>();
    std::ostringstream text;
    text << time.tick << ' ' << time.elapsed << ' ' << time.fraction << ' '
         << world.resource<Score>().points;
    world.query().serial().each([&, tree = weft::Hierarchy(world)](Entity e, const Point* p,
                                                                   const Name* name,
                                                                   const Target* target) {
        text << '\n'
             << e.bits() << ' ' << (p ? p->x : -1) << ' ' << (name ? name->text : "") << ' '
             << (target ? target->entity.bits() : 0);
        for (const Entity child : tree.children(e)) {
            text << ' ' << child.bits();
        }
    });
    world.query().serial().each([&](Entity e, weft::Links<Name> letters, weft::Links<Point> offsets,
                                    weft::Links<Owner> owners) {
        text << '\n' << owners.target(e);
        for (const auto& [other, letter] : letters.to(e)) {
            text << ' ' << other << letter.text;
        }
        for (const auto& [other, offset] : offsets.from(e)) {
            text << ' ' << other << offset.x;
        }
    });
    return text.str();
}

inline std::string future_of(World& world, int frames = 8) {
    weft::Schedule life = make_life(world);
    return future_of(world, life, frames);
}

} // namespace test

#pragma once

#include "common.hpp"

#include <weft/io.hpp>

struct Name {
    template <class Archive>
    void serialize(Archive& archive) {
        archive(text);
    }

    std::string text;
};
struct OldName : Name {};
struct Title {
    std::string text;
};
struct Pos2D {
    float x, y;
};
struct Mesh {
    void* buffer;
};

extern std::string path;
extern weft::World loading_world;
extern weft::IdSet chunk;

#pragma once

#include "common.hpp"

struct Last {
    float x;
};
struct Sound {
    float volume, pan;
};
struct Keys {
    bool escape;
};
struct Music {
    void play(const char* title);
};
struct Mixer {
    void open();
    void start(weft::Entity entity, const Sound& sound);
    void stop(weft::Entity entity);
};

extern weft::Schedule menu, playing;

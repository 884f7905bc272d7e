#pragma once

#include "common.hpp"

struct Falls {};
struct Fixed {};
struct Life {
    int left;
};
struct Last {
    float x;
};
struct Sound {
    float volume, pan;
};
struct Keys {
    bool escape;
};
struct Window {
    void poll();
};
struct Music {
    void play(const char* title);
};
struct Mixer {
    void open();
    void start(weft::Entity entity, const Sound& sound);
    void stop(weft::Entity entity);
};

void play(const Sound& sound);

extern weft::Schedule menu, playing;

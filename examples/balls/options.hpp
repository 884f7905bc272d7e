#pragma once

#include "balls/model.hpp"
#include "inspection.hpp"
#include "program.hpp"

#include <cstddef>
#include <map>
#include <string>

namespace balls {

struct Options {
    /// Lets the program's arguments set the members.
    void offer_to(example::Program& program);

    /// Once it has read them: a scene takes the place of the defaults, but not of what was given.
    void settle(const example::Program& program);

    std::map<Kind, std::size_t> balls{{Kind::plain, 20}};
    Rules rules;
    std::size_t frames = 600;
    bool headless = false;
    bool draw = false;
    bool overlay = false;
    bool keeps_radius = false; ///< Whatever a scene says.
    std::string scene;
    std::string save_scene;
    std::string screenshot;
    std::string trace;
    std::string graph;
    example::Inspection::Options inspect;
};

} // namespace balls

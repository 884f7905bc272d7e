#pragma once

#include "program.hpp"

#include <weft/inspector.hpp>

#include <cstdio>
#include <optional>

namespace example {

/// An inspector, if the command line has asked for one. Otherwise its calls do nothing.
class Inspection {
public:
    struct Options {
        void offer_to(Program& program) {
            title = program.name();
            program.flag("--inspect", is_wanted,
                         "Serve a page that shows the world, and print its address");
            program.flag("--inspect-paused", starts_paused,
                         "The same, and wait for the page before the first frame");
        }

        std::string title;
        bool is_wanted = false;
        bool starts_paused = false;
    };

    Inspection(const Options& options, weft::World& world) {
        if (options.is_wanted || options.starts_paused) {
            inspector_.emplace(world, weft::InspectorOptions{.title = options.title});
            if (options.starts_paused) {
                inspector_->pause();
            }
            std::printf("inspector=%s\n", inspector_->url().c_str());
            std::fflush(stdout);
        }
    }

    Inspection(const Options& options, weft::Schedule& schedule)
        : Inspection(options, schedule.world()) {
        watch(schedule);
    }

    void watch(weft::Schedule& schedule) {
        if (inspector_) {
            inspector_->watch(schedule);
        }
    }

    void poll() {
        if (inspector_) {
            inspector_->poll();
        }
    }

private:
    std::optional<weft::Inspector> inspector_;
};

} // namespace example

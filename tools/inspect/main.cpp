#include "differences.hpp"

#include <weft/inspector.hpp>
#include <weft/json.hpp>

#include <CLI/CLI.hpp>

#include <iostream>

namespace {

using weft::detail::SavedWorld;

constexpr int differs = 1;
constexpr int failed = 2;

SavedWorld open_world(const std::string& path) {
    SavedWorld saved = SavedWorld::open(path);
    for (const std::string& name : saved.unreadable) {
        std::cerr << "weft-inspect: " << path << ": the values of '" << name
                  << "' are left out, since only its own serialize can read them\n";
    }
    return saved;
}

[[noreturn]] void serve(const std::string& path, int port) {
    SavedWorld saved = open_world(path);
    weft::Inspector inspector(saved.world, {.port = port, .title = path, .read_only = true});
    std::cout << "inspector=" << inspector.url() << std::endl;
    for (;;) {
        inspector.serve_for(std::chrono::hours(1));
    }
}

int run(int argc, char** argv) {
    CLI::App app(
        "Opens a saved world without the program that wrote it. It exits with 2 on an error.",
        "weft-inspect");
    std::vector<std::string> files;
    bool as_json = false;
    bool compares = false;
    int port = 0;
    app.add_option("files", files, "A saved world, to show in a page until Ctrl-C")->required();
    CLI::Option* const json = app.add_flag("--json", as_json, "Print it as a scene instead");
    app.add_flag("--diff", compares, "Print how two differ, and exit with 1 if they do")
        ->excludes(json);
    app.add_option("--port", port, "The page's port; by default any that is free");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : failed;
    }
    if (files.size() != (compares ? 2U : 1U)) {
        throw std::runtime_error("give one file, or --diff and two");
    }

    if (compares) {
        SavedWorld first = open_world(files[0]);
        SavedWorld second = open_world(files[1]);
        return inspect::print_differences(first, second, std::cout) ? differs : 0;
    }
    if (!as_json) {
        serve(files[0], port);
    }
    SavedWorld saved = open_world(files[0]);
    std::cout << weft::json::scene_of(saved.world, saved.world.query().ids());
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    try {
        const int status = run(argc, argv);
        if (!std::cout.flush()) {
            throw std::runtime_error("cannot write the output");
        }
        return status;
    } catch (const std::exception& error) {
        std::cerr << "weft-inspect: " << error.what() << '\n';
        return failed;
    }
}

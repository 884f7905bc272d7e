#pragma once

// All of the demo's dealings with SDL, which belong to the main thread.

#include "balls/canvas.hpp"

#include <memory>
#include <string>
#include <vector>

struct SDL_Renderer;
struct SDL_Texture;
struct SDL_Window;

namespace balls {

enum class Button { left, middle, right };

struct Click {
    Button button;
    Screen at;
};

struct Input {
    bool quit = false;
    std::vector<Click> clicks;
};

/// Keeps SDL running, with or without a display. Its functions throw if SDL fails.
class Window {
public:
    Window();
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    /// Returns false if there is no display.
    bool open();

    /// What has happened since the last call. Ctrl-C counts as quitting, open or not.
    static Input poll();

    void show(const Canvas& canvas);

private:
    template <class T>
    using Owned = std::unique_ptr<T, void (*)(T*)>;

    Owned<SDL_Window> window_;
    Owned<SDL_Renderer> renderer_;
    Owned<SDL_Texture> texture_;
};

void save_bmp(const Canvas& canvas, const std::string& path);

} // namespace balls

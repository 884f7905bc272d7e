#pragma once

// The examples' dealings with SDL, which belong to the main thread.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

struct SDL_Renderer;
struct SDL_Surface;
struct SDL_Texture;
struct SDL_Window;

namespace example {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Throws, with SDL's own message, unless it `succeeded`.
void require(bool succeeded, const std::string& action);

enum class Button { left, middle, right };

struct Click {
    Button button;
    int x, y;
};

struct Input {
    bool quit = false;
    std::vector<Click> clicks;
    std::string keys;     ///< Those that went down, as lower-case characters,
    std::string released; ///< and those that came up.
};

/// Keeps SDL running, and draws in a window or in memory. Its functions throw if SDL fails.
class Window {
public:
    /// It draws in memory if it is not `wanted`, or if there is no display.
    Window(const char* title, int width, int height, bool wanted);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window() = default;

    [[nodiscard]] bool is_open() const { return window_ != nullptr; }
    [[nodiscard]] SDL_Renderer* renderer() const { return renderer_.get(); }

    /// What has happened since the last call. Ctrl-C counts as quitting, open or not.
    static Input poll();

    /// Starts a picture with these pixels, from the top left, as 0x00RRGGBB.
    void draw(std::span<const std::uint32_t> pixels);
    /// Before `present`.
    void save_bmp(const std::string& path) const;
    void present();

private:
    struct Session {
        Session();
        ~Session();
    };

    int width_;
    Session session_;
    Owned<SDL_Window> window_;
    Owned<SDL_Surface> memory_;
    Owned<SDL_Renderer> renderer_;
    Owned<SDL_Texture> texture_;
};

} // namespace example

#include "balls/window.hpp"

#include <SDL.h>

#include <stdexcept>
#include <string_view>

namespace balls {

namespace {

constexpr int pitch = width * sizeof(std::uint32_t);

void require(bool succeeded, const std::string& action) {
    if (!succeeded) {
        throw std::runtime_error("cannot " + action + ": " + SDL_GetError());
    }
}

void add_click(const SDL_MouseButtonEvent& event, Input& input) {
    const Screen at{event.x, event.y};
    switch (event.button) {
    case SDL_BUTTON_LEFT: input.clicks.push_back({Button::left, at}); break;
    case SDL_BUTTON_MIDDLE: input.clicks.push_back({Button::middle, at}); break;
    case SDL_BUTTON_RIGHT: input.clicks.push_back({Button::right, at}); break;
    default: break;
    }
}

} // namespace

Window::Window()
    : window_(nullptr, SDL_DestroyWindow), renderer_(nullptr, SDL_DestroyRenderer),
      texture_(nullptr, SDL_DestroyTexture) {
    require(SDL_Init(SDL_INIT_EVENTS) == 0, "start SDL");
}

Window::~Window() {
    texture_.reset();
    renderer_.reset();
    window_.reset();
    SDL_Quit();
}

bool Window::open() {
    if (SDL_InitSubSystem(SDL_INIT_VIDEO) != 0) {
        return false;
    }
    // With no display, SDL falls back on a driver that shows nothing.
    if (const std::string_view driver = SDL_GetCurrentVideoDriver();
        driver == "offscreen" || driver == "dummy") {
        return false;
    }
    SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
    window_.reset(SDL_CreateWindow("Weft balls", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                   width, height, SDL_WINDOW_ALLOW_HIGHDPI));
    require(window_ != nullptr, "open a window");
    renderer_.reset(SDL_CreateRenderer(window_.get(), -1, 0));
    require(renderer_ != nullptr, "make a renderer");
    // The picture and the pointer keep their coordinates, whatever the window's size in pixels.
    SDL_RenderSetLogicalSize(renderer_.get(), width, height);
    texture_.reset(SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGB888,
                                     SDL_TEXTUREACCESS_STREAMING, width, height));
    require(texture_ != nullptr, "make a texture");
    return true;
}

Input Window::poll() {
    Input input;
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
        if (event.type == SDL_MOUSEBUTTONDOWN) {
            add_click(event.button, input);
        }
        input.quit |= event.type == SDL_QUIT ||
                      (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE);
    }
    return input;
}

void Window::show(const Canvas& canvas) {
    require(SDL_UpdateTexture(texture_.get(), nullptr, canvas.pixels().data(), pitch) == 0 &&
                SDL_RenderClear(renderer_.get()) == 0 &&
                SDL_RenderCopy(renderer_.get(), texture_.get(), nullptr, nullptr) == 0,
            "draw");
    SDL_RenderPresent(renderer_.get());
}

void save_bmp(const Canvas& canvas, const std::string& path) {
    std::vector pixels(canvas.pixels().begin(), canvas.pixels().end());
    const std::unique_ptr<SDL_Surface, decltype(&SDL_FreeSurface)> surface(
        SDL_CreateRGBSurfaceWithFormatFrom(pixels.data(), width, height, 32, pitch,
                                           SDL_PIXELFORMAT_RGB888),
        SDL_FreeSurface);
    require(surface != nullptr && SDL_SaveBMP(surface.get(), path.c_str()) == 0, "save " + path);
}

} // namespace balls

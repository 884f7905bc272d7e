#include "window.hpp"

#include <SDL.h>

#include <stdexcept>
#include <string_view>

namespace example {

namespace {

bool has_display() {
    if (SDL_InitSubSystem(SDL_INIT_VIDEO) != 0) {
        return false;
    }
    // With no display, SDL falls back on a driver that shows nothing.
    const std::string_view driver = SDL_GetCurrentVideoDriver();
    return driver != "offscreen" && driver != "dummy";
}

Owned<SDL_Surface> make_surface(int width, int height) {
    Owned<SDL_Surface> surface(
        SDL_CreateRGBSurfaceWithFormat(0, width, height, 32, SDL_PIXELFORMAT_RGB888),
        SDL_FreeSurface);
    require(surface != nullptr, "make a surface");
    return surface;
}

void add_click(const SDL_MouseButtonEvent& event, Input& input) {
    switch (event.button) {
    case SDL_BUTTON_LEFT: input.clicks.push_back({Button::left, event.x, event.y}); break;
    case SDL_BUTTON_MIDDLE: input.clicks.push_back({Button::middle, event.x, event.y}); break;
    case SDL_BUTTON_RIGHT: input.clicks.push_back({Button::right, event.x, event.y}); break;
    default: break;
    }
}

} // namespace

void require(bool succeeded, const std::string& action) {
    if (!succeeded) {
        throw std::runtime_error("cannot " + action + ": " + SDL_GetError());
    }
}

Window::Session::Session() {
    require(SDL_Init(SDL_INIT_EVENTS) == 0, "start SDL");
}

Window::Session::~Session() {
    SDL_Quit();
}

Window::Window(const char* title, int width, int height, bool wanted)
    : width_(width), window_(nullptr, SDL_DestroyWindow), memory_(nullptr, SDL_FreeSurface),
      renderer_(nullptr, SDL_DestroyRenderer), texture_(nullptr, SDL_DestroyTexture) {
    if (wanted && has_display()) {
        SDL_SetHint(SDL_HINT_MOUSE_FOCUS_CLICKTHROUGH, "1");
        window_.reset(SDL_CreateWindow(title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width,
                                       height, SDL_WINDOW_ALLOW_HIGHDPI));
        require(window_ != nullptr, "open a window");
        // No flags: not every driver can be accelerated.
        renderer_.reset(SDL_CreateRenderer(window_.get(), -1, 0));
    } else {
        memory_ = make_surface(width, height);
        renderer_.reset(SDL_CreateSoftwareRenderer(memory_.get()));
    }
    require(renderer_ != nullptr, "make a renderer");
    // The picture and the pointer keep their coordinates, whatever the window's size in pixels.
    SDL_RenderSetLogicalSize(renderer(), width, height);
    texture_.reset(SDL_CreateTexture(renderer(), SDL_PIXELFORMAT_RGB888,
                                     SDL_TEXTUREACCESS_STREAMING, width, height));
    require(texture_ != nullptr, "make a texture");
}

Input Window::poll() {
    Input input;
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
        const SDL_Keycode key =
            event.type == SDL_KEYDOWN && event.key.repeat == 0 ? event.key.keysym.sym : 0;
        input.quit |= event.type == SDL_QUIT || key == SDLK_ESCAPE;
        if (event.type == SDL_MOUSEBUTTONDOWN) {
            add_click(event.button, input);
        } else if (key >= ' ' && key <= '~') {
            input.keys += static_cast<char>(key);
        } else if (event.type == SDL_KEYUP && event.key.keysym.sym <= '~') {
            input.released += static_cast<char>(event.key.keysym.sym);
        }
    }
    return input;
}

void Window::draw(std::span<const std::uint32_t> pixels) {
    const int pitch = width_ * int{sizeof(std::uint32_t)};
    require(SDL_UpdateTexture(texture_.get(), nullptr, pixels.data(), pitch) == 0 &&
                SDL_RenderClear(renderer()) == 0 &&
                SDL_RenderCopy(renderer(), texture_.get(), nullptr, nullptr) == 0,
            "draw");
}

void Window::save_bmp(const std::string& path) const {
    int width = 0;
    int height = 0;
    require(SDL_GetRendererOutputSize(renderer(), &width, &height) == 0, "save " + path);
    const Owned<SDL_Surface> copy = make_surface(width, height);
    require(SDL_RenderReadPixels(renderer(), nullptr, SDL_PIXELFORMAT_RGB888, copy->pixels,
                                 copy->pitch) == 0 &&
                SDL_SaveBMP(copy.get(), path.c_str()) == 0,
            "save " + path);
}

void Window::present() {
    SDL_RenderPresent(renderer());
}

} // namespace example

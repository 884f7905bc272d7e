#include "balls/overlay.hpp"

#include <SDL.h>
#include <imgui.h>

#include <algorithm>
#include <array>

namespace balls {

namespace {

/// Debian's ImGui has no back end for SDL's renderer, and one that only draws is this short.
void render(SDL_Renderer* renderer, SDL_Texture* font, const ImDrawList& list) {
    for (const ImDrawCmd& command : list.CmdBuffer) {
        const ImDrawVert& first = list.VtxBuffer[static_cast<int>(command.VtxOffset)];
        constexpr int stride = sizeof(ImDrawVert);
        const int result = SDL_RenderGeometryRaw(
            renderer, font, &first.pos.x, stride, reinterpret_cast<const SDL_Color*>(&first.col),
            stride, &first.uv.x, stride, list.VtxBuffer.Size - static_cast<int>(command.VtxOffset),
            list.IdxBuffer.Data + command.IdxOffset, static_cast<int>(command.ElemCount),
            sizeof(ImDrawIdx));
        example::require(result == 0, "draw the overlay");
    }
}

} // namespace

Overlay::Overlay(SDL_Renderer* renderer) : renderer_(renderer), font_(nullptr, SDL_DestroyTexture) {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {width, height};

    unsigned char* pixels = nullptr;
    int columns = 0;
    int rows = 0;
    io.Fonts->GetTexDataAsRGBA32(&pixels, &columns, &rows);
    font_.reset(SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC,
                                  columns, rows));
    example::require(font_ != nullptr &&
                         SDL_UpdateTexture(font_.get(), nullptr, pixels, 4 * columns) == 0 &&
                         SDL_SetTextureBlendMode(font_.get(), SDL_BLENDMODE_BLEND) == 0,
                     "load the overlay's font");
}

Overlay::~Overlay() {
    ImGui::DestroyContext();
}

void Overlay::measure(const weft::Schedule& schedule) {
    const bool same_state = std::exchange(measured_, &schedule) == &schedule;
    ++frames_since_;
    const std::chrono::duration<double> passed = Clock::now() - since_;
    if (!same_state && !totals_.empty()) {
        totals_ = schedule.timings();
        frames_since_ = 0;
        since_ = Clock::now();
    }
    if (!totals_.empty() && (!same_state || passed.count() < 0.5)) {
        return;
    }
    per_frame_ = schedule.timings();
    totals_.resize(per_frame_.size());
    for (std::size_t i = 0; i < totals_.size(); ++i) {
        const weft::StepTiming before = std::exchange(totals_[i], per_frame_[i]);
        per_frame_[i].seconds = (per_frame_[i].seconds - before.seconds) / frames_since_;
    }
    frames_per_second_ = std::exchange(frames_since_, 0) / passed.count();
    since_ = Clock::now();
}

void Overlay::draw(const Status& status) const {
    // A window that sizes itself shows only from its second frame on.
    for (int pass = ImGui::GetFrameCount() == 0 ? 2 : 1; pass > 0; --pass) {
        ImGui::NewFrame();
        lay_out(status);
        ImGui::Render();
    }
    const ImDrawData& data = *ImGui::GetDrawData();
    for (int i = 0; i < data.CmdListsCount; ++i) {
        render(renderer_, font_.get(), *data.CmdLists[i]);
    }
}

void Overlay::lay_out(const Status& status) const {
    const ImVec4 highlight{1, 0.8F, 0.2F, 1};
    ImGui::SetNextWindowPos({8, 8});
    ImGui::SetNextWindowBgAlpha(0.8F);
    ImGui::Begin("overlay", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize);

    ImGui::Text("%zu balls, %.0f frames/s", status.balls, frames_per_second_);
    ImGui::SameLine();
    ImGui::TextColored(highlight, "%s", status.state);
    ImGui::Separator();
    ImGui::TextUnformatted("Click: left 1, right 10, middle erases");
    constexpr std::array kinds{"1 plain", "2 fixed", "3 dividing", "4 transient"};
    for (std::size_t i = 0; i < kinds.size(); ++i) {
        const bool chosen = static_cast<Kind>(i) == status.brush;
        ImGui::TextColored(chosen ? highlight : ImVec4{1, 1, 1, 1}, "%s", kinds[i]);
        i + 1 < kinds.size() ? ImGui::SameLine() : void();
    }
    ImGui::TextUnformatted("Space pauses, holding R rewinds\nH hides this, Esc quits");
    ImGui::Separator();

    double longest = 1e-9;
    for (const weft::StepTiming& step : per_frame_) {
        longest = std::max(longest, step.seconds);
    }
    for (const weft::StepTiming& step : per_frame_) {
        const int indent = static_cast<int>(step.depth);
        ImGui::Text("%*s%-*s %7.3f ms", indent, "", 16 - indent, step.name.c_str(),
                    1e3 * step.seconds);
        ImGui::SameLine();
        ImGui::ProgressBar(static_cast<float>(step.seconds / longest), {80, 12}, "");
    }
    ImGui::End();
}

} // namespace balls

#include "balls/overlay.hpp"

#include <SDL.h>
#include <imgui.h>

#include <algorithm>
#include <array>
#include <span>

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

example::Owned<SDL_Texture> load_font(SDL_Renderer* renderer, const void* pixels, int columns,
                                      int rows) {
    example::Owned<SDL_Texture> font(SDL_CreateTexture(renderer, SDL_PIXELFORMAT_RGBA32,
                                                       SDL_TEXTUREACCESS_STATIC, columns, rows),
                                     SDL_DestroyTexture);
    example::require(font != nullptr &&
                         SDL_UpdateTexture(font.get(), nullptr, pixels, 4 * columns) == 0 &&
                         SDL_SetTextureBlendMode(font.get(), SDL_BLENDMODE_BLEND) == 0,
                     "load the overlay's font");
    return font;
}

const ImVec4 highlight{1, 0.8F, 0.2F, 1};
const ImVec4 ordinary{1, 1, 1, 1};

Screen pixel_of(ImVec2 point) {
    return {static_cast<int>(point.x), static_cast<int>(point.y)};
}

} // namespace

Overlay::Overlay(SDL_Renderer* renderer) : renderer_(renderer), font_(nullptr, SDL_DestroyTexture) {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.DisplaySize = {width, height};
    ImGui::GetStyle().ItemSpacing.y = 1;
    ImGui::GetStyle().FramePadding.y = 0;
    ImGui::GetStyle().WindowPadding = {6, 4};
    ImGui::GetStyle().WindowMinSize = {1, 1};

#ifdef IMGUI_HAS_TEXTURES // From 1.92 on, the font grows as it is used.
    io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
#else
    unsigned char* pixels = nullptr;
    int columns = 0;
    int rows = 0;
    io.Fonts->GetTexDataAsRGBA32(&pixels, &columns, &rows);
    font_ = load_font(renderer, pixels, columns, rows);
#endif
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

void Overlay::draw(const Status& status) {
    // A window that sizes itself shows only from its second frame on.
    for (int pass = ImGui::GetFrameCount() == 0 ? 2 : 1; pass > 0; --pass) {
        ImGui::NewFrame();
        lay_out(status);
        ImGui::Render();
    }
    const ImDrawData& data = *ImGui::GetDrawData();
#ifdef IMGUI_HAS_TEXTURES
    for (ImTextureData* texture : *data.Textures) {
        if (texture->Status == ImTextureStatus_WantDestroy) {
            texture->SetStatus(ImTextureStatus_Destroyed);
        } else if (texture->Status != ImTextureStatus_OK) {
            font_ = load_font(renderer_, texture->GetPixels(), texture->Width, texture->Height);
            texture->SetStatus(ImTextureStatus_OK);
        }
    }
    const auto& lists = data.CmdLists;
#else
    const std::span lists(data.CmdLists, static_cast<std::size_t>(data.CmdListsCount));
#endif
    for (const ImDrawList* list : lists) {
        render(renderer_, font_.get(), *list);
    }
}

bool Overlay::take_click(Screen point, Kind& brush) {
    for (std::size_t i = 0; !is_folded_ && i < kinds_.size(); ++i) {
        brush = kinds_[i].has(point) ? static_cast<Kind>(i) : brush;
    }
    is_folded_ ^= whole_.has(point) && (is_folded_ || point.y < first_line_.high.y);
    return whole_.has(point);
}

Overlay::Area Overlay::area_of_last_item() {
    return {pixel_of(ImGui::GetItemRectMin()), pixel_of(ImGui::GetItemRectMax())};
}

void Overlay::lay_out(const Status& status) {
    ImGui::SetNextWindowPos({6, 6});
    ImGui::SetNextWindowBgAlpha(0.75F);
    ImGui::Begin("overlay", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize);

    ImGui::Text("[%c] %zu balls, %.0f frames/s", is_folded_ ? '+' : '-', status.balls,
                frames_per_second_);
    first_line_ = area_of_last_item();
    ImGui::SameLine();
    ImGui::TextColored(highlight, "%s", status.state);
    if (!status.can_rewind) {
        ImGui::TextColored(highlight, "Rewinding is off: too many balls");
    }
    if (!is_folded_) {
        lay_out_keys(status);
        lay_out_timings();
    }
    const Screen corner = pixel_of(ImGui::GetWindowPos());
    const Screen size = pixel_of(ImGui::GetWindowSize());
    whole_ = {corner, {corner.x + size.x, corner.y + size.y}};
    ImGui::End();
}

void Overlay::lay_out_keys(const Status& status) {
    ImGui::Separator();
    constexpr std::array names{"1 plain", "2 fixed", "3 dividing", "4 transient"};
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (i > 0) {
            ImGui::SameLine();
        }
        ImGui::TextColored(static_cast<Kind>(i) == status.brush ? highlight : ordinary, "%s",
                           names[i]);
        kinds_[i] = area_of_last_item();
    }
    ImGui::TextUnformatted("Click: left 1, right 10, middle erases");
    ImGui::TextColored(status.collides ? highlight : ordinary, "C collide");
    ImGui::SameLine();
    ImGui::TextUnformatted("Space pause  R rewind  S save  H hide");
}

void Overlay::lay_out_timings() const {
    ImGui::Separator();
    double longest = 1e-9;
    for (const weft::StepTiming& step : per_frame_) {
        longest = std::max(longest, step.seconds);
    }
    for (const weft::StepTiming& step : per_frame_) {
        if (step.depth == 0) {
            ImGui::Text("%-13s %7.3f ms", step.name.c_str(), 1e3 * step.seconds);
            ImGui::SameLine();
            ImGui::ProgressBar(static_cast<float>(step.seconds / longest), {95, 11}, "");
        }
    }
}

} // namespace balls

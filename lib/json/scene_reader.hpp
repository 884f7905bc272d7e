#pragma once

#include "world/draft.hpp"

#include <weft/json.hpp>

namespace weft::json {

struct Scene::Contents {
    detail::WorldLink world;
    std::shared_ptr<const detail::Registry> registry; ///< The draft's values need it to the end.
    std::map<std::string, Prefab, std::less<>> prefabs = {};
    std::optional<detail::Draft> draft = {};
    /// By number in the draft. Nothing for an entity that has none.
    std::vector<std::optional<std::string>> names = {};
};

} // namespace weft::json

namespace weft::detail {

/// `title` is for messages.
std::shared_ptr<const json::Scene::Contents>
read_scene(World& world, std::string_view text, std::string title, const json::HandleFor& outside);

} // namespace weft::detail

#include "support/nearest_word.hpp"
#include "world/guards.hpp"
#include "json/scene_reader.hpp"

#include <fstream>

namespace weft::json {

namespace {

IdSet spawn_draft(const Scene::Contents& contents, std::span<Entity> handles) {
    detail::Core& core = contents.world.core("Scene");
    detail::Draft draft = *contents.draft;
    const detail::StructuralCall call(core, "Scene::spawn");
    return draft.add_to(core, handles);
}

} // namespace

Scene::Scene(World& world, std::string_view text, const HandleFor& outside)
    : contents_(detail::read_scene(world, text, "the scene", outside)) {}

Scene Scene::from_file(World& world, const std::filesystem::path& path, const HandleFor& outside) {
    const std::string title = detail::to_utf8(path);
    errno = 0;
    std::ifstream file(path, std::ios::binary);
    std::string text;
    for (std::array<char, 1 << 16> piece; file && text.size() <= max_bytes;) {
        file.read(piece.data(), piece.size());
        text.append(piece.data(), static_cast<std::size_t>(file.gcount()));
    }
    // libc++ reads a directory as an empty file.
    if (std::error_code ignored;
        !file.is_open() || file.bad() || std::filesystem::is_directory(path, ignored)) {
        throw Error("weft: cannot read the scene " + title + ": " +
                    std::generic_category().message(errno));
    }
    return Scene(detail::read_scene(world, text, title, outside));
}

const Scene::Contents& Scene::contents() const {
    if (contents_ == nullptr) {
        throw Error("weft: this Scene has been moved from");
    }
    return *contents_;
}

IdSet Scene::spawn() const {
    return spawn_draft(contents(), {});
}

IdSet Scene::spawn(std::map<std::string, Entity>& named) const {
    // All that can fail comes before the world changes.
    const std::vector<std::optional<std::string>>& names = contents().names;
    std::map<std::string, Entity> found;
    for (const std::optional<std::string>& name : names) {
        if (name) {
            found.emplace(*name, Entity{});
        }
    }
    std::vector<Entity> handles(names.size());
    IdSet born = spawn_draft(contents(), handles);
    for (auto handle = handles.begin(); const std::optional<std::string>& name : names) {
        if (name) {
            found.at(*name) = *handle;
        }
        ++handle;
    }
    named.swap(found);
    return born;
}

const Prefab& Scene::prefab(std::string_view name) const& {
    if (const auto found = contents().prefabs.find(name); found != contents().prefabs.end()) {
        return found->second;
    }
    detail::NearestWord nearest(name);
    for (const auto& [known, prefab] : contents().prefabs) {
        nearest.offer(known);
    }
    throw Error("weft: this scene has no prefab called " + detail::in_quotes(name) +
                nearest.hint());
}

std::vector<std::string> Scene::prefab_names() const {
    std::vector<std::string> names;
    for (const auto& [name, prefab] : contents().prefabs) {
        names.push_back(name);
    }
    return names;
}

} // namespace weft::json

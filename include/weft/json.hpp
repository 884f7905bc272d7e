#pragma once

/// \file
/// Entities and values as JSON text, and scenes that people write by hand. Link `weft::json`.
///
/// A text may have comments and a byte order mark. A mistake in it is an Error that gives its line
/// and column, and the nearest right word; nothing has changed then.

#include <weft/dynamic.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

/// JSON for values, entities and scenes.
namespace weft::json {

/// How deep a text's arrays and objects may lie within each other, and its prefabs too.
inline constexpr std::size_t max_depth = 64;
/// The most bytes in a text, and in the values that a scene copies from its prefabs.
inline constexpr std::size_t max_bytes = std::size_t{1} << 30;
/// The most entities that a scene copies from its prefabs, into other prefabs too.
inline constexpr std::size_t max_prefab_entities = 4'000'000;

/// Says how to write a handle. An empty name stands for null.
using NameFor = std::function<std::string(Entity)>;
/// Says which entity a name means, or gives null if it knows none.
using HandleFor = std::function<Entity(std::string_view)>;

/// A handle as it prints, such as "7v2".
[[nodiscard]] std::string name_of(Entity entity);
/// The inverse of `name_of`. Null for any other text.
[[nodiscard]] Entity handle_named(std::string_view name);

/// Copying: an entity's components, as in `{"pos": {"x": 1.0, "y": 2.0}, "frozen": {}}`. `name_for`
/// may not call the world.
///
/// Throws Error if the entity is dead, or if a stored type has a part that Weft cannot see. A
/// transient or local type that has one shows as `{}`.
[[nodiscard]] std::string get(const World& world, Entity entity, const NameFor& name_for = name_of);

/// Structural: changes an entity by a merge patch, as in RFC 7386. A component or a member that is
/// left out stays as it is. `null` detaches a component, and gives a member its default. It works
/// as `attach` does, and then as `detach`, so hooks run and readers of changes see it.
///
/// `handle_for` runs within `World::edit`, so it may call the world. Throws Error if the entity is
/// dead.
void set(World& world, Entity entity, std::string_view patch,
         const HandleFor& handle_for = handle_named);

/// One value as text. Throws Error if it has a part that Weft cannot see.
[[nodiscard]] std::string text_of(const dynamic::Value& value, const NameFor& name_for = name_of);

/// One value from text. A member that is left out gets its default.
[[nodiscard]] dynamic::Value value_of(const dynamic::Type& type, std::string_view text,
                                      const HandleFor& handle_for = handle_named);

/// A copy of a value, changed by a merge patch.
[[nodiscard]] dynamic::Value patched(const dynamic::Value& value, std::string_view patch,
                                     const HandleFor& handle_for = handle_named);

/// Prefabs and entities that have been read and checked, and can be added any number of times. It
/// is cheap to copy, never changes, and any thread may use it.
class Scene {
public:
    /// Reads a scene for this world, and never waits for that. `outside` is asked for any name
    /// that an entity uses and the scene lacks; with `handle_named`, it reads what `scene_of` has
    /// written with `name_of`.
    Scene(World& world, std::string_view text, const HandleFor& outside = {});

    /// Reads a scene from a file, whose path its messages then give.
    [[nodiscard]] static Scene from_file(World& world, const std::filesystem::path& path,
                                         const HandleFor& outside = {});

    /// Structural: adds the scene's entities under new handles, all or none, and returns them.
    /// Hooks run once all of them and their ties are there. Throws Error once the world is gone.
    IdSet spawn() const; // NOLINT(modernize-use-nodiscard)
    /// As `spawn()`. `named` becomes the new handles of the entities that have a name.
    IdSet spawn(std::map<std::string, Entity>& named) const;

    /// Good for as long as the scene is. Throws Error, with the nearest name, if there is none.
    [[nodiscard]] const Prefab& prefab(std::string_view name) const&;
    /// A copy, since the scene is about to go.
    [[nodiscard]] Prefab prefab(std::string_view name) const&& { return prefab(name); }

    /// In alphabetical order.
    [[nodiscard]] std::vector<std::string> prefab_names() const;

    /// \cond
    struct Contents;
    /// \endcond

private:
    explicit Scene(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

    [[nodiscard]] const Contents& contents() const;

    std::shared_ptr<const Contents> contents_;
};

/// Copying: the members of `ids` as a scene, with their components, parents and links. The handle
/// of a dead entity becomes null. Local components are left out, and transient ones are `{}`.
///
/// Throws Error if a type has a part that Weft cannot see or build. It also throws if a handle, a
/// parent or a link leads to another living entity, unless `outside` names that. Give `name_of` to
/// keep such ties, or return an empty name to cut one. `outside` may not call the world.
[[nodiscard]] std::string scene_of(const World& world, const IdSet& ids,
                                   const NameFor& outside = {});

/// A JSON Schema (draft 7) of this world's scenes, by which an editor completes and checks them.
/// Never waits.
[[nodiscard]] std::string schema_of(const World& world);

} // namespace weft::json

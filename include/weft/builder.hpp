#pragma once

#include <weft/detail/world_description.hpp>
#include <weft/stored.hpp>
#include <weft/world.hpp>

#include <concepts>
#include <cstdint>
#include <memory_resource>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft {

namespace dynamic {
struct Member;
} // namespace dynamic

/// Registers a world's component types and options. For one thread at a time; it can build any
/// number of worlds.
class Builder {
public:
    /// Registers `T`, which can be any movable type. An empty type is a tag and takes no storage.
    /// Weft finds the members of an aggregate, and of a class that has a `describe`: it keeps the
    /// handles among them right, and can store them. Files then know the type by its C++ name.
    template <class T>
    Builder& with() {
        return add(detail::registration_of<T>());
    }

    /// Registers `T` under a stable name, which files and messages then use.
    template <class T>
    Builder& with(const std::string& name) {
        return add(detail::registration_of<T>(name, detail::unstated_codec<T>));
    }

    /// Registers a component with a stable name and a storage mode, which says how `<weft/io.hpp>`
    /// stores it: `plain`, `serialized`, `transient` or `local`.
    template <class T, detail::StatedMode How>
    Builder& with(const std::string& name, How /*how*/) {
        add(detail::registration_of<T>(name, detail::codec_of<T, How, false>()));
        return std::is_same_v<How, LocalMode> ? toggled<T>() : *this;
    }

    /// Registers a component that has no C++ type, for `<weft/dynamic.hpp>`. Its members lie as
    /// those of a C struct do, and start as zeros. With none, it is a tag. Throws Error for a
    /// member that is no number, handle, array or record of those, or whose name cannot be used.
    Builder& with_dynamic(const std::string& name, const std::vector<dynamic::Member>& members);

    /// Registers a relation whose links hold such a value.
    Builder& dynamic_relation(const std::string& name, const std::vector<dynamic::Member>& members,
                              RelationOptions options = {});

    /// The world never runs `T`'s destructor: its user releases such values in a pass of their
    /// own. Registers `T` if `with` does not.
    template <class T>
    Builder& manual_cleanup() {
        description_.manual_cleanup.push_back(detail::registration_of<T>());
        return *this;
    }

    /// Attaching or detaching a `T` moves no row and makes no table: for states that come and go.
    /// In all else it is a component like any other. Registers `T` if `with` does not.
    template <class T>
    Builder& toggled() {
        description_.toggled.push_back({detail::registration_of<T>(), detail::can_toggle<T>});
        return *this;
    }

    /// As `toggled<T>()`, by name. Throws Error unless a component has been given that name.
    Builder& toggled(std::string_view name);

    /// Registers a relation, for `<weft/relation.hpp>`: links between entities, each of which has a
    /// value of type `T`. That can be any movable type, and may be empty.
    template <class T>
    Builder& relation(RelationOptions options = {}) {
        return add_relation(
            {&detail::component_type<T>, std::nullopt, detail::unstated_codec<T>, options});
    }

    /// Registers a relation under a stable name.
    template <class T, std::convertible_to<std::string_view> Name>
    Builder& relation(const Name& name, RelationOptions options = {}) {
        return add_relation(
            {&detail::component_type<T>, std::string(name), detail::unstated_codec<T>, options});
    }

    /// Registers a relation with a stable name and a storage mode, as for `with`.
    template <class T, std::convertible_to<std::string_view> Name, detail::StatedMode How>
    Builder& relation(const Name& name, How /*how*/, RelationOptions options = {}) {
        static_assert(!std::is_same_v<How, LocalMode>,
                      "weft: a relation cannot be local; keep the handle in a local component");
        return add_relation({&detail::component_type<T>, std::string(name),
                             detail::codec_of<T, How, false>(), options});
    }

    /// Registers a resource: a singleton that closures reach through a Res. Each world that is
    /// built gets a default-built one.
    template <class R>
    Builder& resource() {
        return add_resource<R>(detail::default_source<R>());
    }

    /// Registers a resource. Each world gets a copy of `value`.
    template <class R>
    Builder& resource(const R& value) {
        return add_resource<R>(detail::copied_source(value));
    }

    /// Registers a resource. Unless `value` is trivial to copy, it moves into the world, and only
    /// one world can be built.
    template <class R>
        requires std::is_same_v<R, std::remove_cvref_t<R>>
    Builder& resource(R&& value) {
        return add_resource<R>(detail::moved_source<R>(std::forward<R>(value)));
    }

    /// Registers a default-built resource under a stable name. If `R` can be made from text, give
    /// the value first, or the text is taken for it.
    template <class R, std::convertible_to<std::string_view> Name>
        requires(!std::is_convertible_v<const Name&, R>)
    Builder& resource(const Name& name) {
        return resource<R>().name_resource(std::string(name), detail::unstated_codec<R>);
    }
    /// Registers a resource under a stable name, with a value as for `resource(value)`.
    template <class R>
    Builder& resource(const R& value, const std::string& name) {
        return resource(value).name_resource(name, detail::unstated_codec<R>);
    }
    /// \copydoc resource(const R&, const std::string&)
    template <class R>
        requires std::is_same_v<R, std::remove_cvref_t<R>>
    Builder& resource(R&& value, const std::string& name) {
        return resource(std::forward<R>(value)).name_resource(name, detail::unstated_codec<R>);
    }

    /// Registers a resource with a stable name and a storage mode, as for `with`.
    template <class R, detail::StatedMode How>
    Builder& resource(const std::string& name, How /*how*/) {
        return resource<R>().name_resource(name, detail::codec_of<R, How, true>());
    }
    /// \copydoc resource(const std::string&, How)
    template <class R, detail::StatedMode How>
    Builder& resource(const R& value, const std::string& name, How /*how*/) {
        return resource(value).name_resource(name, detail::codec_of<R, How, true>());
    }
    /// \copydoc resource(const std::string&, How)
    template <class R, detail::StatedMode How>
        requires std::is_same_v<R, std::remove_cvref_t<R>>
    Builder& resource(R&& value, const std::string& name, How /*how*/) {
        return resource(std::forward<R>(value))
            .name_resource(name, detail::codec_of<R, How, true>());
    }

    /// Declares handles in a class whose members Weft cannot find: `refs(&Child::parent)`. Each is
    /// an Entity, or an array or vector of them. They are then kept right as the handles in an
    /// aggregate are. Declaring one that Weft has found does no harm.
    template <class... Ts, class... Fields>
    Builder& refs(Fields Ts::*... members) {
        (description_.references.push_back(detail::make_reference_field(members)), ...);
        return *this;
    }

    /// Declares a handle in a member that `T` inherits: `refs<Child>(&Child::parent)`.
    template <class T, class Field, class Base>
        requires(std::is_base_of_v<Base, T> && !std::is_same_v<Base, T>)
    Builder& refs(Field Base::*member) {
        return refs(static_cast<Field T::*>(member));
    }

    /// What the function given to `refs` is called with. `rename(entity)` returns the handle to
    /// keep in its place. `rename.keys(container)` does that for the keys of a standard set or map,
    /// and erases an entry whose key becomes null.
    using Rename = detail::HandleMap;

    /// Declares handles anywhere in a `T`: `fn(T&, Builder::Rename)` must rename each of them.
    /// It may be called often, and on several threads for different values. It may not call the
    /// world, and the program ends if it throws.
    template <class T, class Fn>
        requires(!std::is_member_pointer_v<Fn>)
    Builder& refs(Fn fn) {
        description_.references.push_back(detail::make_reference_function<T>(std::move(fn)));
        return *this;
    }

    /// Runs `hook` on each entity that has gained a `T`, at the end of the structural call.
    ///
    /// A hook takes parameters as a serial pass does, and skips an entity that lacks a component
    /// it requires. It changes the world through a Stage parameter, for the next commit. Hooks run
    /// on the calling thread, in a fixed order. Replacing a value runs only `on_replace`, and a
    /// commit runs them for its net effect. If one throws, the call still finishes, and then
    /// rethrows.
    ///
    /// A hook that stages, sends or writes stored state is part of the simulation, and a restore or
    /// load does not run it. Any other keeps something outside in step, and runs for the
    /// difference.
    template <class T, class Fn>
    Builder& on_add(Fn hook) {
        description_.on_add.push_back(detail::make_hook<T>(std::move(hook)));
        return *this;
    }

    /// Runs `hook` on each entity that is about to lose its `T`, while all its components are
    /// still there. That includes the destruction of the world, where an exception is ignored. The
    /// rules of `on_add` apply.
    template <class T, class Fn>
    Builder& on_remove(Fn hook) {
        description_.on_remove.push_back(detail::make_hook<T>(std::move(hook)));
        return *this;
    }

    /// Runs `hook(Entity, const T& old, const T& now)` when `attach` has replaced an entity's `T`,
    /// after the `on_add` hooks of the same call. After those, it may take what they can. A
    /// commit runs it once for its net effect. A write through a reference runs none.
    template <class T, class Fn>
    Builder& on_replace(Fn hook) {
        description_.on_replace.push_back(detail::make_replace_hook<T>(std::move(hook)));
        return *this;
    }

    /// Records for which entities `T` is written, for `Changes<T>` and `System::changed`. It takes
    /// 8 bytes for each slot. To write only some of a pass's entities, take a `Mut<T>`.
    template <class T>
    Builder& track() {
        description_.tracked.push_back(&detail::component_type<T>);
        return *this;
    }

    /// As `track<T>()`, by name. Throws Error unless a component has been given that name.
    Builder& track(std::string_view name);

    /// Records for which entities the links of the relation `T` change, for `LinkChanges<T>`. With
    /// Hierarchy for `T`, it records changes of parent. It takes 8 bytes for each slot.
    template <class T>
    Builder& track_links() {
        description_.tracked_links.push_back(&detail::component_type<T>);
        return *this;
    }

    /// As `track_links<T>()`, by name. Throws Error unless a relation has been given that name.
    Builder& track_links(std::string_view name);

    /// The seed of every Rng that a closure takes as a parameter. It is 0 unless it is given.
    /// Snapshots and files keep it.
    Builder& seed(std::uint64_t seed) {
        description_.seed = seed;
        return *this;
    }

    /// Takes the tables' rows from `source`, which must outlive the world. A world calls it only
    /// from structural calls, so from one thread at a time.
    Builder& memory(std::pmr::memory_resource& source) {
        description_.memory = &source;
        return *this;
    }

    /// Gives the world a private TBB arena of `count` threads, the caller included. By default,
    /// work runs in the caller's current arena. TBB starts no more threads than there are cores
    /// unless the program allows it with `tbb::global_control`.
    /// Throws Error unless `count` is from 1 to `max_threads`.
    Builder& threads(int count);

    /// For tests: splits every pass, however small, at random places, and runs the pieces on the
    /// workers in random order, so that a closure that races or depends on order shows it before
    /// the world has grown. Commits, removals and snapshots are spread in the same way. Results are
    /// otherwise the same. Each call may take a few milliseconds.
    Builder& shake(std::uint64_t seed = 0);

    /// Throws Error if a type, a resource or a name was registered twice, if a name is empty, if
    /// there are more than `max_types` types, if an option names a type that is not registered, if
    /// Ghost or GlobalId is toggled, or if a relation's options do not go together.
    [[nodiscard]] World build() const;

private:
    friend detail::WorldDescription;
    template <class R>
    Builder& add_resource(detail::ResourceSource source) {
        if constexpr (requires { typename R::PartsAdder; }) {
            source.add_parts = &R::PartsAdder::template add_parts<R>;
        }
        description_.resources.push_back(std::move(source));
        return *this;
    }

    Builder& add(detail::Registration registration);
    Builder& add_relation(detail::Registration registration);
    Builder& name_resource(const std::string& name, const detail::Codec& codec);

    detail::WorldDescription description_;
};

} // namespace weft

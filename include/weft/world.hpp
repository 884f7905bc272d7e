#pragma once

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/detail/pass.hpp>
#include <weft/detail/shape.hpp>
#include <weft/detail/shortcut.hpp>
#include <weft/entity.hpp>
#include <weft/error.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/query.hpp>
#include <weft/resource.hpp>
#include <weft/stage.hpp>
#include <weft/stats.hpp>
#include <weft/view.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace weft {

/// A store of entities and their components, made by a Builder. Any thread may call it at any
/// time, except to move or destroy it. Its calls are of six kinds:
///
/// - **Staging** never waits for another thread, and works in closures.
/// - A **pass** first claims what its closure reads and writes, and waits for those who conflict.
/// - A **structural** call claims everything. Unless a hook throws, it either succeeds or changes
/// nothing.
/// - A **copying** call, such as `snapshot`, sees everything at once. Passes that only read go on.
/// - A **glance** waits only while a structural call is changing the tables. It works in closures,
/// apart from the hooks and generators of another world.
/// - An **unclaimed** call gives a reference, and never waits. It throws Error while another thread
///   has claimed that type for writing; `read` and `edit` wait instead.
///
/// All but staging and glances throw Error inside a closure. Every call throws
/// Error for a type that is not registered, and for a key or set of another world.
class World {
public:
    /// Keys, sets, queries and schedules follow. The calls of the other then throw Error.
    World(World&& other) noexcept;
    /// Destroys this world, and takes over the other.
    World& operator=(World&& other) noexcept;
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    /// The key that holds these types. Never waits.
    template <class... Ts>
    [[nodiscard]] Key get_key_for() const {
        return key_for(detail::component_types<Ts...>);
    }

    /// Staging: an entity with these components, in any order, for the next `insert_all`.
    ///
    /// Returns a provisional handle. Staged commands take it at once, and every other call from its
    /// commit on, until the program's next `insert_all` or `run` has ended. To keep it for longer,
    /// `resolve` it, or put it in a member of a component or resource. At any other time a call
    /// that is given it throws Error.
    template <class... Components>
    Entity insert(Components&&... components) const {
        return stage().insert(std::forward<Components>(components)...);
    }

    /// Staging: the way to stage `attach`, `detach` and `remove` too.
    [[nodiscard]] Stage stage() const { return Stage(&core()); }

    /// Staging: a numbered batch, for one thread. Throws Error in a closure.
    [[nodiscard]] Batch batch(std::uint64_t number) const { return {core(), number}; }

    /// Structural: commits all that is staged, and returns the new entities that are alive after
    /// it. If a command cannot be carried out, the others are, and then this throws Error.
    IdSet insert_all();

    /// Glance: the real handle for a provisional one, or null before its commit. Any other handle
    /// stands for itself. Throws Error for a provisional handle that has expired.
    [[nodiscard]] Entity resolve(Entity handle) const;

    /// Structural: claims the world once, calls `fn(World&)` on this thread, and returns a copy of
    /// its result. There this thread may make any call on this world, `get` is safe, and single
    /// calls pay for no lock. Each takes effect at once, so if `fn` throws, those made so far stay.
    ///
    /// Other threads can stage meanwhile, and their other calls may wait until it ends; so `fn`
    /// must not wait for those. Its calls on another world throw Error, apart from staging.
    template <class Fn>
    auto edit(Fn&& fn) {
        static_assert(std::is_invocable_v<Fn&, World&>,
                      "weft: the closure of edit takes 'weft::World&', and nothing else");
        using Result = std::decay_t<std::invoke_result_t<Fn&, World&>>;
        if constexpr (std::is_void_v<Result>) {
            auto call = [&] { fn(*this); };
            hold(detail::bytes_of(call),
                 [](std::byte* erased) { (*detail::typed<decltype(call)>(erased))(); });
        } else {
            std::optional<Result> result;
            edit([&](World& world) { result.emplace(fn(world)); });
            return std::move(*result);
        }
    }

    /// Structural: creates one entity at once.
    template <class... Components>
    Entity spawn(Components... components) {
        if constexpr ((... && detail::is_bitwise<Components>)) {
            std::array<std::byte*, sizeof...(Components)> columns;
            if (const detail::NewRow row =
                    begin_spawn(detail::shape_of<Components...>, columns.data());
                row.entity) [[likely]] {
                detail::fill_row(columns.data(), row.row, std::move(components)...);
                if (row.holds_claim) {
                    release_claim();
                }
                return row.entity;
            }
        }
        const std::array<detail::Value, sizeof...(Components)> values{
            detail::value_of(std::move(components))...};
        return spawn_values(detail::shape_of<Components...>, values);
    }

    /// Structural: adds a component, or replaces its value. Throws Error if the entity is dead.
    template <class T>
    void attach(Entity entity, T component) {
        if constexpr (detail::is_bitwise<T> && std::is_trivially_copyable_v<T>) {
            const auto insert = [&](detail::ToggledRow row) {
                std::byte* const place = row.insert(detail::stride_of<T>);
                detail::fill_row(&place, 0, std::move(component));
                return true;
            };
            if (try_toggle(entity, detail::component_type<T>, insert)) {
                return;
            }
        }
        const detail::Value value = detail::value_of(std::move(component));
        attach_values(entity, detail::shape_of<T>, &value);
    }

    /// Structural: adds or replaces several components. The entity moves once, and then the hooks
    /// run.
    template <class A, class B, class... More>
    void attach(Entity entity, A a, B b, More... more) {
        const std::array values{detail::value_of(std::move(a)), detail::value_of(std::move(b)),
                                detail::value_of(std::move(more))...};
        attach_values(entity, detail::shape_of<A, B, More...>, values.data());
    }

    /// Does not compile, and says what to write in place of `attach<Vel>(e, 1, 2)`.
    template <class T, class... Parts>
        requires detail::are_parts_of<T, Parts...>
    void attach(Entity /*entity*/, Parts&&... /*parts*/) {
        detail::refuse_parts<T>();
    }

    /// Structural: gives each member of `ids` a copy of a component.
    template <class T>
    void attach(const IdSet& ids, T component) {
        attach_value(ids, detail::component_type<T>, detail::value_of(std::as_const(component)));
    }

    /// Structural: takes a component off. No effect if the entity is dead or lacks it.
    template <class T>
    void detach(Entity entity) {
        if constexpr (std::is_trivially_copyable_v<T>) {
            const auto erase = [](detail::ToggledRow row) { return row.try_erase(); };
            if (try_toggle(entity, detail::component_type<T>, erase)) {
                return;
            }
        }
        detach_types(entity, detail::shape_of<T>, {});
    }

    /// Structural: takes several components off. The entity moves once.
    template <class A, class B, class... More>
    void detach(Entity entity) {
        detach_types(entity, detail::shape_of<A, B, More...>, {});
    }

    /// Structural: takes a component off each member of `ids`.
    template <class T>
    void detach(const IdSet& ids) {
        detach_type(ids, detail::component_type<T>);
    }

    /// Structural: detaches a component, and hands over its value if there was one.
    template <class T>
    std::optional<T> extract(Entity entity) {
        std::optional<T> value;
        const auto take = [](std::byte* to, std::byte* from) noexcept {
            detail::typed<std::optional<T>>(to)->emplace(std::move(*detail::typed<T>(from)));
        };
        detach_types(entity, detail::shape_of<T>, {detail::bytes_of(value), take});
        return value;
    }

    /// Pass: calls `fn`, on TBB workers, for each entity that has the components it requires.
    ///
    /// `fn` takes `T&` to write, `const T&` to read, `T*` or `const T*` for a component that may be
    /// absent, `Entity` for the handle, and any View, Res or Stage. If it returns `bool`, the pass
    /// returns the IdSet for which that was true; for a pair, tuple or array of bools, an array of
    /// sets.
    ///
    /// If `fn` throws, the pass ends early and rethrows. Writes stay; what it staged is dropped.
    template <class Fn>
    WEFT_KEEP_CAPTURE auto iterate(Fn&& fn) {
        return detail::iterate<detail::Threading::parallel>(core(), {}, fn);
    }

    /// Pass: as `iterate(fn)`, over the entities that have all of `with` and none of `without`.
    /// Throws Error if `with` lacks a component that `fn` requires.
    template <class Fn>
    WEFT_KEEP_CAPTURE auto iterate(const Key& with, const Key& without, Fn&& fn) {
        const detail::QueryDescription keys = detail::describe_keys(core(), with, without);
        return detail::iterate<detail::Threading::parallel>(core(), {.query = &keys}, fn);
    }

    /// Pass: as `iterate(with, without, fn)`, over members of `ids` only.
    template <class Fn>
    WEFT_KEEP_CAPTURE auto iterate_ids(const Key& with, const Key& without, const IdSet& ids,
                                       Fn&& fn) {
        const detail::QueryDescription keys = detail::describe_keys(core(), with, without);
        return detail::iterate<detail::Threading::parallel>(core(), {&keys, &ids}, fn);
    }

    /// Pass: as `iterate(fn)`, over the members of `ids` that have the components that `fn`
    /// requires.
    template <class Fn>
    WEFT_KEEP_CAPTURE auto iterate_ids(const IdSet& ids, Fn&& fn) {
        return detail::iterate<detail::Threading::parallel>(core(), {.within = &ids}, fn);
    }

    /// The general form of a pass. Never waits.
    [[nodiscard]] Query query() { return Query(detail::QueryTerms(*this)); }

    /// Pass: claims what the View and Res parameters of `fn` name, calls it once on this thread,
    /// and returns a copy of its result.
    template <class Fn>
    auto access(Fn&& fn) {
        using Closure = std::decay_t<Fn>;
        if constexpr (detail::check_parameters<Closure, detail::Form::anywhere>()) {
            static_assert(!detail::needs_claim<detail::ResultOf<Closure>, Closure>,
                          "weft: the claim of access ends with its closure, so that cannot return "
                          "a Res, a View or a pointer into them; return a copy of the value");
            auto&& object = detail::as_object(fn);
            return detail::call_once(core(), object,
                                     typename detail::Signature<Closure>::Parameters{});
        }
    }

    /// Pass: a copy of the entity's `T`, from any thread. Throws Error if the entity is dead or
    /// lacks it.
    template <class T>
    [[nodiscard]] std::remove_const_t<T> read(Entity entity) const {
        auto copy = [entity](View<const T> view) { return view.template get<T>(entity); };
        return detail::call_once(core(), copy, detail::TypeList<View<const T>>{});
    }

    /// Structural: removes the members of `ids`, and those that go with them by a relation's
    /// `remove_with_target`. Returns how many it removed.
    std::size_t remove(const IdSet& ids);

    /// Structural: removes one entity, and those that go with it. Returns how many it removed,
    /// which is 0 if it was dead.
    std::size_t remove(Entity entity);

    /// Structural: makes room for `count` more entities that have exactly these components. It
    /// changes no id, order or hash. Throws Error if the world could not hold so many.
    template <class... Ts>
    void reserve(std::size_t count) {
        reserve_rows(detail::shape_of<Ts...>, count);
    }

    /// Structural: gives back spare memory. It changes no id, order or hash.
    void trim();

    /// Glance: the set of the living entities in a range of handles.
    template <class Range = std::initializer_list<Entity>>
    [[nodiscard]] IdSet select(Range&& handles) const {
        if constexpr (std::is_convertible_v<Range&, std::span<const Entity>>) {
            return select_handles(handles);
        } else {
            std::vector<Entity> copy;
            for (const Entity entity : handles) {
                copy.push_back(entity);
            }
            return select_handles(copy);
        }
    }

    /// Glance: whether the entity is committed and not removed.
    [[nodiscard]] bool alive(Entity entity) const {
        const auto is_placed = [](const detail::Location& at) {
            return at.table != detail::TableId::none;
        };
        bool answer = false;
        if (shortcut_.glance(entity, answer, is_placed)) [[likely]] {
            return answer;
        }
        return has_entity(entity);
    }

    /// Glance: whether the entity is alive and has a `T`.
    template <class T>
    [[nodiscard]] bool has(Entity entity) const {
        const detail::ComponentType& type = detail::component_type<std::remove_const_t<T>>;
        const auto* const entry = shortcut_.types.find(type);
        const auto has_it = [&](const detail::Location& at) { return entry->columns.has(at); };
        bool answer = false;
        if (entry != nullptr && shortcut_.glance(entity, answer, has_it)) [[likely]] {
            return answer;
        }
        return has_components(entity, detail::component_types<std::remove_const_t<T>>);
    }

    /// Glance: whether the entity is alive and has all of these.
    template <class A, class B, class... More>
    [[nodiscard]] bool has(Entity entity) const {
        return has_components(
            entity, detail::component_types<std::remove_const_t<A>, std::remove_const_t<B>,
                                            std::remove_const_t<More>...>);
    }

    /// Glance: the key that holds the entity's components. Throws Error if it is dead.
    [[nodiscard]] Key key_of(Entity entity) const;

    /// Glance: the number of committed entities.
    [[nodiscard]] std::size_t size() const;

    /// Glance: counts of tables, entities and bytes.
    [[nodiscard]] Stats stats() const;

    /// Unclaimed: the entity's `T`, good until the next structural call.
    /// Throws Error if the entity is dead or lacks it.
    template <class T>
    [[nodiscard]] T& get(Entity entity) {
        return *find<T, true>(entity);
    }

    /// \copydoc get
    template <class T>
    [[nodiscard]] const T& get(Entity entity) const {
        return *find<const T, true>(entity);
    }

    /// Unclaimed: several components of an entity, as a tuple of references.
    template <class A, class B, class... More>
    [[nodiscard]] std::tuple<A&, B&, More&...> get(Entity entity) {
        return {get<A>(entity), get<B>(entity), get<More>(entity)...};
    }

    /// Unclaimed: several components of an entity, as a tuple of const references.
    template <class A, class B, class... More>
    [[nodiscard]] std::tuple<const A&, const B&, const More&...> get(Entity entity) const {
        return {get<A>(entity), get<B>(entity), get<More>(entity)...};
    }

    /// Unclaimed: the entity's `T`, or null if the entity is dead or lacks it.
    template <class T>
    [[nodiscard]] T* try_get(Entity entity) {
        return find<T, false>(entity);
    }

    /// \copydoc try_get
    template <class T>
    [[nodiscard]] const T* try_get(Entity entity) const {
        return find<const T, false>(entity);
    }

    /// Unclaimed: a resource. Throws Error if it is not registered.
    template <class R>
    [[nodiscard]] R& resource() {
        return *detail::typed<R>(
            find_resource(detail::resource_type<std::remove_const_t<R>>, !std::is_const_v<R>));
    }

    /// \copydoc resource
    template <class R>
    [[nodiscard]] const R& resource() const {
        return *detail::typed<R>(
            find_resource(detail::resource_type<std::remove_const_t<R>>, false));
    }

private:
    friend class Builder;
    friend detail::ByName;
    friend detail::Core;

    explicit World(std::unique_ptr<detail::Core> core);

    [[nodiscard]] detail::Core& core() const {
        if (core_ == nullptr) {
            throw_moved_from();
        }
        return *core_;
    }
    [[noreturn]] static void throw_moved_from();

    [[nodiscard]] std::unique_ptr<detail::Core> release() noexcept;
    void adopt(std::unique_ptr<detail::Core> core) noexcept;

    template <class T, bool Required>
    [[nodiscard]] T* find(Entity entity) const {
        constexpr const detail::Request& request = detail::request_for<T, Required>;
        if (shortcut_.is_unclaimed()) [[likely]] {
            const auto* const entry = shortcut_.types.find(*request.type);
            if (entry != nullptr &&
                (!request.writes || shortcut_.directory->may_write(entry->id, entry->write_check)))
                [[likely]] {
                return detail::typed<T>(
                    shortcut_.directory->find(entity, entry->columns, request.size, [&] {
                        return Required || detail::is_provisional(entity) ? find(entity, request)
                                                                          : nullptr;
                    }));
            }
        }
        return detail::typed<T>(find(entity, request));
    }

    /// Returns false if it takes more than `change` to attach or detach the component.
    template <class Change>
    [[nodiscard]] bool try_toggle(Entity entity, const detail::ComponentType& type, Change change) {
        const auto* const entry = shortcut_.types.find(type);
        if (entry == nullptr || !entry->is_toggled) {
            return false;
        }
        const auto toggle = [&] {
            const detail::ToggledRow row = shortcut_.find_toggled(entity, *entry);
            return row.column != nullptr && change(row);
        };
        if (detail::Seat* const seat = detail::this_thread->idle_seat;
            seat != nullptr && !*shortcut_.has_postponed_calls) [[likely]] {
            const detail::Visit visit(*shortcut_.gate, *seat, detail::Visit::Purpose::change);
            if (visit) [[likely]] {
                return toggle();
            }
        }
        if (entry->write_check == detail::WriteCheck::always || !try_claim()) {
            return false;
        }
        const bool is_done = toggle();
        release_claim();
        return is_done;
    }

    [[nodiscard]] Key key_for(detail::ComponentTypes types) const;
    /// Spawns an entity whose values are raw memory, if that needs no allocation and no hook.
    [[nodiscard]] detail::NewRow begin_spawn(const detail::Shape& shape, std::byte** columns);
    /// Claims the structure with no guard, unless the thread is in a closure, a frame or `edit`.
    [[nodiscard]] bool try_claim();
    void release_claim() noexcept;
    Entity spawn_values(const detail::Shape& shape, std::span<const detail::Value> values);
    void hold(std::byte* closure, void (*call)(std::byte* closure));
    void reserve_rows(const detail::Shape& shape, std::size_t count);
    void attach_values(Entity entity, const detail::Shape& shape, const detail::Value* values);
    void attach_value(const IdSet& ids, const detail::ComponentType& type, detail::Value value);
    void detach_types(Entity entity, const detail::Shape& shape, detail::Receiver receiver);
    void detach_type(const IdSet& ids, const detail::ComponentType& type);
    [[nodiscard]] IdSet select_handles(std::span<const Entity> handles) const;
    [[nodiscard]] bool has_entity(Entity entity) const;
    [[nodiscard]] bool has_components(Entity entity, detail::ComponentTypes types) const;
    [[nodiscard]] WEFT_COLD std::byte* find(Entity entity, const detail::Request& request) const;
    [[nodiscard]] std::byte* find_resource(const detail::ComponentType& type, bool writes) const;

    std::unique_ptr<detail::Core> core_;
    detail::Shortcut shortcut_; ///< Closed once the world has been moved from.
};

} // namespace weft

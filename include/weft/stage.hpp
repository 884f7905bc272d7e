#pragma once

#include <weft/detail/parameter.hpp>
#include <weft/detail/shape.hpp>
#include <weft/entity.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <utility>

namespace weft {

class Batch;
class Prefab;

namespace detail {
struct BatchState;
struct ByName;
class Registry;
} // namespace detail

/// Stages changes for a world's next `insert_all`, from any thread and without ever waiting. It
/// comes from `World::stage`, and is then good while the world lasts. One that is the parameter of
/// a closure throws Error outside that, as in a task which the closure starts.
///
/// The commit gives the same entities and values as making the calls one by one, in order. A
/// target can be a provisional handle. A command on an entity that is dead by then is skipped. Any
/// other that cannot be carried out makes the commit throw Error, once it has finished. Each call
/// throws Error for a type that is not registered.
class Stage {
public:
    /// Another way to the same world or batch.
    Stage(const Stage&) = default;
    Stage& operator=(const Stage&) = delete; ///< A batch would lose what it owns.
    Stage(Batch&&) = delete;                 ///< It would outlive the batch.
    ~Stage() = default;

    /// An entity with these components, in any order. Returns a provisional handle.
    template <class... Components>
    Entity insert(Components&&... components) const {
        const detail::Shape& shape = detail::shape_of<std::remove_cvref_t<Components>...>;
        if constexpr ((... && detail::is_bitwise<Components>)) {
            const detail::StagedRow row = sink_for(shape).next_row();
            detail::fill_row(row.columns, row.row, std::forward<Components>(components)...);
            row.publish();
            return row.provisional;
        } else {
            return insert_values(
                shape, std::array{detail::value_of(std::forward<Components>(components))...});
        }
    }

    /// As `insert`, with a copy of each component of a Prefab, from `<weft/prefab.hpp>`. The other
    /// arguments take the place of its components, or are added to them. Its children come in the
    /// same commit. Throws Error if it is of another world.
    template <class... Components>
    Entity instantiate(const Prefab& prefab, Components&&... components) const {
        const std::array<detail::Value, sizeof...(Components)> values{
            detail::value_of(std::forward<Components>(components))...};
        return instantiate_values(
            prefab, detail::shape_of<std::remove_cvref_t<Components>...>, values,
            (... && (detail::is_bitwise<Components> &&
                     std::is_trivially_copyable_v<std::remove_cvref_t<Components>>)));
    }

    /// Adds the component, or replaces its value.
    template <class T>
    void attach(Entity entity, T&& component) const {
        attach_from(entity, std::forward<T>(component));
    }

    /// \copydoc attach
    template <class T>
    void attach(Entity entity, const T& component) const {
        attach_from(entity, component);
    }

    /// Does not compile, and says what to write in place of `attach<Vel>(e, 1, 2)`.
    template <class T, class... Parts>
        requires detail::are_parts_of<T, Parts...>
    void attach(Entity /*entity*/, Parts&&... /*parts*/) const {
        detail::refuse_parts<T>();
    }

    /// Takes the component off, if the entity has it.
    template <class T>
    void detach(Entity entity) const {
        detach_type(entity, detail::component_type<T>);
    }

    /// Removes the entity, if it is alive by then.
    void remove(Entity entity) const;

    /// As `Hierarchy::set_parent`, but skipped if either is dead.
    void set_parent(Entity child, Entity parent) const;

    /// Removes the entity and all that are its descendants by then.
    void remove_subtree(Entity root) const;

    /// As `Relation::link`, but skipped if an end is dead.
    template <class T>
    void link(Entity source, Entity target, T value = {}) const {
        if constexpr (std::is_trivially_copyable_v<T>) {
            link_bytes(source, target, detail::component_type<T>, detail::bytes_of(value));
        } else {
            link_value(source, target, detail::component_type<T>,
                       detail::value_of(std::move(value)));
        }
    }

    /// Removes the link of the relation `T`, if there is one by then.
    template <class T>
    void unlink(Entity source, Entity target) const {
        unlink_type(source, target, detail::component_type<T>);
    }

private:
    friend class World;
    friend class Batch;
    friend detail::ParameterTraits<Stage>;
    friend detail::BatchState;
    friend detail::ByName;

    explicit Stage(const detail::Core* core, detail::BatchState* batch = nullptr)
        : core_(core), batch_(batch) {}

    template <class Source>
    void attach_from(Entity entity, Source&& source) const {
        using T = std::remove_cvref_t<Source>;
        if constexpr (detail::is_bitwise<Source> && std::is_trivially_copyable_v<T>) {
            attach_bytes(entity, detail::component_type<T>, detail::bytes_of(source));
        } else {
            attach_value(entity, detail::component_type<T>,
                         detail::value_of(std::forward<Source>(source)));
        }
    }

    [[nodiscard]] const detail::Registry& registry() const;
    [[nodiscard]] const detail::RowSink& sink_for(const detail::Shape& shape) const;
    [[nodiscard]] Entity insert_values(const detail::Shape& shape,
                                       std::span<const detail::Value> values) const;
    [[nodiscard]] Entity instantiate_values(const Prefab& prefab, const detail::Shape& shape,
                                            std::span<const detail::Value> values,
                                            bool are_bitwise) const;
    void attach_bytes(Entity entity, const detail::ComponentType& type,
                      const std::byte* value) const;
    void attach_value(Entity entity, const detail::ComponentType& type, detail::Value value) const;
    void detach_type(Entity entity, const detail::ComponentType& type) const;
    void link_bytes(Entity source, Entity target, const detail::ComponentType& type,
                    const std::byte* value) const;
    void link_value(Entity source, Entity target, const detail::ComponentType& type,
                    detail::Value value) const;
    void unlink_type(Entity source, Entity target, const detail::ComponentType& type) const;

    const detail::Core* core_; ///< Null for a batch, which can outlive its world.
    detail::BatchState* batch_;
    bool is_parameter_ = false;
};

/// A numbered Stage of one thread's own, from `World::batch`. Its calls throw Error in a closure.
///
/// When it is destroyed, it is published whole; if an exception destroys it, it is dropped. Within
/// a commit, batches come after all else, by number, so that several loaders give one result.
/// While one is open, `restore` and `load` throw Error.
class Batch : public Stage {
public:
    /// Takes over what is staged. The calls of the other then throw Error.
    Batch(Batch&& other) noexcept;
    /// Publishes this batch, and takes over the other.
    Batch& operator=(Batch&& other) noexcept;
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    ~Batch();

private:
    friend class World;

    Batch(const detail::Core& core, std::uint64_t number);
};

template <>
struct detail::ParameterTraits<Stage> : ParameterOf<Form::anywhere, Core* const> {
    static constexpr Parameter description{Role::stage};

    static Stage at(Core* const* core, std::size_t /*row*/) {
        Stage stage(*core);
        stage.is_parameter_ = true;
        return stage;
    }
};

} // namespace weft

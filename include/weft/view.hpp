#pragma once

#include <weft/detail/directory.hpp>
#include <weft/detail/pass.hpp>
#include <weft/entity.hpp>
#include <weft/next.hpp>

namespace weft {

namespace detail {

/// An entity's component or null, by any handle: for when a View's own look has found nothing.
WEFT_COLD WEFT_PURE std::byte* find_again(const Core& core, Entity entity, ComponentId id) noexcept;

/// One entity's component, as somebody asks for it.
struct Request {
    const ComponentType* type;
    std::size_t size; ///< From one value to the next.
    bool writes;
    bool required; ///< If so, it is an Error for the entity to be dead or to lack it.
};

template <class T>
inline constexpr std::size_t stride_of = is_tag<T> ? 0 : sizeof(T);

template <class T, bool Required>
inline constexpr Request request_for{&component_type<std::remove_const_t<T>>, stride_of<T>,
                                     !std::is_const_v<T>, Required};

/// What a View or a Sender is made from.
struct ViewBinding {
    Core* core;
    const Directory* directory;
    const ComponentId* ids; ///< Of its components, in order; or of its resource.
    WriteCheck write_check; ///< The strictest of the components that it writes.
};

template <class T, class... Ts>
constexpr std::size_t place_of() {
    std::size_t place = 0;
    static_cast<void>((... || (std::is_same_v<const T, const Ts> || (++place, false))));
    return place;
}

// For a thread that holds the right claim.
std::byte* find_claimed(Core& core, Entity entity, const Request& request);
[[noreturn]] void throw_not_found(const Core& core, Entity entity, const ComponentType& type);
void run_claimed(Core& core, const QueryDescription* query, Closure closure);

/// What a View does when its own look finds nothing. It holds no address of the View, which could
/// then not stay in registers; and no call here both returns and writes memory.
template <bool Required>
struct SecondLook {
    WEFT_ALWAYS_INLINE std::byte* operator()() const {
        if constexpr (Required) {
            std::byte* const value = find_again(*view->core, entity, view->ids[place]);
            if (value == nullptr) {
                throw_not_found(*view->core, entity, *type);
            }
            return value;
        } else {
            return is_provisional(entity)
                       ? find_again(*view->core, view->directory->real(entity), view->ids[place])
                       : nullptr;
        }
    }

    const ViewBinding* view;
    Entity entity;
    std::size_t place; ///< Of the component, among the View's.
    const ComponentType* type;
};

} // namespace detail

/// A closure's way to the components `Ts` of any entity: `const T` to read, `T` to write. The pass
/// claims them on the whole world. It exists only as a parameter, and is good until the closure
/// returns.
template <class... Ts>
class View {
    using Granted = detail::TypeList<Ts...>;

    template <class T>
    using Reached = std::conditional_t<detail::TypeList<T>::template within<Granted>, T, const T>;

public:
    /// Throws Error if the entity is dead or lacks a `T`.
    template <class T>
    [[nodiscard]] Reached<T>& get(Entity entity) const {
        return *find<Reached<T>, true>(entity);
    }

    /// Several components of an entity, as a tuple of references.
    template <class A, class B, class... More>
    [[nodiscard]] std::tuple<Reached<A>&, Reached<B>&, Reached<More>&...> get(Entity entity) const {
        return {get<A>(entity), get<B>(entity), get<More>(entity)...};
    }

    /// Null if the entity is dead or lacks a `T`.
    template <class T>
    [[nodiscard]] Reached<T>* try_get(Entity entity) const {
        return find<Reached<T>, false>(entity);
    }

    /// Whether the entity is alive and has a `T`. It counts as no write.
    template <class T>
    [[nodiscard]] bool has(Entity entity) const {
        const detail::Location* const at = directory_.latest_location(directory_.real(entity));
        return at != nullptr && columns_[place_of<T>()].has(*at);
    }

    /// Whether the entity is alive and has all of these.
    template <class A, class B, class... More>
    [[nodiscard]] bool has(Entity entity) const {
        return ((has<A>(entity) && has<B>(entity)) && ... && has<More>(entity));
    }

    /// Whether the entity is committed and not removed.
    [[nodiscard]] bool alive(Entity entity) const {
        return detail::locate(directory_.entries, directory_.real(entity)) != nullptr;
    }

    /// Calls `fn`, on this thread and in storage order, for each entity that has the components it
    /// requires. It may take the Entity, and whatever this view grants. It returns nothing, or a
    /// Next.
    template <class Fn>
    void each(Fn&& fn) const {
        visit(nullptr, fn);
    }

    /// Calls `fn` for each entity that has all of `with` and none of `without`. The keys may hold
    /// any component. Throws Error if `with` lacks one that `fn` requires.
    template <class Fn>
    void each(const Key& with, const Key& without, Fn&& fn) const {
        const detail::QueryDescription keys = detail::describe_keys(*binding_->core, with, without);
        visit(&keys, fn);
    }

private:
    friend detail::ParameterTraits<View>;

    explicit View(const detail::ViewBinding* binding)
        : binding_(binding), directory_(*binding->directory), write_check_(binding->write_check) {
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            ids_[i] = binding->ids[i];
            columns_[i] = directory_.columns_of(ids_[i]);
        }
    }

    template <class T>
    [[nodiscard]] static constexpr std::size_t place_of() {
        static_assert(Granted::template has<T>,
                      "weft: a View reaches only the components that it names; add this one to it");
        return detail::place_of<T, Ts...>();
    }
    template <class T>
    [[nodiscard]] detail::ComponentId id_of() const {
        return ids_[place_of<T>()];
    }

    template <class T, bool Required>
    [[nodiscard]] T* find(Entity entity) const {
        constexpr const detail::Request& request = detail::request_for<T, Required>;
        if (request.writes && !directory_.may_write(id_of<T>(), write_check_)) [[unlikely]] {
            return detail::typed<T>(detail::find_claimed(*binding_->core, entity, request));
        }
        // A write has enough branches without one for toggled components, so those are checked.
        return detail::typed<T>(directory_.template find<!request.writes>(
            entity, columns_[place_of<T>()], request.size,
            detail::SecondLook<Required>{binding_, entity, place_of<T>(), request.type}));
    }

    template <class Given>
    void visit(const detail::QueryDescription* keys, Given& given) const {
        using Fn = std::decay_t<Given>;
        using detail::Threading;
        if constexpr (detail::check_closure<Fn, Threading::serial>()) {
            using S = detail::Signature<Fn>;
            static_assert(S::Own::template within<Granted> && !S::has(detail::Form::anywhere),
                          "weft: View::each can reach only what the View names; add the component "
                          "to the View, without const if the closure writes it");
            auto&& fn = detail::as_object(given);
            if constexpr (std::is_same_v<typename S::Result, Next>) {
                detail::StoppingLoop<Fn, Next::stop> loop{&fn};
                detail::run_claimed(*binding_->core, keys, {&loop.kernel, detail::bytes_of(loop)});
            } else {
                static_assert(std::is_void_v<typename S::Result>,
                              "weft: the closure of View::each must return void or weft::Next");
                detail::run_claimed(
                    *binding_->core, keys,
                    {&detail::kernel_of<Fn, Threading::serial>, detail::bytes_of(fn)});
            }
        }
    }

    const detail::ViewBinding* binding_;
    // Copies of what that leads to, which a loop can keep in registers.
    detail::Directory directory_;
    std::array<detail::ComponentId, sizeof...(Ts)> ids_;
    std::array<detail::ComponentColumns, sizeof...(Ts)> columns_;
    detail::WriteCheck write_check_;
};

template <class... Ts>
struct detail::ParameterTraits<View<Ts...>> : ParameterOf<Form::anywhere, const ViewBinding> {
    using Viewed = TypeList<Ts...>;
    static constexpr std::array<Parameter, sizeof...(Ts)> members{parameter_for<Ts>(Role::view)...};
    static constexpr Parameter description{
        .role = Role::view, .members = members.data(), .member_count = members.size()};

    static View<Ts...> at(const ViewBinding* binding, std::size_t /*row*/) {
        return View<Ts...>(binding);
    }
};

} // namespace weft

#pragma once

#include <weft/detail/channel_type.hpp>
#include <weft/detail/codec.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/detail/index_stamp.hpp>
#include <weft/detail/kernel.hpp>
#include <weft/detail/reference_field.hpp>
#include <weft/relation_options.hpp>
#include <weft/resource.hpp>

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace weft {
class Builder;
} // namespace weft

namespace weft::detail {

/// A closure to run on an entity that gains or loses a component.
struct Hook {
    const ComponentType* component;
    const Kernel* kernel;
    std::shared_ptr<void> closure;
};

template <class T, class Fn>
Hook make_hook(Fn fn) {
    if constexpr (check_closure<Fn, Threading::serial>()) {
        static_assert(
            !Signature<Fn>::is_mutable,
            "weft: all of a Builder's worlds share a hook, so it cannot be 'mutable'; keep "
            "its state in a resource");
        if constexpr (check_returns_nothing<Fn>()) {
            return {&component_type<T>, &kernel_of<Fn, Threading::serial>,
                    std::make_shared<Fn>(std::move(fn))};
        }
    }
    return {};
}

/// The first parameter of an `on_replace` hook, as the core calls it.
template <class T>
struct Replaced {
    const T* value;
};

template <class T>
struct ParameterTraits<Replaced<T>> : ParameterOf<Form::anywhere, const T> {
    static constexpr Parameter description = parameter_for<const T>(Role::replaced);

    static Replaced<T> at(const T* value, std::size_t /*row*/) { return {value}; }
};

template <class T, class Fn, class Parameters = typename Signature<Fn>::Parameters>
struct ReplaceHook {
    static constexpr bool fits = false;
};

template <class T, class Fn, class Handle, class... Ps>
struct ReplaceHook<T, Fn, TypeList<Handle, const T&, const T&, Ps...>> {
    static constexpr bool fits = std::is_same_v<std::remove_cvref_t<Handle>, Entity> &&
                                 !Signature<Fn>::is_mutable && !is_tag<T>;

    auto operator()(Replaced<T> old, Entity entity, const T& now, Ps... arguments) const {
        return fn(entity, *old.value, now, arguments...);
    }

    Fn fn;
};

template <class T, class Fn>
Hook make_replace_hook(Fn fn) {
    if constexpr (!Signature<Fn>::known) {
        check_parameters<Fn, Form::row>();
    } else {
        static_assert(ReplaceHook<T, Fn>::fits,
                      "weft: on_replace<T> takes '(weft::Entity, const T& old, const T& now)' "
                      "first, and cannot be 'mutable'; a tag has no value to replace");
        if constexpr (ReplaceHook<T, Fn>::fits) {
            return make_hook<T>(ReplaceHook<T, Fn>{std::move(fn)});
        }
    }
    return {};
}

class RunTimeType;

/// How each world that a Builder builds gets its value of a resource.
struct ResourceSource {
    using Value = std::shared_ptr<void>;

    const ComponentType* type;
    Codec codec;
    const ChannelType* channel;
    IndexStamp& (*stamp_of)(std::byte* index); ///< Null unless it is a Grid or a GroupBy.
    std::shared_ptr<Value> original;
    Value (*make)(Value& original); ///< Null if an earlier world took the only one.
    std::optional<std::string> name = std::nullopt;
    std::shared_ptr<const RunTimeType> run_time = nullptr; ///< The owner of `type`, if it has one.
    /// Registers the components and hooks that the resource needs. Mostly null.
    void (*add_parts)(Builder& builder, const std::optional<std::string>& name) = nullptr;
};

template <class R>
ResourceSource default_source() {
    static_assert(std::is_default_constructible_v<R>,
                  "weft: this resource has no default constructor; give its value, as in "
                  "resource(value) or resource(value, name, how)");
    return {&resource_type<R>,
            unstated_codec<R>,
            ChannelTypeOf<R>::value,
            stamp_finder<R>(),
            std::make_shared<ResourceSource::Value>(),
            [](ResourceSource::Value&) -> ResourceSource::Value { return std::make_shared<R>(); }};
}

template <class R>
ResourceSource copied_source(const R& value) {
    return {&resource_type<R>,
            unstated_codec<R>,
            ChannelTypeOf<R>::value,
            stamp_finder<R>(),
            std::make_shared<ResourceSource::Value>(std::make_shared<R>(value)),
            [](ResourceSource::Value& original) -> ResourceSource::Value {
                return std::make_shared<R>(*static_cast<const R*>(original.get()));
            }};
}

/// A type that claims to be copyable may not be (a vector of unique_ptr), so this does not try.
template <class R>
ResourceSource moved_source(std::type_identity_t<R>&& value) {
    if constexpr (std::is_trivially_copy_constructible_v<R>) {
        return copied_source(value);
    } else {
        return {&resource_type<R>,
                unstated_codec<R>,
                ChannelTypeOf<R>::value,
                stamp_finder<R>(),
                std::make_shared<ResourceSource::Value>(std::make_shared<R>(std::move(value))),
                [](ResourceSource::Value& original) { return std::exchange(original, nullptr); }};
    }
}

struct Registration {
    const ComponentType* type;
    std::optional<std::string> name;
    Codec codec;
    RelationOptions options = {};
    bool is_identity = false;
    std::shared_ptr<const RunTimeType> run_time = nullptr; ///< The owner of `type`, if it has one.
};

template <class T>
Registration registration_of(std::optional<std::string> name = std::nullopt,
                             const Codec& codec = unstated_codec<T>) {
    return {&component_type<T>, std::move(name), codec, {}, is_identity<T>};
}

struct ToggledType {
    Registration registration;
    bool is_allowed;
};

/// What a Builder has been told.
struct WorldDescription {
    template <class AnyBuilder>
    static WorldDescription& of(AnyBuilder& builder) {
        return builder.description_;
    }
    std::vector<Registration> components;
    std::vector<Registration> relations;
    std::vector<Registration> manual_cleanup;
    std::vector<ToggledType> toggled;
    std::vector<const ComponentType*> tracked;
    std::vector<const ComponentType*> tracked_links; ///< Relations, or Hierarchy.
    std::vector<ReferenceField> references;
    std::vector<ResourceSource> resources;
    std::vector<Hook> on_add;
    std::vector<Hook> on_remove;
    std::vector<Hook> on_replace;
    /// Queries leave out the entities that have this component, and those are read-only.
    const ComponentType* hidden = nullptr;
    std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
    std::uint64_t seed = 0;
    /// Under MPI, handles repeat between ranks, so the draws that go by a handle go by this too.
    std::uint64_t rank = 0;
    std::optional<int> threads;
    std::optional<std::uint64_t> shake_seed;
};

} // namespace weft::detail

#pragma once

#include <weft/detail/codec.hpp>
#include <weft/detail/reference_field.hpp>
#include <weft/resource.hpp>

#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace weft::detail {

/// How each world that a Builder builds gets its value of a resource.
struct ResourceSource {
    using Value = std::shared_ptr<void>;

    const ComponentType* type;
    Codec codec;
    const ChannelType* channel;
    std::shared_ptr<Value> original;
    Value (*make)(Value& original); ///< Null if an earlier world took the only one.
    std::optional<std::string> name = std::nullopt;
};

template <class R>
ResourceSource default_source() {
    return {&resource_type<R>, unstated_codec<R>, ChannelTypeOf<R>::value,
            std::make_shared<ResourceSource::Value>(),
            [](ResourceSource::Value&) -> ResourceSource::Value { return std::make_shared<R>(); }};
}

template <class R>
ResourceSource copied_source(const R& value) {
    return {&resource_type<R>, unstated_codec<R>, ChannelTypeOf<R>::value,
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
        return {&resource_type<R>, unstated_codec<R>, ChannelTypeOf<R>::value,
                std::make_shared<ResourceSource::Value>(std::make_shared<R>(std::move(value))),
                [](ResourceSource::Value& original) { return std::exchange(original, nullptr); }};
    }
}

} // namespace weft::detail

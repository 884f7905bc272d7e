#pragma once

#include <weft/detail/signature.hpp>
#include <weft/stored.hpp>

#include <functional>
#include <string>
#include <vector>

namespace weft {

namespace detail {

class Decoding;

struct Conversion {
    std::string name;
    // The rest is null for a type that is dropped.
    const ComponentType* old_type = nullptr;
    Codec old_codec{};
    const ComponentType* new_type = nullptr;
    std::function<void(std::byte* to, std::byte* from)> convert = nullptr;
};

template <class Parameters>
struct OnlyParameter;
template <class P>
struct OnlyParameter<TypeList<P>> {
    using Type = std::remove_cvref_t<P>;
};

} // namespace detail

/// What `load` and `merge` do with components, relations and resources that have changed since the
/// bytes were written. Bytes that have no such type are read as usual.
class Conversions {
public:
    /// Reads what was stored under `name` as the type that `fn` takes, and keeps what it returns.
    /// `how` is the storage mode that it had then. A plain type must have the stored size, so one
    /// name can have a conversion for each size that it has had. If a change keeps the size, or the
    /// type is serialized, register the new type under a new name.
    template <class Fn, detail::StatedMode How = detail::Plain>
    Conversions& convert(std::string name, Fn fn, How /*how*/ = {}) {
        using Old =
            typename detail::OnlyParameter<typename detail::Signature<Fn>::Parameters>::Type;
        using New = detail::ResultOf<Fn>;
        all_.push_back(
            {std::move(name), &detail::component_type<Old>, detail::codec_of<Old, How, false>(),
             &detail::component_type<New>, [fn](std::byte* to, std::byte* from) mutable {
                 ::new (static_cast<void*>(to)) New(fn(std::move(*detail::typed<Old>(from))));
             }});
        return *this;
    }

    /// Leaves out what was stored under `name`. Entities keep their other components.
    Conversions& drop(std::string name) {
        all_.push_back({std::move(name)});
        return *this;
    }

private:
    friend detail::Decoding;

    std::vector<detail::Conversion> all_;
};

} // namespace weft

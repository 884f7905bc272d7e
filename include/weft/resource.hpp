#pragma once

#include <weft/detail/parameter.hpp>

namespace weft {

/// A closure's way to a resource: a singleton that `Builder::resource` registered. `Res<const R>`
/// claims it for reading, and `Res<R>` for writing. Good until the closure returns.
template <class R>
class Res {
public:
    /// The resource.
    R& operator*() const { return *value_; }
    /// A member of the resource.
    R* operator->() const { return value_; }

private:
    friend detail::ParameterTraits<Res>;

    explicit Res(R* value) : value_(value) {}

    R* value_;
};

namespace detail {

/// A resource never moves, so it can be of any type.
template <class R>
inline constexpr ComponentType resource_type{&typeid(R), sizeof(R), alignof(R),
                                             nullptr,    nullptr,   nullptr};

template <class R>
struct ParameterTraits<Res<R>> : ParameterOf<Form::anywhere, R> {
    using Resources = TypeList<R>;
    static constexpr Parameter description{Role::resource, !std::is_const_v<R>,
                                           &resource_type<std::remove_const_t<R>>,
                                           type_fingerprint<std::remove_const_t<R>>};

    static Res<R> at(R* value, std::size_t /*row*/) { return Res<R>(value); }
};

} // namespace detail

} // namespace weft

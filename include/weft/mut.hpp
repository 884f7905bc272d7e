#pragma once

#include <weft/view.hpp>

namespace weft {

namespace detail {

/// For a thread that may write that entity's component.
void record_write(const ViewBinding& binding, Entity entity) noexcept;

} // namespace detail

/// A parameter in the place of `T&`, which counts as a change only if the closure asks to write.
/// The pass claims `T` for writing either way. Readers of changes then get just the entities that
/// were written. Good until the closure returns.
template <class T>
class Mut {
    static_assert(!std::is_const_v<T>, "weft: to read a component, take it as 'const T&'");

public:
    /// The value, for reading.
    const T& operator*() const { return *value_; }
    /// The value, for reading.
    const T* operator->() const { return value_; }

    /// Records a change, and gives the value for writing.
    T& write() const {
        detail::record_write(*binding_, *entity_);
        return *value_;
    }

    /// Writes the value, unless it equals the one that is there.
    void set(T value) const {
        if (!(*value_ == value)) {
            write() = std::move(value);
        }
    }

private:
    friend detail::ParameterTraits<Mut>;

    Mut(T* value, const Entity* entity, const detail::ViewBinding* binding)
        : value_(value), entity_(entity), binding_(binding) {}

    T* value_;
    const Entity* entity_;
    const detail::ViewBinding* binding_;
};

template <class T>
struct detail::ParameterTraits<Mut<T>> : ParameterOf<Form::row, std::byte* const> {
    using Own = TypeList<T>;
    static constexpr Parameter description = parameter_for<T>(Role::mut);

    static Mut<T> at(std::byte* const* columns, std::size_t row) {
        return Mut<T>(typed<T>(columns[row_values]) + (is_tag<T> ? 0 : row),
                      typed<const Entity>(columns[row_handles]) + row,
                      typed<const ViewBinding>(columns[row_binding]));
    }
};

} // namespace weft

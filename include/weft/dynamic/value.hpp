#pragma once

#include <weft/dynamic/type.hpp>

#include <span>

namespace weft {

namespace detail {
class OwnedValue;
} // namespace detail

namespace dynamic {

/// One value of a Type. It belongs to no world: `get` makes one, and `attach` takes one.
///
/// Its members can change only if its type `is_copyable`; otherwise their calls throw Error.
class Value {
public:
    /// As `T{}` is. A trivial type with no default constructor gets zeros. Throws Error for any
    /// other that has none, or that has an opaque part and is not transient.
    explicit Value(Type type);
    /// A value of its own.
    Value(const Value& other);
    /// Takes the other's type too.
    Value& operator=(const Value& other);
    /// The calls of the other then throw Error.
    Value(Value&& other) noexcept;
    /// The calls of the other then throw Error.
    Value& operator=(Value&& other) noexcept;
    ~Value();

    /// What it is a value of.
    [[nodiscard]] const Type& type() const { return type_; }

    /// A number or a handle, by a path as for `Type::member`. A number is converted to `T`. Throws
    /// Error if there is no such member, or if an integer `T` cannot hold its value exactly.
    template <detail::NumberOrHandle T>
    [[nodiscard]] T get(std::string_view path) const {
        T result{};
        read(path, detail::kind_of<T>, detail::bytes_of(result));
        return result;
    }

    /// Converts a number to the member's kind, with the errors of `get`.
    template <detail::NumberOrHandle T>
    Value& set(std::string_view path, T value) {
        write(path, detail::kind_of<T>, detail::bytes_of(value));
        return *this;
    }

    /// A member that has been looked up before. Throws Error if it is of another type.
    template <class T>
    [[nodiscard]] T& operator[](const Accessor<T>& member) {
        return *detail::typed<T>(data_of(member.type()) + member.offset());
    }
    /// \copydoc operator[]
    template <class T>
    [[nodiscard]] const T& operator[](const Accessor<T>& member) const {
        return *detail::typed<T>(data_of(member.type()) + member.offset());
    }

    /// All of it, laid out as `Type::members` says. Throws Error unless the type `is_trivial`.
    [[nodiscard]] std::span<std::byte> bytes();
    /// \copydoc bytes
    [[nodiscard]] std::span<const std::byte> bytes() const;

private:
    friend detail::ByName;

    Value(Type type, std::unique_ptr<detail::OwnedValue> value);

    [[nodiscard]] std::byte* data_of(const Type& expected) const;
    void read(std::string_view path, Kind kind, std::byte* to) const;
    void write(std::string_view path, Kind kind, const std::byte* from);

    Type type_;
    std::unique_ptr<detail::OwnedValue> value_;
};

} // namespace dynamic

} // namespace weft

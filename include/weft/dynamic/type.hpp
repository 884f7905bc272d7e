#pragma once

#include <weft/dynamic/member.hpp>
#include <weft/relation_options.hpp>
#include <weft/world.hpp>

#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>

namespace weft {

namespace detail {

struct ByName;
struct Component;

template <class T>
concept NumberOrHandle = std::is_arithmetic_v<T> || std::is_same_v<T, Entity>;

} // namespace detail

namespace dynamic {

/// What a type is registered as.
enum class Role : std::uint8_t { component, resource, relation };

template <detail::NumberOrHandle T>
class Accessor;

/// A registered type, whether it is a C++ type or was made at run time. It is cheap to copy, and
/// may outlive its world. It fits every world that has registered the same type.
///
/// Its calls never wait, and any thread may make them.
class Type {
public:
    /// By the name that it was registered under, or else its C++ name. Throws Error, with the
    /// nearest name, if the world has no such type.
    Type(const World& world, std::string_view name, Role role = Role::component);

    /// As the constructor, but it returns nothing in place of the Error.
    [[nodiscard]] static std::optional<Type> find(const World& world, std::string_view name,
                                                  Role role = Role::component);

    /// A world's types, by id.
    [[nodiscard]] static std::vector<Type> all(const World& world, Role role = Role::component);

    /// The name that files know it by.
    [[nodiscard]] const std::string& name() const;
    /// Its place in the order of registration, among the types of its role.
    [[nodiscard]] std::size_t id() const;
    /// Whether it is a component, a resource or a relation.
    [[nodiscard]] Role role() const { return role_; }
    /// The bytes of one value; 0 for a tag.
    [[nodiscard]] std::size_t size() const;
    /// Whether it comes and goes without moving its row.
    [[nodiscard]] bool is_toggled() const;
    /// Whether readers can follow its changes.
    [[nodiscard]] bool is_tracked() const;
    /// Whether snapshots and files keep its values: it is neither transient nor local.
    [[nodiscard]] bool is_stored() const;
    /// Whether its values are only bytes, as those of a type made at run time are.
    [[nodiscard]] bool is_trivial() const;
    /// Whether a Value can hold a copy: it is trivial, or Weft sees and can build all its members.
    [[nodiscard]] bool is_copyable() const;
    /// For a relation: the rules of its links.
    [[nodiscard]] RelationOptions options() const;

    /// In the order of their declaration. It does not look into containers.
    [[nodiscard]] std::vector<Member> members() const;

    /// The way to one member, such as "now", "at.x" or "cells[3]", for a Value or a Run. Throws
    /// Error if there is none, or if it is not a `T`. An enumeration counts as its integer.
    template <detail::NumberOrHandle T>
    [[nodiscard]] Accessor<T> member(std::string_view path) const {
        return {*this, offset_of(path, detail::kind_of<T>)};
    }

    /// Whether both are one type in one role.
    friend bool operator==(const Type& a, const Type& b);

private:
    friend detail::ByName;

    Type(std::shared_ptr<const detail::Component> type, Role role)
        : type_(std::move(type)), role_(role) {}

    [[nodiscard]] std::size_t offset_of(std::string_view path, Kind kind) const;

    std::shared_ptr<const detail::Component> type_;
    Role role_;
};

/// One member of a type, which has been looked up and checked once, by `Type::member`.
template <detail::NumberOrHandle T>
class Accessor {
public:
    /// The type that has the member.
    [[nodiscard]] const Type& type() const { return type_; }
    /// In bytes, from the start of a value.
    [[nodiscard]] std::size_t offset() const { return offset_; }

private:
    friend Type;

    Accessor(Type type, std::size_t offset) : type_(std::move(type)), offset_(offset) {}

    Type type_;
    std::size_t offset_;
};

/// The key that holds these components, for a query. Never waits.
[[nodiscard]] Key key_for(const World& world, const std::vector<Type>& types);

/// The components in a key, by id. With `World::key_of`, that lists an entity's. Never waits.
[[nodiscard]] std::vector<Type> types_in(const World& world, const Key& key);

} // namespace dynamic

} // namespace weft

#pragma once

// This room owns the calls that take a type by name. Each finds the type's description, and then
// makes the same compiled call as its typed twin.

#include "types/copying.hpp"

#include <weft/dynamic.hpp>

namespace weft::detail {

/// The way into the private parts of the public classes that these calls use.
struct ByName {
    static const Component& type_of(const dynamic::Type& type) { return *type.type_; }
    static dynamic::Type make_type(const Core& core, dynamic::Role role, const Component& type);
    /// Throws Error if the type has another role.
    static const ComponentType& description(const dynamic::Type& type, dynamic::Role role);

    /// Throws Error if it has been moved from.
    static OwnedValue& owned(const dynamic::Value& value);
    static dynamic::Value make_value(dynamic::Type type, std::unique_ptr<OwnedValue> value) {
        return {std::move(type), std::move(value)};
    }
    /// For the calls that copy it into place.
    static Value argument(const dynamic::Value& value) { return {owned(value).data(), nullptr}; }

    static void attach(World& world, const IdSet& ids, const ComponentType& type, Value value) {
        world.attach_value(ids, type, value);
    }
    static void detach(World& world, const IdSet& ids, const ComponentType& type) {
        world.detach_type(ids, type);
    }

    static Entity insert(const Stage& stage, const std::vector<dynamic::Value>& components);
    static void attach(const Stage& stage, Entity entity, const dynamic::Value& component);
    static void detach(const Stage& stage, Entity entity, const dynamic::Type& type);
    static void link(const Stage& stage, Entity source, Entity target, const dynamic::Value& value);
    static void unlink(const Stage& stage, Entity source, Entity target, const dynamic::Type& type);

    static void set(PrefabTree& prefab, dynamic::Value component);
    static void unset(PrefabTree& prefab, const dynamic::Type& type);
    static void link(PrefabTree& prefab, Entity target, dynamic::Value value);

    static dynamic::Run make_run(const dynamic::Uses& uses, std::byte* const* columns,
                                 std::size_t first, std::size_t count) {
        return {uses, columns, first, count};
    }
};

/// Throws Error unless the type's values are only bytes.
void require_trivial(const dynamic::Type& type);

/// A part of a value, and where it starts.
struct PlacedPart {
    const Layout* layout;
    std::size_t offset;
};

/// The member at a path such as "at.x" or "cells[3]". Throws Error if there is none.
PlacedPart find_member(const Component& type, std::string_view path);

/// For a message about a name that a record or a variant lacks: what may have been meant.
std::string nearest_part(const Layout& layout, std::string_view name);

} // namespace weft::detail

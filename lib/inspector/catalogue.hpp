#pragma once

// A world's types as the page knows them: each with a short label, and a flat list of fields.

#include "inspector/request.hpp"

#include <weft/dynamic.hpp>

#include <deque>

namespace weft::inspection {

/// A member that is shown and edited as one piece. Records and short arrays are taken apart.
struct Field {
    [[nodiscard]] bool is_comparable() const {
        return !is_array && kind >= Kind::boolean && kind <= Kind::entity;
    }

    std::string path;              ///< Such as ".at[0]". Empty if the type is no class.
    std::string pointer;           ///< Into the type's JSON, as in RFC 6901.
    std::vector<std::string> keys; ///< Of the records that lead to it, up to any array.
    Kind kind = Kind::opaque;
    bool is_array = false;
    std::vector<dynamic::Enumerator> enumerators;
};

struct KnownType {
    /// Why its values cannot be shown. Empty if they can.
    [[nodiscard]] std::string obstacle() const;

    dynamic::Type type;
    std::string label; ///< Its name without namespaces, unless another type has that too.
    std::vector<Field> fields;
};

/// What a text such as "health.now" names.
struct Path {
    [[nodiscard]] std::string label() const {
        return type->label + (field != nullptr ? field->path : "");
    }

    const KnownType* type = nullptr;
    const Field* field = nullptr; ///< Null for the whole value.
};

/// It never changes, so any thread may read it.
class Catalogue {
public:
    explicit Catalogue(const World& world);

    [[nodiscard]] const std::deque<KnownType>& all(dynamic::Role role) const {
        return types_[static_cast<std::size_t>(role)];
    }
    [[nodiscard]] const KnownType& operator[](const dynamic::Type& type) const {
        return all(type.role())[type.id()];
    }

    /// Takes a path off the front of a text. A type goes by its name or its label. Throws Error,
    /// with what there is to choose from, if the text starts with none.
    [[nodiscard]] Path take_path(std::string_view& text, dynamic::Role role) const;
    /// As `take_path`, for a text that holds nothing else.
    [[nodiscard]] Path path(std::string_view text, dynamic::Role role) const;

    [[nodiscard]] Json to_json() const;

private:
    std::array<std::deque<KnownType>, 3> types_;
};

} // namespace weft::inspection

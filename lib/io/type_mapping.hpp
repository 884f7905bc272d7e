#pragma once

#include "io/manifest.hpp"

#include <weft/io/conversions.hpp>

namespace weft::detail {

/// What becomes of one stored type: nothing, a type of this world, or through conversions several.
class TypeMapping {
public:
    /// For what a snapshot holds of the type itself. The mode is `plain` for a copy of its bytes.
    TypeMapping(const Component& type, StorageMode mode);

    /// Throws Error, with no prefix, if the stored type can go nowhere. The conversions must
    /// outlive it.
    TypeMapping(const StoredType& stored, const Registry& registry,
                std::span<const Conversion> conversions);

    /// Empty if it is dropped.
    [[nodiscard]] std::span<const Component* const> targets() const { return targets_; }

    /// Whether it has one target, whose values are the stored bytes as they are.
    [[nodiscard]] bool is_verbatim() const;

    /// The values of each target, from a section of the stored type. Throws Error, with no prefix,
    /// if the bytes do not fit.
    [[nodiscard]] std::vector<Values> decode(std::span<const std::byte> section, std::size_t count,
                                             ReadContext& context) const;

private:
    class Maker;

    /// Where the values of one C++ type go: into a target, on to further conversions, or nowhere.
    struct Outlet;
    struct Converter {
        const Conversion* conversion;
        std::vector<Outlet> outlets; ///< For each type that it returns.
    };
    struct Outlet {
        const Component* target = nullptr;
        std::vector<std::shared_ptr<const Converter>> converters = {};
    };
    /// One reading of the section.
    struct Route {
        std::shared_ptr<const Component> old_type; ///< Null unless a conversion takes it.
        Decoder decoder;
        Outlet outlet;
    };

    static void send(Values values, std::size_t count, const Outlet& outlet,
                     std::vector<Values>& results);

    StoredType stored_; ///< It keeps the layout that the decoders read.
    std::vector<Route> routes_;
    std::vector<const Component*> targets_; ///< In the order of the routes and their outlets.
};

/// The name that the renames of whole types leave a stored one with.
std::string renamed(const std::string& name, std::span<const Conversion> conversions);

} // namespace weft::detail

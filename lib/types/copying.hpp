#pragma once

// Values whose C++ type the caller does not know.

#include "support/allocation.hpp"
#include "types/registry.hpp"

namespace weft::detail {

/// Gives a value that has been built the members of another. No part of the layout may be opaque,
/// unless it is flat, and its containers must be able to build their elements.
void copy_members(const Layout& layout, std::byte* to, const std::byte* from);

/// The elements of a container, in its own order. Those of a map are its keys and values in turn.
std::vector<const std::byte*> elements_of(const Layout& layout, const std::byte* container);

/// Replaces a container's elements, but not a variant's, with so many default-built ones, and calls
/// `fill` with each in the order of `elements_of`.
void refill(const Layout& layout, std::byte* container, std::size_t count, Container::Visit fill);

/// Throws Error, which names the cause, unless Weft can copy values of this type.
void require_copyable(const Component& type);

/// Whether the type has a default, or else zeros will do for all its members.
inline bool can_build_default(const Component& type) {
    return type.has_default() ||
           (type.copying == Component::Copying::bytes && !find_opaque(*type.layout));
}

/// For a message about a type for which that is false.
inline std::string why_no_default(const Component& type) {
    return "Weft cannot build " + type.name + " by itself, since it has no default constructor " +
           "or an opaque part; list its members with weft::describe, or register it as " +
           "weft::transient";
}

/// One value of a registered type, which must outlive it.
class OwnedValue : NonCopyable {
public:
    /// A copy, or for null a default-built value. Throws Error unless `can_build_default`.
    OwnedValue(const Component& type, const std::byte* original);
    ~OwnedValue();

    [[nodiscard]] const Component& type() const { return *type_; }
    [[nodiscard]] std::byte* data() const { return data_; }

private:
    const Component* type_;
    alignas(std::max_align_t) std::array<std::byte, 32> small_{};
    Allocation large_;
    std::byte* data_ = small_.data();
};

} // namespace weft::detail

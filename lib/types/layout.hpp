#pragma once

// What a type is made of. A layout is a graph, since a container may hold the type that holds it.
// Those of this program come from the outlines that `Builder` compiles. Those of a file have the
// same form, without the parts that need the C++ type.

#include <weft/detail/padding.hpp>
#include <weft/detail/types/outline.hpp>

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

struct Layout {
    struct Part {
        std::string name;       ///< Of a member or an alternative.
        std::size_t offset = 0; ///< Of a member.
        const Layout* layout = nullptr;
    };
    struct Enumerator {
        std::string name;
        std::uint16_t value = 0;
    };

    [[nodiscard]] bool is_container() const { return kind >= Kind::text; }
    [[nodiscard]] bool is_number() const { return kind >= Kind::i8 && kind <= Kind::f64; }
    [[nodiscard]] bool is_hashed() const {
        return kind == Kind::hashed_set || kind == Kind::hashed_map;
    }
    [[nodiscard]] bool is_map() const { return kind == Kind::map || kind == Kind::hashed_map; }
    /// Of an array or a container; or the integer of an enumeration.
    [[nodiscard]] const Layout& element() const { return *parts[0].layout; }
    /// Null if no member or alternative has that name.
    [[nodiscard]] const Part* find(std::string_view name) const;

    Kind kind = Kind::opaque;
    /// Whether it is stored as its `size` bytes: it is trivially copyable, and holds no container.
    bool is_flat = false;
    std::size_t size = 0;
    std::size_t length = 0; ///< Of an array.
    std::vector<Part> parts;
    std::vector<Enumerator> enumerators;

    // The rest is known only for a type of this program.
    const Outline::Facts* facts = nullptr;
    /// Whether it is flat with no padding or handle, or is a string or vector of such values.
    bool is_verbatim = false;
    const Container* container = nullptr;
    void (*check)(std::byte* value) = nullptr;
    /// Whether it is an aggregate of trivial members that is not trivial itself. Such a struct
    /// mostly owns something by a number, as a file descriptor's wrapper does.
    bool has_own_destructor = false;
    bool has_handles = false; ///< At any depth, apart from foreign ones.
    /// Whether any bytes of its size are a value, so that a file's can be read straight into place.
    bool takes_any_bytes = false;
    ValueMask mask; ///< For a flat type: the bits of its members. Empty if that is all of them.
};

/// Owns the layout of a type, and those of its parts. The first is the type's own.
using LayoutGraph = std::deque<Layout>;
using SharedLayout = std::shared_ptr<const Layout>;

/// Throws Error if a `describe` gives a member a name that cannot be used.
SharedLayout make_layout(Outliner outliner);

/// For the layouts of this program that have their kinds, sizes, parts and facts: works out the
/// rest.
void complete(LayoutGraph& graph);

/// The layout of `size` bytes of which nothing else is known.
SharedLayout make_opaque_layout(std::size_t size);

/// A part of a type, and the members that lead to it, such as ".at.x".
struct FoundPart {
    explicit operator bool() const { return layout != nullptr; }

    const Layout* layout = nullptr;
    std::string path;
};

/// The first part that passes the test, at any depth. That may be the whole.
FoundPart find_part(const Layout& whole, FunctionRef<bool(const Layout&)> test);

/// The first part that is opaque.
FoundPart find_opaque(const Layout& whole);

/// The first container whose elements cannot be default-built.
FoundPart find_unfillable(const Layout& whole);

/// Whether both have the same members in the same order, and so are stored in the same bytes.
bool are_identical(const Layout& a, const Layout& b);

/// For messages: "f32", "list".
const char* name_of(Kind kind);

/// For messages about a type of this program.
std::string type_name(const Layout& layout);

} // namespace weft::detail

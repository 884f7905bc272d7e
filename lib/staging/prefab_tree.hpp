#pragma once

// What a prefab holds, and which of its entities each name in it means.

#include "staging/stand_in.hpp"

#include <weft/prefab.hpp>

#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

/// A value that never changes, so that copies of a prefab can share it.
struct SharedValue {
    /// Nobody else may use the object yet.
    SharedValue(const Component& of, std::shared_ptr<const void> made, Construct how, bool bitwise);

    [[nodiscard]] Value value() const {
        return {static_cast<std::byte*>(const_cast<void*>(object.get())), copy};
    }

    const Component* type;
    std::shared_ptr<const void> object;
    Construct copy;
    bool is_bitwise;
    std::vector<Entity> names; ///< The named stand-ins among its handles.
};

/// One entity of a prefab, with its descendants. Those never change, so variants share them.
struct PrefabNode {
    struct Link {
        SharedValue value;
        Entity target;
    };
    struct Child {
        Entity name; ///< Null if it has none.
        std::shared_ptr<const PrefabNode> node;
    };

    /// Null if it has none.
    [[nodiscard]] const SharedValue* find(const Component& type) const;
    void set(SharedValue value);
    void unset(const Component& type);

    /// What its own values, and those of its descendants, call it. Its parent may call it
    /// otherwise.
    std::vector<Entity> own_names;
    std::vector<SharedValue> values;
    std::vector<Link> links;
    std::vector<Child> children;
};

inline constexpr std::size_t no_target = ~std::size_t{0};

/// For numbers that each lead to another, or to `no_target`: one that is on a cycle.
std::optional<std::size_t> find_on_cycle(std::span<const std::size_t> targets);

/// A prefab's entities in a list, with each name in them looked up. The nodes must outlive it.
///
/// A name is looked up from the entity that uses it outward: first among that entity's own names,
/// then among its descendants, the nearest first, and then in the same way from its parent. So two
/// instances of one prefab within a third keep their ties apart.
class PrefabParts {
public:
    struct Part {
        const PrefabNode* node;
        std::size_t parent;
        std::size_t depth;
        std::size_t end; ///< One past its last descendant.
        Entity name;
    };
    enum class Failure : bool { unknown, ambiguous };
    /// Throws, or returns a handle to use for the name.
    using Fallback = FunctionRef<Entity(Entity name, Failure failure)>;

    /// `first_number` and `root_number` say which numbered stand-ins the entities get: the root has
    /// its own, and the others have those from the first on.
    PrefabParts(const PrefabNode& root, Fallback fallback, std::size_t root_number = 0,
                std::size_t first_number = 1);

    /// Each entity comes before its descendants, which follow it without a gap.
    [[nodiscard]] std::span<const Part> all() const { return parts_; }
    [[nodiscard]] std::size_t number_of(std::size_t part) const {
        return part == 0 ? root_number_ : first_number_ + part - 1;
    }

    /// What a handle in one of the parts stands for. Any but a named stand-in stays as it is.
    [[nodiscard]] Entity look_up(std::size_t part, Entity handle) const noexcept;

    /// An acyclic relation in which the links among these entities close a cycle, or null. They
    /// must have the numbers from 0 on.
    [[nodiscard]] const Component* find_cycle() const;

private:
    struct Tie {
        std::size_t part;
        Entity name;
        Entity meaning;
    };

    void list_parts(const PrefabNode& root);
    void look_up_names(Fallback fallback);

    std::vector<Part> parts_;
    std::vector<Tie> ties_; ///< By part, and then by name.
    std::size_t root_number_;
    std::size_t first_number_;
};

} // namespace weft::detail

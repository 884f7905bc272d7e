#pragma once

// Entities that are in no world yet, with their values in columns and their links in lists. They
// know each other by numbered stand-ins. All that can go wrong while they are built leaves the
// world alone, and one Transaction then adds them as it does the tables of a pack: all or none.

#include "staging/prefab.hpp"
#include "storage/column.hpp"

#include <map>
#include <optional>
#include <unordered_map>

namespace weft::detail {

class Draft {
public:
    /// The first `reserved` numbers are the caller's to give to roots.
    Draft(const Registry& registry, std::size_t reserved);
    /// Its values must be ones that Weft can copy by itself.
    Draft(const Draft& other) = default;
    Draft& operator=(const Draft&) = delete;

    /// The number that the next entity gets, unless it is a root.
    [[nodiscard]] std::size_t size() const { return places_.size(); }

    /// Adds a prefab's entities, which `parts` must have numbered to fit.
    void add(const PrefabParts& parts, const Overrides& overrides);

    /// The parent is a numbered stand-in, or an entity of the world.
    void set_parent(std::size_t child, Entity parent);

    struct Cycle {
        const Component* relation;
        std::size_t member;
    };
    /// One that the hierarchy, or an acyclic relation, would have.
    [[nodiscard]] std::optional<Cycle> find_cycle() const;

    /// For a structural call, once every number has its entity and there is no cycle. It lists the
    /// first `handles.size()` of them by number, and is spent afterwards. A link to an entity of
    /// the world that has died is left out.
    IdSet add_to(Core& core, std::span<Entity> handles);

private:
    /// Values of one type, in an array that grows.
    class ValueArray {
    public:
        explicit ValueArray(const Component& type) : type_(&type) {}
        ValueArray(const ValueArray& other);
        ValueArray(ValueArray&& other) noexcept;
        ValueArray& operator=(const ValueArray&) = delete;
        ~ValueArray() { type_->drop(memory_.data(), size_); }

        /// Returns where it is.
        std::byte* push_back(Value value);
        [[nodiscard]] Column column() const { return {type_, memory_.data()}; }
        [[nodiscard]] std::size_t size() const { return size_; }
        /// A transaction has ended their lives.
        void release() noexcept { size_ = 0; }

    private:
        void reserve(std::size_t count);

        const Component* type_;
        Allocation memory_;
        std::size_t size_ = 0;
    };

    /// The entities that have one combination of components.
    struct Group {
        ComponentMask mask;
        std::vector<ValueArray> values; ///< In order of id, without the tags.
        std::size_t size = 0;
    };
    /// Consecutive rows of a group that will be consecutive in their table. Groups that differ only
    /// in toggled components share a table, in which their rows keep the order of adding.
    struct Segment {
        std::size_t group;
        std::size_t first;
        std::size_t count;
    };
    struct Place {
        std::size_t segment;
        std::size_t offset;
    };
    struct Links {
        struct Ends {
            std::size_t source;
            Entity target;
        };

        ValueArray values;
        std::vector<Ends> ends;
    };
    using MaskIndex = std::unordered_map<ComponentMask, std::size_t, ComponentMask::Hash>;

    Group& add_row(std::size_t number, const ComponentMask& mask);
    Links& links_of(const Component& relation);

    const Registry* registry_;
    std::vector<Group> groups_;
    MaskIndex group_numbers_;
    std::vector<Segment> segments_;
    MaskIndex latest_segments_; ///< By the mask of a table.
    std::vector<Place> places_; ///< By number.
    std::map<ComponentId, Links> links_;
};

} // namespace weft::detail

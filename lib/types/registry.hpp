#pragma once

// This room owns what a type is: its number and options in one world, and the layout of its
// members. Nothing here changes once a world is built.

#include "support/utility.hpp"
#include "types/layout.hpp"

#include <weft/detail/component_mask.hpp>
#include <weft/detail/shape.hpp>
#include <weft/detail/shortcut.hpp>
#include <weft/detail/world_description.hpp>

#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// A component type as one world treats it. `destroy` is null under manual clean-up.
struct Component : ComponentType {
    ComponentId id;
    bool records_writes = false; ///< Whether writes are recorded: it is tracked, or holds handles.
    std::string name;            ///< For messages.
    std::string stable_name;     ///< Empty if it was given none.
    Codec codec;
    ValueMask value_mask{}; ///< Empty unless it is stored from its bytes, and has padding.
    bool is_toggled = false;
    bool is_tracked = false;                  ///< If so, writes are recorded for each entity.
    RelationOptions options{};                ///< If it is the value of a relation.
    SharedLayout layout{};                    ///< Null for a tag.
    std::vector<ReferenceField> references{}; ///< Where it holds handles. These may overlap.
    std::string stored_name{}; ///< For files and calls by name: its stable name, or its C++ name.
    const ComponentType* description = nullptr; ///< The one that was registered.
    std::shared_ptr<const RunTimeType> run_time_owner{};
    /// How Weft can copy a value without the help of the C++ type.
    enum class Copying : std::uint8_t { none, bytes, members } copying = Copying::bytes;

    /// Settles how it is stored, and where it holds handles.
    static Component make(const Registration& registration,
                          std::span<const ReferenceField> declared);

    /// What keeps Weft from storing it member by member: a part that is opaque, may own
    /// something, or cannot be built.
    [[nodiscard]] FoundPart find_obstacle() const;

    [[nodiscard]] bool has_default() const {
        return codec.construct != nullptr || run_time != nullptr || layout == nullptr;
    }

    /// In raw memory. A type with no default constructor must be trivial, and gets zeros.
    void build_default(std::byte* place) const {
        if (codec.construct != nullptr) {
            codec.construct(place);
        } else {
            std::memset(place, 0, size);
        }
    }

    /// In raw memory. A value that Weft cannot copy is default-built: no call by name can have
    /// changed it.
    void build_copy(std::byte* place, const std::byte* from) const;

    /// Builds a caller's value in raw memory.
    void build(std::byte* place, Value value) const {
        if (value.construct != nullptr) {
            value.construct(place, value.source);
        } else {
            build_copy(place, value.source);
        }
    }

    /// A resource's own description cannot move or destroy it.
    [[nodiscard]] const ComponentType& movable() const {
        return move == nullptr && codec.type != nullptr ? *codec.type : *this;
    }

    [[nodiscard]] bool is_tag() const { return size == 0; }

    [[nodiscard]] bool is_local() const { return codec.mode == StorageMode::local; }

    /// Whether a restore puts its values back.
    [[nodiscard]] bool is_stored() const {
        return !is_local() && codec.mode != StorageMode::transient;
    }

    /// Whether a file holds its values.
    [[nodiscard]] bool has_stored_values() const {
        return is_stored() && codec.mode != StorageMode::tag && codec.mode != StorageMode::unstated;
    }

    /// Whether values are only bytes. Any thread may then move or drop them, in any order.
    [[nodiscard]] bool is_trivial() const { return move == nullptr; }

    /// Moves `count` values to raw memory, and ends the lives of the originals.
    void relocate(std::byte* to, std::byte* from, std::size_t count = 1) const noexcept {
        if (is_trivial()) {
            std::memcpy(to, from, count * size);
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            move(to + i * size, from + i * size);
            drop(from + i * size);
        }
    }

    /// Relocates one value, which is mostly small.
    void relocate_one(std::byte* to, std::byte* from) const noexcept {
        if (!is_trivial()) {
            relocate(to, from);
        } else if (!is_tag()) {
            copy_small(to, from, size);
        }
    }

    /// Moves from a value, which lives on, to raw memory. Not for a tag.
    void move_one(std::byte* to, std::byte* from) const noexcept {
        if (is_trivial()) {
            copy_small(to, from, size);
        } else {
            move(to, from);
        }
    }

    /// Puts a caller's value, which lives on, in the place of another.
    void replace(std::byte* old, std::byte* from) const noexcept {
        if (!is_tag()) {
            drop(old);
            move_one(old, from);
        }
    }

    /// Ends the lives of `count` values.
    void drop(std::byte* values, std::size_t count = 1) const noexcept {
        for (std::size_t i = 0; destroy != nullptr && i < count; ++i) {
            destroy(values + i * size);
        }
    }
};

/// A world's types of one kind, which are numbered apart from the others. It never changes once
/// built, so any thread may read it.
class Registry : NonCopyable {
public:
    enum class Kind : std::uint8_t { components, resources, relations };

    using Entry = TypeIndex::Entry;

    /// Throws Error for what `Builder::build` refuses.
    Registry(const WorldDescription& description, Kind kind);

    [[nodiscard]] Kind kind() const { return kind_; }
    /// For messages: "component", and the Builder's call that registers one.
    [[nodiscard]] const char* noun() const;
    [[nodiscard]] const char* builder_call() const;
    // Only a registry of components has these two.
    [[nodiscard]] const Registry& relations() const { return *relations_; }
    /// The type of the links from children to parents. Its id follows those of the relations.
    [[nodiscard]] const Component& hierarchy() const { return *hierarchy_; }

    [[nodiscard]] std::size_t size() const { return components_.size(); }
    [[nodiscard]] std::span<const Component> all() const { return components_; }
    const Component& operator[](ComponentId id) const { return components_[index(id)]; }

    /// Throws Error if the type is not registered.
    [[nodiscard]] ComponentId id_of(const ComponentType& type) const {
        const Entry* const entry = index_.find(type);
        return entry != nullptr ? entry->id : id_by_name(type);
    }

    /// Null if the type is not registered.
    [[nodiscard]] const Component* find(const ComponentType& type) const {
        const Entry* const bucket = find_by_name(type);
        return bucket != nullptr ? &(*this)[bucket->id] : nullptr;
    }

    /// By its stored name. Null if no type has that, and the first if several do.
    [[nodiscard]] const Component* find(std::string_view name) const {
        const auto found = by_stored_name_.find(name);
        return found != by_stored_name_.end() ? &(*this)[found->second] : nullptr;
    }
    /// For a message about a name that no type has: says so, and what may have been meant.
    [[nodiscard]] std::string why_unknown(std::string_view name) const;

    // Readers of changes follow components and relations alike, by one series of ids.

    /// The id by which a relation, or the hierarchy, is followed.
    [[nodiscard]] static ComponentId followed_id(const Component& relation) {
        return static_cast<ComponentId>(max_types + index(relation.id));
    }
    [[nodiscard]] static bool follows_links(ComponentId id) { return index(id) >= max_types; }
    [[nodiscard]] const Component& followed(ComponentId id) const;
    /// The ids of all that is tracked.
    [[nodiscard]] std::vector<ComponentId> followed_ids() const;
    /// A relation's, or for Hierarchy that of the hierarchy. Throws Error for any other type.
    [[nodiscard]] const Component& links_of(const ComponentType& type) const;

    [[nodiscard]] const TypeIndex& type_index() const { return index_; }

    [[nodiscard]] WriteCheck write_check(ComponentId id) const {
        const Component& component = (*this)[id];
        if (component.is_tracked || hidden_) {
            return WriteCheck::always;
        }
        return component.records_writes ? WriteCheck::while_watched : WriteCheck::never;
    }

    [[nodiscard]] ComponentMask mask_of(ComponentTypes types) const;
    [[nodiscard]] const ComponentMask& tracked() const { return tracked_; }
    [[nodiscard]] const ComponentMask& records_writes() const { return records_writes_; }

    [[nodiscard]] const ComponentMask& toggled() const { return toggled_; }
    [[nodiscard]] bool has_toggled() const { return has_toggled_; }
    /// These are toggled too.
    [[nodiscard]] const ComponentMask& local() const { return local_; }

    /// The component that queries leave out by default, if that is registered.
    [[nodiscard]] std::optional<ComponentId> hidden() const { return hidden_; }
    /// GlobalId, if that is registered.
    [[nodiscard]] std::optional<ComponentId> identity() const { return identity_; }
    [[nodiscard]] bool has_hidden(const ComponentMask& mask) const {
        return hidden_ && mask.has(*hidden_);
    }

    [[nodiscard]] std::size_t bytes() const;

    /// For messages: "Health, Regen".
    [[nodiscard]] std::string names(const ComponentMask& mask) const;

private:
    void apply_options(const WorldDescription& description);
    void add(const Registration& registration, const WorldDescription& description);
    Component& find_or_add(const Registration& registration, const WorldDescription& description);
    [[nodiscard]] std::string why_unknown(const ComponentType& type) const;
    [[nodiscard]] const Entry* find_by_name(const ComponentType& type) const;
    [[nodiscard]] ComponentId id_by_name(const ComponentType& type) const;

    std::vector<Component> components_;
    std::vector<Entry> by_address_; ///< At most an eighth full.
    TypeIndex index_;               ///< Of those.
    std::unordered_multimap<std::string_view, Entry> by_name_;
    std::unordered_map<std::string_view, ComponentId> by_stored_name_;
    ComponentMask tracked_;
    ComponentMask records_writes_;
    bool has_toggled_ = false;
    ComponentMask toggled_;
    ComponentMask local_;
    std::optional<ComponentId> hidden_;
    std::optional<ComponentId> identity_;
    Kind kind_;
    std::vector<std::pair<const ComponentType*, Kind>> of_other_kinds_; ///< For messages.
    std::unique_ptr<const Registry> relations_;
    std::optional<Component> hierarchy_;
};

} // namespace weft::detail

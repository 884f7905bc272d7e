#pragma once

// Changes to one entity or one link, within a structural call. Each has the result that a
// Transaction would give for a set of one, and goes through the same stages, but allocates no plan.

#include "storage/storage.hpp"

#include <weft/world.hpp>

namespace weft::detail {

Entity create_one(Core& core, const Shape& shape, std::span<const Value> values);

/// Creates an entity if that needs no allocation, in a world with no `on_add` hook. Its values are
/// raw memory, in the columns that this lists in the order of the shape.
NewRow try_create_raw(Core& core, const Shape& shape, std::byte** columns) noexcept;

/// A few new entities, for which the index and their trivial tables have room, and which nobody
/// observes. They exist once this is destroyed, so all must have been appended by then.
class NewEntities : NonCopyable {
public:
    NewEntities(Core& core, std::size_t count) noexcept;
    ~NewEntities() { storage_->entities.end_allocation(count_); }

    /// Gives those with these numbers the next rows of a table, and the values from `first` on.
    void append(TableId id, Range numbers, std::span<const Column> values,
                Row first) const noexcept;

private:
    Storage* storage_;
    std::size_t count_;
    HandleRange handles_;
};

/// Returns false if the entity was dead. It takes no other entity along.
bool destroy_one(Core& core, Entity entity);

/// Moves the values in. Throws Error if the entity is dead or read-only.
void attach_one(Core& core, Entity entity, const Shape& shape, std::span<const Value> values);

/// A receiver is for a shape of one component.
void detach_one(Core& core, Entity entity, const Shape& shape, Receiver receiver);

/// Whether a link that exists already keeps its place in the lists of its ends.
enum class LinkOrder : bool { kept, newest };

/// The link must keep the relation's rules. It moves from the value.
void link_one(Core& core, const Component& relation, LinkPair link, std::byte* value,
              LinkOrder order);
void unlink_one(Core& core, const Component& relation, LinkPair link) noexcept;

} // namespace weft::detail

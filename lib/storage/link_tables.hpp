#pragma once

#include "storage/border.hpp"
#include "storage/link_table.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace weft::detail {

/// All the links among a world's entities: a table for each relation, and last the hierarchy, which
/// is an exclusive and acyclic relation from each child to its parent. Tables never move.
class LinkTables : NonCopyable {
public:
    LinkTables(const Tables& tables, const Directory& entities) : border_(tables, entities) {
        const Registry& components = tables.registry();
        all_.reserve(components.relations().size() + 1);
        for (const Component& type : components.relations().all()) {
            all_.emplace_back(type).set_entities(entities, border_.exists() ? &border_ : nullptr);
            has_cascades_ |= type.options.remove_with_target;
        }
        all_.emplace_back(components.hierarchy()).set_entities(entities, nullptr);
    }

    /// Has the tables of the tracked relations record their changes there.
    void set_log(const WriteLog& log) {
        for (LinkTable& table : all_) {
            if (table.type().is_tracked) {
                table.set_log(log);
                is_any_tracked_ = true;
            }
        }
    }
    [[nodiscard]] bool is_any_tracked() const { return is_any_tracked_; }

    [[nodiscard]] std::span<LinkTable> all() { return all_; }
    [[nodiscard]] std::span<const LinkTable> all() const { return all_; }
    /// The relations that the user has registered.
    [[nodiscard]] std::span<const LinkTable> relations() const {
        return all().first(all_.size() - 1);
    }
    [[nodiscard]] const LinkTable& hierarchy() const { return all_.back(); }
    [[nodiscard]] const Border& border() const { return border_; }
    /// By the id of the table's type.
    LinkTable& operator[](ComponentId id) { return all_[index(id)]; }
    const LinkTable& operator[](ComponentId id) const { return all_[index(id)]; }

    /// Whether no entity has any link.
    [[nodiscard]] bool empty() const {
        return std::ranges::all_of(all_, [](const LinkTable& table) { return table.size() == 0; });
    }
    /// Whether `remove_with_target` can take any entity along, as the links are now.
    [[nodiscard]] bool can_cascade() const {
        return std::ranges::any_of(relations(), [](const LinkTable& table) {
            return table.options().remove_with_target && table.size() > 0;
        });
    }
    /// Whether `remove_with_target` takes any entity along with this one.
    [[nodiscard]] bool cascades_from(Entity target) const {
        return has_cascades_ && std::ranges::any_of(relations(), [&](const LinkTable& table) {
                   return table.options().remove_with_target &&
                          table.directory().to.ends_of(slot_of(target)).count > 0;
               });
    }
    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const LinkTable& table : all_) {
            total += table.bytes();
        }
        return total;
    }

    /// For an entity that is being removed. Its children become roots.
    void unlink_all(Entity entity) noexcept {
        for (LinkTable& table : all_) {
            if (table.size() > 0 || is_any_tracked_) [[unlikely]] {
                table.unlink_all(slot_of(entity));
            }
        }
    }

private:
    Border border_;
    std::vector<LinkTable> all_;
    bool is_any_tracked_ = false;
    bool has_cascades_ = false; ///< Whether any relation has `remove_with_target`.
};

} // namespace weft::detail

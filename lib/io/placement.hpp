#pragma once

#include "io/type_mapping.hpp"

namespace weft::detail {

/// Where the rows of one stored table go. Mostly that is the end of one table, which other stored
/// tables share if a component has been dropped, or is toggled here and was not there. If one was
/// toggled there and is not here, the rows are scattered over several tables.
///
/// Null `members` stand for all rows.
class Placement {
public:
    /// Adds the tables, and counts their rows in `sizes`. `toggled` has the members of each toggled
    /// column. Throws Error, with no prefix, if an entity would get two of one type.
    Placement(Tables::Additions& tables, std::vector<std::size_t>& sizes, const StoredTable& stored,
              std::span<const Members> toggled, std::span<const TypeMapping> mappings);

    [[nodiscard]] bool is_scattered() const { return !scattered_.empty(); }

    // Once the tables have room for their rows.

    /// Unless the rows are scattered.
    [[nodiscard]] std::byte* handles() const {
        return bytes_of(first_.table->entities()[index(first_.row)]);
    }
    void copy_handles(std::span<const Entity> handles) const;

    /// Where the values go, if that is one array; or else null.
    [[nodiscard]] std::byte* find_array(const Component& component, const Members* members) const;

    void reserve_pages(const Component& component, const Members* members) const;
    /// `values` is null for a tag.
    void move_in(const Component& component, const Members* members, Values* values) const noexcept;

private:
    struct Place {
        Table* table;
        Row row;
    };

    template <class Visit>
    void for_each_place(const Members* members, Visit visit) const;

    std::size_t rows_;
    Place first_{};
    std::vector<Place> scattered_; ///< By stored row.
};

} // namespace weft::detail

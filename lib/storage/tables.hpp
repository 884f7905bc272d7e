#pragma once

#include "storage/table.hpp"

#include <memory>
#include <unordered_map>
#include <vector>

namespace weft::detail {

/// A world's tables, in storage order, which is the order they were made in.
class Tables {
public:
    class Transaction;

    Tables(const Registry& registry, std::pmr::memory_resource& memory, Directory& directory);

    [[nodiscard]] std::size_t size() const { return all_.size(); }
    [[nodiscard]] std::size_t type_count() const { return by_component_.size(); }
    [[nodiscard]] std::span<Table* const> all() const { return all_; }
    Table& operator[](TableId id) const { return *all_[index(id)]; }

    /// In storage order: every table that has all of `with`, and as few others as is cheap to know.
    [[nodiscard]] std::span<Table* const> candidates(const ComponentMask& with) const;

    /// In storage order.
    [[nodiscard]] std::span<Table* const> having(ComponentId id) const {
        return by_component_[index(id)];
    }

    /// Drops the empty tables. The others keep their order, but not their ids.
    void drop_empty() noexcept;

    /// Destroys every value, in storage order, and keeps only these tables, in this order.
    void empty_and_keep(std::span<Table* const> kept) noexcept;

    /// Both must be of one registry and memory.
    void swap(Tables& other) noexcept;

    [[nodiscard]] std::pmr::memory_resource& memory() const { return *memory_; }

    /// Destroys every value, in storage order.
    void clear() noexcept;

    [[nodiscard]] std::size_t bytes() const;

private:
    Table& find_or_add(const ComponentMask& mask);
    void drop_last() noexcept;

    const Registry* registry_;
    std::pmr::memory_resource* memory_;
    Directory* directory_;
    std::vector<Table*> all_;
    std::vector<std::byte* const*> data_; ///< Each table's `all_data`.
    std::vector<std::vector<Table*>> by_component_;
    std::unordered_map<ComponentMask, std::unique_ptr<Table>, ComponentMask::Hash> by_mask_;
};

/// The only way to add tables. Unless it is told to keep them, it takes them out again: a table
/// left by a failed call would show in storage order.
class Tables::Transaction {
public:
    explicit Transaction(Tables& tables) : tables_(&tables), kept_(tables.size()) {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;

    ~Transaction() {
        while (tables_->size() > kept_) {
            tables_->drop_last();
        }
    }

    Table& table_for(const ComponentMask& mask) { return tables_->find_or_add(mask); }
    void keep() noexcept { kept_ = tables_->size(); }

private:
    Tables* tables_;
    std::size_t kept_;
};

} // namespace weft::detail

#pragma once

// Puts other contents in the place of all of a world's rows, handles and links, for a restore or a
// load. It has the stages of a Transaction: the caller describes the contents, `prepare` is the
// last call that can fail, `apply` makes the change, and `finish` rethrows what a hook has thrown.
//
// Every set that has members expires. Of the hooks, it runs only those of the local components that
// are lost; lib/io replays the others.

#include "change/local_values.hpp"
#include "change/reservations.hpp"
#include "storage/storage_copy.hpp"

namespace weft::detail {

class StorageReplacement : NonCopyable {
public:
    explicit StorageReplacement(Core& core);

    /// The rows of a snapshot, which must outlive this. After `apply`, the caller fills the columns
    /// that the copy lacks. The entities that `survive` keep their local components.
    void take_rows(const StorageCopy& copy, const Survivors& survive);
    /// The tables and the index of a Storage that is in no world. `apply` empties that.
    void take_rows(Storage& contents);

    /// After `take_rows` of a copy: the table that takes the place of each of the copy's.
    [[nodiscard]] std::span<const Table* const> tables() const { return tables_; }

    /// With a table for each of `LinkTables::all`.
    void take_links(std::vector<LinkTable> tables) { links_ = std::move(tables); }

    void prepare();
    /// `after_hooks` is called when the hooks have run, and nothing has changed yet.
    void apply(FunctionRef<void()> after_hooks) noexcept;
    void finish() { hooks_.run_on_add(); }

private:
    void keep_local_values(const Survivors& survive);
    void apply_copy() noexcept;
    void apply_toggled_copies(bool has_ticks) const noexcept;
    void apply_contents() const noexcept;

    Core* core_;
    Storage* storage_;
    Reservations room_;
    HookQueue hooks_;
    const StorageCopy* copy_ = nullptr; ///< One of these two is null.
    Storage* contents_ = nullptr;
    std::vector<Table*> tables_;
    CopyList copies_;
    std::vector<LinkTable> links_;
    std::optional<LocalValues> local_values_;
};

} // namespace weft::detail

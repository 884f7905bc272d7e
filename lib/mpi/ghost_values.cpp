#include "mpi/ghost_values.hpp"

#include "io/decoding.hpp"

#include <weft/ghost.hpp>

#include <unordered_map>

namespace weft::detail {
namespace {

/// Whether these are the ghosts of the entities whose handles start at `originals`.
bool are_ghosts_of(std::span<const Ghost> ghosts, const std::byte* originals, int owner) {
    bool are_same = true;
    for (const Ghost& ghost : ghosts) {
        Entity original;
        std::memcpy(&original, originals, sizeof original);
        originals += sizeof original;
        are_same &= ghost.original == original && ghost.owner == owner;
    }
    return are_same;
}

class OverwritePlan {
public:
    explicit OverwritePlan(const Core& core) : core_(&core), ghost_(*core.registry->hidden()) {
        for (const Table* table : core.storage().tables.having(ghost_)) {
            rests_.emplace(table->mask(), Rest{table, 0});
            rows_left_ += table->size();
        }
    }

    /// Returns false if the short way will not do.
    bool add(int owner, const Bytes& pack) {
        const Manifest manifest = read_manifest(Source(pack), Contents::pack, Checksums::checked);
        std::vector<const Component*> types;
        for (const StoredType& type : manifest.components) {
            const TypeMapping mapping(type, *core_->registry, {});
            if (!mapping.is_verbatim()) {
                return false;
            }
            types.push_back(mapping.targets()[0]);
        }
        return std::ranges::all_of(manifest.tables, [&](const StoredTable& stored) {
            return add_table(owner, pack.data(), types, stored);
        });
    }

    std::optional<CopyList> finish() && {
        return rows_left_ == 0 ? std::optional(std::move(copies_)) : std::nullopt;
    }

private:
    /// The rows of a table that no pack has covered yet.
    struct Rest {
        const Table* table;
        std::size_t first;
    };

    bool add_table(int owner, const std::byte* pack, std::span<const Component* const> types,
                   const StoredTable& stored) {
        ComponentMask mask = ComponentMask::of(ghost_);
        for (const StoredColumn& column : stored.columns) {
            mask.add(types[column.type]->id);
        }
        const auto rest = rests_.find(mask); // There is none if one of them is toggled here.
        if (rest == rests_.end() || !stored.toggled.empty() || core_->references.any_in(mask)) {
            return false;
        }
        const auto [table, first] = rest->second;
        if (stored.rows() > table->size() - first ||
            std::ranges::any_of(table->toggled().all(), &ToggledColumn::has_pages) ||
            !are_ghosts_of({typed<Ghost>(table->data(ghost_)) + first, stored.rows()},
                           pack + stored.handles.offset, owner)) {
            return false;
        }
        for (const auto& [type, values] : stored.columns) {
            copies_.add(table->column(*types[type]).at(static_cast<Row>(first)),
                        pack + values.offset, values.length);
        }
        rest->second.first += stored.rows();
        rows_left_ -= stored.rows();
        return true;
    }

    const Core* core_;
    ComponentId ghost_;
    std::unordered_map<ComponentMask, Rest, ComponentMask::Hash> rests_;
    std::size_t rows_left_ = 0;
    CopyList copies_;
};

} // namespace

std::optional<CopyList> plan_overwriting(const Core& core, std::span<const Bytes> packs) {
    OverwritePlan plan(core);
    for (int owner = 0; const Bytes& pack : packs) {
        if (!pack.empty() && !plan.add(owner, pack)) {
            return std::nullopt;
        }
        ++owner;
    }
    return std::move(plan).finish();
}

void overwrite_ghosts(const Core& core, const CopyList& copies) noexcept {
    copies.run(core.workers);
    for (const Table* table : core.storage().tables.having(*core.registry->hidden())) {
        core.storage().write_all(*table);
    }
}

} // namespace weft::detail

#include "links/border_rules.hpp"

namespace weft::detail {

namespace {

/// Whether `holds(Slot other)` for a link at either side of the slot.
template <class Condition>
bool any_link_at(const LinkTable& table, Slot slot, Condition holds) {
    bool found = false;
    for (const LinkLists& lists : {table.directory().from, table.directory().to}) {
        lists.for_each(lists.ends_of(slot),
                       [&](Slot other, std::size_t) { found |= holds(other); });
    }
    return found;
}

bool has_link_at(const LinkTable& table, Slot slot) {
    return table.directory().from.ends_of(slot).count + table.directory().to.ends_of(slot).count >
           0;
}

[[noreturn]] void refuse_bare_ghost() {
    throw Error("weft: a link leads to another rank, and its far end has no components here yet; "
                "call refresh_ghosts before reading it");
}

} // namespace

bool is_ghost(const Storage& storage, Entity entity) {
    const Border& border = storage.links.border();
    return border.exists() && storage.entities.find(entity) != nullptr &&
           border.is_ghost(slot_of(entity));
}

const char* why_not_across_border(const Storage& storage, const Component& relation, Entity source,
                                  Entity target, const LinkForecast* forecast) {
    if (!storage.links.border().exists()) {
        return nullptr;
    }
    if (is_ghost(storage, source)) {
        if (!relation.options.symmetric) {
            return "the source is a ghost, and only its own rank can link it";
        }
        if (is_ghost(storage, target)) {
            return "both are ghosts";
        }
    }
    // A chain that ends on this rank is known whole. Any other could come back to the source.
    const bool has_chains = forecast != nullptr && storage.links.border().has_ghosts();
    for (Entity above = target; has_chains && above; above = forecast->latest_target(above)) {
        if (is_ghost(storage, above)) {
            return "the target leads to a ghost, so this rank cannot rule out a cycle";
        }
    }
    return nullptr;
}

const char* why_not_unlinkable(const Storage& storage, const Component& relation, Entity source) {
    return relation.options.remove_with_target && is_ghost(storage, source)
               ? "the source is a ghost, and only its own rank can free it from a cascade"
               : nullptr;
}

bool is_linked_ghost(const Storage& storage, Entity entity) {
    return is_ghost(storage, entity) &&
           std::ranges::any_of(storage.links.relations(), [&](const LinkTable& table) {
               return has_link_at(table, slot_of(entity));
           });
}

void require_no_linked_ghost(const Storage& storage, const RowSet& removed) {
    const auto stays = [&](Slot slot) {
        return !removed.contains(storage.directory.entries[index(slot)].location);
    };
    const auto check = [&](Entity ghost) {
        for (const LinkTable& table : storage.links.relations()) {
            if (any_link_at(table, slot_of(ghost), stays)) {
                throw Error("weft: cannot remove " + name_of(ghost) + ", a ghost with a link of " +
                            table.type().name + "; unlink it, or send its owner a message");
            }
        }
    };
    if (storage.links.border().exists() && !storage.links.empty()) {
        removed.for_each_table([&](TableId id, std::span<const RowBlock> blocks) {
            if (storage.tables[id].is_read_only()) {
                storage.for_each_entity(blocks, check);
            }
        });
    }
}

void require_refreshed(const Storage& storage, const LinkTable& table, const RowSet* among) {
    const Border& border = storage.links.border();
    if (!border.may_have_bare_ghosts()) {
        return;
    }
    border.for_each_ghost([&](Slot ghost) {
        if (border.is_bare(ghost) && has_link_at(table, ghost) &&
            (among == nullptr ||
             among->contains(storage.directory.entries[index(ghost)].location))) {
            refuse_bare_ghost();
        }
    });
}

std::size_t count_own_links(const Storage& storage, const LinkTable& table) {
    const Border& border = storage.links.border();
    const LinkLists& from = table.directory().from;
    std::size_t count = table.size();
    if (!table.options().symmetric) {
        border.for_each_ghost([&](Slot ghost) { count -= from.ends_of(ghost).count; });
        return count;
    }
    // The lists are short, and the ids far apart. In a batch, their cache misses overlap.
    std::array<LinkPair, 256> batch{};
    std::size_t waiting = 0;
    const auto flush = [&] {
        for (const auto [ghost, own] : std::span(batch).first(std::exchange(waiting, 0))) {
            count -= border.key_of(ghost) < border.key_of(own) ? 1U : 0U;
        }
    };
    border.for_each_ghost([&](Slot ghost) {
        from.for_each(from.ends_of(ghost), [&](Slot own, std::size_t) {
            prefetch(&storage.directory.entries[index(own)]);
            batch[waiting++] = {ghost, own};
            if (waiting == batch.size()) {
                flush();
            }
        });
    });
    flush();
    return count;
}

bool can_list(const LinkDirectory& links, const LinkLists& lists, Slot slot) noexcept {
    const Border& border = *links.border;
    bool is_known = !border.awaits_links && !border.is_ghost(slot);
    if (border.may_have_bare_ghosts()) {
        lists.for_each(lists.ends_of(slot),
                       [&](Slot other, std::size_t) { is_known &= !border.is_bare(other); });
    }
    return is_known;
}

void refuse_list(const LinkDirectory& links, Entity entity) {
    if (links.border->is_ghost(slot_of(entity))) {
        throw Error("weft: cannot list the links of " + name_of(entity) +
                    ", which is a ghost; only its own rank has them all");
    }
    if (links.border->awaits_links) {
        throw Error("weft: a hook cannot read links while migrate is still bringing some; read "
                    "them after refresh_ghosts");
    }
    refuse_bare_ghost();
}

void require_known_pair(const LinkDirectory& links, Entity source, Entity target) {
    const Border& border = *links.border;
    if (border.awaits_links ||
        (border.is_ghost(slot_of(source)) && border.is_ghost(slot_of(target)))) {
        refuse_list(links, source);
    }
}

} // namespace weft::detail

#include "io/encoding.hpp"

#include "io/outside.hpp"
#include "io/state_parts.hpp"
#include "types/handles.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

std::vector<Row> list_rows(std::span<const RowBlock> blocks) {
    std::size_t count = 0;
    for (const RowBlock& block : blocks) {
        count += block.count;
    }
    std::vector<Row> rows(count);
    for (Row* to = rows.data(); const RowBlock& block : blocks) {
        block.for_each([&](Row row) { *to++ = row; });
    }
    return rows;
}

/// Copies the values of these rows, which ascend, to one array.
void gather_rows(const Workers& workers, std::byte* to, const std::byte* column, std::size_t size,
                 std::span<const Row> rows) noexcept {
    constexpr std::size_t ahead = 48;
    workers.for_each_row_nothrow(rows.size(), size + cache_line, [=](std::size_t i) {
        prefetch(column + index(rows[std::min(i + ahead, rows.size() - 1)]) * size);
        copy_small(to + i * size, column + index(rows[i]) * size, size);
    });
}

} // namespace

void sort_by_name(std::vector<const Component*>& types, const char* call) {
    const auto name_of = [](const Component* type) { return type->stored_name; };
    std::ranges::sort(types, {}, name_of);
    if (const auto twin = std::ranges::adjacent_find(types, {}, name_of); twin != types.end()) {
        throw Error(std::string("weft: ") + call + " found two types called " + name_of(*twin) +
                    "; register each under a name of its own");
    }
}

StoredType stored_type(const Component& type) {
    const StorageMode mode = type.codec.mode;
    StoredType stored{type.stored_name, mode, mode == StorageMode::plain ? type.size : 0};
    if (mode == StorageMode::plain && !type.layout->is_flat) {
        stored.layout = make_opaque_layout(type.size);
    } else if (type.has_stored_values() &&
               (mode != StorageMode::serialized || !find_opaque(*type.layout))) {
        stored.layout = type.layout;
    }
    return stored;
}

std::string way_of(const StoredType& type) {
    switch (type.mode) {
    case StorageMode::tag: return "a tag";
    case StorageMode::plain: return "plain with a size of " + std::to_string(type.size) + " bytes";
    case StorageMode::serialized: return "serialized";
    case StorageMode::memberwise: return "stored member by member";
    case StorageMode::transient: return "transient";
    case StorageMode::local: return "local";
    case StorageMode::unstated: break;
    }
    return "registered without a storage mode";
}

ComponentMask components_in(const Table& table, const std::span<const RowBlock>* blocks) {
    ComponentMask used = table.mask();
    for (const ToggledColumn* column : table.toggled().all()) {
        const auto has_member = [&](RowBlock block) {
            const Page* const page = column->page(block.first.row);
            if (page != nullptr) {
                block.combine(page->members(), std::bit_and{});
            }
            return page != nullptr && block.count > 0;
        };
        if (!column->component().is_local() &&
            (blocks != nullptr ? std::ranges::any_of(*blocks, has_member) : column->has_pages())) {
            used.add(column->component().id);
        }
    }
    return used;
}

Encoding::Encoding(const Core& core, const char* call, For purpose)
    : call_(call), purpose_(purpose),
      context_{purpose == For::file ? HashedOrder::exact : HashedOrder::sorted,
               core.queue->next_serial() > Serial{} ? &core.provisional_map : nullptr} {}

Encoding Encoding::of_world(Core& core, const char* call, For purpose) {
    Encoding encoding(core, call, purpose);
    StateParts::encode(core, encoding);
    encoding.add_checksums(core.workers);
    return encoding;
}

Encoding Encoding::of_rows(const Core& core, const RowSet& rows, const char* call,
                           std::optional<ComponentMask> columns) {
    const Tables& tables = core.storage().tables;
    ComponentMask used;
    rows.for_each_table(
        [&](TableId id, auto blocks) { used = used | components_in(tables[id], &blocks); });
    Encoding encoding(core, call, For::file);
    encoding.manifest_.contents = Contents::pack;
    encoding.list_components(core, columns.value_or(used));
    rows.for_each_table(
        [&](TableId id, auto blocks) { encoding.add_table(core, tables[id], &blocks); });
    if (columns) { // The ranks have compared their layouts, and ghosts travel often.
        for (StoredType& type : encoding.manifest_.components) {
            type.layout = type.mode == StorageMode::memberwise ? type.layout : nullptr;
        }
    } else {
        encoding.add_links(core, &rows);
        encode_relations(core, &rows, encoding);
        encode_outside(core, rows, encoding);
    }
    encoding.add_checksums(core.workers);
    return encoding;
}

Encoding Encoding::of_component(const Core& core, const Component& component, const char* call) {
    Encoding encoding(core, call, For::hash);
    const ComponentMask only = ComponentMask::of(component.id);
    encoding.list_components(core, only);
    core.storage().tables.for_each_table_with(component.id, [&](const Table& table) {
        if (component.is_toggled) {
            RowSetBuilder holders(*core.pool);
            table.for_each_run(component.id, [&](Row first, std::size_t count) {
                holders.add_range({table.id(), first}, count);
            });
            const RowSet rows = std::move(holders).finish();
            const std::span<const RowBlock> blocks = rows.blocks();
            encoding.add_table(core, table, &blocks);
        } else if (table.size() > 0) {
            encoding.add_table(core, table, nullptr);
        }
    });
    encoding.add_checksums(core.workers);
    return encoding;
}

void Encoding::list_components(const Core& core, const ComponentMask& used) {
    used.for_each([&](ComponentId id) { components_.push_back(&(*core.registry)[id]); });
    sort_by_name(components_, call_);
    for (const Component* type : components_) {
        require_storable(*core.registry, *type, call_);
        manifest_.components.push_back(stored_type(*type));
    }
}

bool Encoding::has_stale_handles(const Core& core, const Table& table,
                                 const Component& type) const {
    if (context_.provisional == nullptr || !core.references.may_be_unsettled(type)) {
        return false;
    }
    // A function that was given to `refs` may write, so it can be run only on a copy.
    const auto latest = [&](Entity old) { return context_.written(old); };
    return type.references.size() > (type.layout->has_handles ? 1 : 0) ||
           would_rename(*type.layout, table.data(type.id), table.size(),
                        HandleMap(latest, provisional_bit));
}

void Encoding::add_table(const Core& core, const Table& table,
                         const std::span<const RowBlock>* blocks) {
    const std::vector<Row> rows = blocks != nullptr ? list_rows(*blocks) : std::vector<Row>();
    const std::size_t count = blocks != nullptr ? rows.size() : table.size();
    const auto row_at = [&](std::size_t i) { return blocks != nullptr ? index(rows[i]) : i; };
    const auto plain = [&](const std::byte* data, std::size_t size, const ValueMask& mask) {
        if (blocks == nullptr && mask.empty()) {
            return borrow(std::span(data, count * size));
        }
        const Buffer<std::byte>& copy = gathered_.emplace_back(count * size);
        std::byte* const to = gathered_.back().data();
        if (mask.empty()) {
            gather_rows(core.workers, to, data, size, rows);
        } else {
            core.workers.for_each_row_nothrow(count, size + cache_line, [&](std::size_t i) {
                copy_masked(to + i * size, data + row_at(i) * size, mask);
            });
        }
        return borrow(copy);
    };
    const auto values_of = [&](const Component& type) {
        if (type.codec.mode == StorageMode::plain && !has_stale_handles(core, table, type)) {
            return plain(table.data(type.id), type.size, type.value_mask);
        }
        if (blocks == nullptr || !type.has_stored_values()) {
            return encode(type, {table.data(type.id), count});
        }
        std::vector<std::byte*> values(count);
        std::ranges::transform(rows, values.begin(),
                               [column = table.column(type)](Row row) { return column.at(row); });
        return encode(type, values);
    };

    StoredTable& stored = manifest_.tables.emplace_back();
    stored.handles =
        plain(reinterpret_cast<const std::byte*>(table.entities()), sizeof(Entity), {});
    for (std::uint32_t place = 0; place < components_.size(); ++place) {
        const Component& type = *components_[place];
        if (table.mask().has(type.id)) {
            stored.columns.push_back({place, values_of(type)});
        } else if (table.toggled().find(type.id) != nullptr) {
            add_toggled(place, table, blocks != nullptr ? &rows : nullptr);
        }
    }
}

void Encoding::add_toggled(std::uint32_t type, const Table& table, const std::vector<Row>* rows) {
    const Component& component = *components_[type];
    const ToggledColumn& column = *table.toggled().find(component.id);
    Bytes bitmap(divide_up(rows != nullptr ? rows->size() : table.size(), 8));
    std::vector<std::byte*> values;
    const auto add = [&](std::size_t number, std::byte* value) {
        bitmap[number / 8] |= std::byte{1} << number % 8;
        values.push_back(value);
    };
    if (rows == nullptr) {
        column.for_each_page([&](const Page& page) {
            page.members().for_each([&](Row row) { add(index(row), page.at(row)); });
        });
    }
    for (std::size_t i = 0; rows != nullptr && i < rows->size(); ++i) {
        if (const Row row = (*rows)[i]; column.has(row)) {
            add(i, column.page(row)->at(row));
        }
    }
    if (!values.empty()) {
        const Section members = keep(std::move(bitmap));
        manifest_.tables.back().toggled.push_back({type, members, encode(component, values)});
    }
}

/// Parent by parent in storage order, and each one's children in their order.
void Encoding::add_links(const Core& core, const RowSet* rows) {
    const Storage& storage = core.storage();
    const LinkTable& hierarchy = storage.links.hierarchy();
    if (hierarchy.size() == 0) {
        return;
    }
    std::vector<StoredLink> links;
    for (const StoredTable& table : manifest_.tables) {
        for (const Entity parent : table.handles.items<Entity>()) {
            hierarchy.for_each_source(parent, [&](Entity child) {
                if (rows == nullptr || rows->contains(*storage.entities.find(child))) {
                    links.push_back({child, parent});
                }
            });
        }
    }
    manifest_.links = keep(links);
}

void Encoding::add_checksums(const Workers& workers) {
    std::vector<std::span<const std::byte>> pieces;
    std::size_t total = 0;
    Manifest::for_each_section(manifest_, [&](const Section& section) {
        for (std::size_t at = 0; at < section.length; at += checksum_piece) {
            pieces.push_back(section.bytes().subspan(
                at, std::min<std::uint64_t>(checksum_piece, section.length - at)));
        }
        total += section.length;
    });
    std::vector<std::uint64_t> hashes(pieces.size());
    workers.parallel_for_nothrow(pieces.size(), total,
                                 [&](std::size_t i) { hashes[i] = hash_bytes(pieces[i]); });

    std::span<const std::uint64_t> rest = hashes;
    Manifest::for_each_section(manifest_, [&](Section& section) {
        const std::size_t count = divide_up(section.length, checksum_piece);
        section.checksum = hash_bytes(std::as_bytes(rest.first(count)));
        rest = rest.subspan(count);
    });
}

void Encoding::write(FunctionRef<void(std::span<const std::byte>)> write) const {
    write(manifest_.encode());
    Manifest::for_each_section(manifest_, [&](const Section& section) { write(section.bytes()); });
}

Bytes Encoding::bytes() const {
    Bytes all;
    write_over(all);
    return all;
}

void Encoding::write_over(Bytes& all) const {
    std::size_t size = 0;
    write([&](std::span<const std::byte> piece) { size += piece.size(); });
    all.clear();
    all.reserve(size);
    write([&](std::span<const std::byte> piece) {
        all.insert(all.end(), piece.begin(), piece.end());
    });
}

void Encoding::detach() {
    std::deque<Bytes> copies;
    Manifest::for_each_section(manifest_, [&](Section& section) {
        section.data = copies.emplace_back(section.bytes().begin(), section.bytes().end()).data();
    });
    owned_ = std::move(copies);
    gathered_.clear();
    context_ = {};
    components_.clear();
}

} // namespace weft::detail

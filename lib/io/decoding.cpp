#include "io/decoding.hpp"

#include "io/encoding.hpp"
#include "io/placement.hpp"

#include <algorithm>

namespace weft::detail {

Values TypeMapping::decode(const StoredType& stored, std::span<const std::byte> section,
                           std::size_t count) const try {
    if (conversion == nullptr) {
        Codec codec = target->codec;
        if (codec.mode != StorageMode::transient) {
            codec.mode = stored.mode; // A snapshot copies the bytes of any type that it can.
        }
        return decode_values(is_resource ? movable_type(*target) : *target, codec, count, section);
    }
    const Values old = decode_values(*conversion->old_type, conversion->old_codec, count, section);
    Values values(is_resource ? *conversion->new_type : *target, count);
    values.build([&](std::byte* place, std::size_t i) { conversion->convert(place, old.at(i)); });
    return values;
} catch (const std::bad_alloc&) {
    throw;
} catch (const std::exception& error) {
    throw Error("'" + stored.name + "' is corrupt or has changed: " + error.what());
}

TypeMapping mapping_for(const StoredType& stored, const Registry& registry,
                        const std::vector<Conversion>& conversions) {
    const bool is_resource = registry.kind() == Registry::Kind::resources;
    const char* const noun = registry.noun();
    const std::string title = std::string("the ") + noun + " '" + stored.name + "'";
    const auto named = std::ranges::find(registry.all(), stored.name, stored_name);
    const bool fits = named != registry.all().end() && stored_type(*named) == stored;

    for (const Conversion& conversion : conversions) {
        if (conversion.name != stored.name) {
            continue;
        }
        if (conversion.new_type == nullptr) {
            return {};
        }
        const StorageMode mode = conversion.old_codec.mode;
        if (mode != stored.mode ||
            (mode == StorageMode::plain && conversion.old_type->size != stored.size)) {
            continue;
        }
        const auto target = std::ranges::find_if(registry.all(), [&](const Component& type) {
            return same_type(type, *conversion.new_type);
        });
        if (target == registry.all().end()) {
            throw Error("the conversion of " + title + " returns " +
                        type_name(*conversion.new_type) + ", which is no " + noun +
                        " of this world");
        }
        if (fits && named == target) {
            throw Error(title +
                        " is stored just as it is now, so its conversion would be applied " +
                        "to new files too; register the new type under another name");
        }
        return target->is_local() ? TypeMapping{} : TypeMapping{&*target, &conversion, is_resource};
    }

    if (named == registry.all().end()) {
        throw Error("it has " + title +
                    ", which is unknown to this world; register it under that " +
                    "name, or convert or drop it with Conversions");
    }
    if (named->is_local()) {
        return {};
    }
    if (!fits && named->codec.mode != StorageMode::transient) {
        throw Error(title + " was " + way_of(stored) + ", and here it is " +
                    way_of(stored_type(*named)) + "; convert it with Conversions");
    }
    return {&*named, nullptr, is_resource};
}

Manifest read_manifest(const Source& source, Contents expected, Checksums checksums) {
    Bytes front(std::min<std::uint64_t>(header_bytes, source.size()));
    source.read(0, front);
    front.resize(header_bytes + Manifest::check_header(front, source.size(), expected));
    source.read(header_bytes, std::span(front).subspan(header_bytes));
    return Manifest::decode(front, source.size(), checksums);
}

/// Says where each section goes, reads them all at once, and then builds the values that are not
/// just bytes.
class Decoding::SectionReader {
public:
    SectionReader(Core& core, Decoding& decoding, const Source& source, Checksums checksums)
        : core_(&core), decoding_(&decoding), manifest_(&decoding.manifest), source_(&source),
          checksums_(checksums) {}

    void plan(const std::vector<Conversion>& conversions) {
        const Core& core = *core_;
        Decoding& decoding = *decoding_;
        std::vector<TypeMapping> mappings;
        for (const StoredType& type : manifest_->components) {
            mappings.push_back(mapping_for(type, *core.registry, conversions));
        }
        plan_tables(mappings);
        for (const auto& [type, section] : manifest_->resources) {
            if (manifest_->version < 3 && type.name == UnfinishedFrame::old_resource_name) {
                plan_list(section, unfinished_frame_, type.name);
            } else {
                plan_resource(mapping_for(type, *core.resources.types(), conversions), type,
                              section);
            }
        }
        for (const StoredRelation& stored : manifest_->relations) {
            plan_relation(mapping_for(stored.type, core.registry->relations(), conversions), stored,
                          decoding.relations);
        }
        for (const StoredRelation& stored : manifest_->outside_links) {
            plan_relation(mapping_for(stored.type, core.registry->relations(), conversions), stored,
                          decoding.outside_links);
        }
        if (manifest_->version >= 3) {
            plan_list(manifest_->unfinished_frame, unfinished_frame_, "what is staged");
            plan_list(manifest_->outside, outside_, "the entities outside it");
            plan_list(manifest_->outside_parents, decoding.outside_parents, "the hierarchy");
        }
        plan_list(manifest_->links, decoding.links, "the hierarchy");
        plan_list(manifest_->free, decoding.free, "the free slots");
        plan_list(manifest_->retired, decoding.retired, "the retired slots");
    }

    /// What has been planned since the last call.
    void read() {
        const Source& source = *source_;
        struct Piece {
            std::uint64_t offset;
            std::span<std::byte> to;
        };
        std::vector<Piece> pieces;
        for (const auto& [section, to, title] : reads_) {
            for (std::size_t at = 0; at < section->length; at += checksum_piece) {
                pieces.push_back(
                    {section->offset + at,
                     {to + at, std::min<std::uint64_t>(checksum_piece, section->length - at)}});
            }
        }
        std::vector<std::uint64_t> hashes(pieces.size());
        const auto read_piece = [&](std::size_t i) {
            source.read(pieces[i].offset, pieces[i].to);
            hashes[i] = hash_bytes(pieces[i].to);
        };
        if (source.size() > 2 * checksum_piece || core_->workers.shakes()) {
            core_->workers.parallel_for(pieces.size(), read_piece);
        } else {
            for (std::size_t i = 0; i < pieces.size(); ++i) {
                read_piece(i);
            }
        }

        std::span<const std::uint64_t> rest = hashes;
        for (const auto& [section, to, title] : reads_) {
            const std::size_t count = divide_up(section->length, checksum_piece);
            if (checksums_ == Checksums::checked &&
                section->checksum != hash_bytes(std::as_bytes(rest.first(count)))) {
                throw Error("it is corrupt: the checksum of " + std::string(title) + " is wrong");
            }
            rest = rest.subspan(count);
        }
        reads_.clear();
    }

    void build(const std::vector<Conversion>& conversions) {
        if (!unfinished_frame_.empty()) {
            UnfinishedFrame& frame = decoding_->unfinished_frame;
            frame = UnfinishedFrame::decode(unfinished_frame_);
            for (std::size_t i = 0; i < frame.types.size(); ++i) {
                decoding_->staged_mappings.push_back(
                    mapping_for(frame.types[i], frame.registry_of(i, *core_), conversions));
            }
        }
        std::vector<std::pair<const DeferredColumn*, Values>> columns;
        for (const DeferredColumn& deferred : deferred_) {
            Values values = deferred.mapping.decode(*deferred.type, deferred.bytes, deferred.count);
            if (deferred.placement != nullptr) {
                columns.emplace_back(&deferred, std::move(values));
            } else if (deferred.relation != nullptr) {
                deferred.relation->values.emplace(std::move(values));
            } else {
                decoding_->resources.emplace_back(deferred.mapping.target->id, std::move(values));
            }
        }
        // Only now do the tables own their values.
        for (auto& [deferred, values] : columns) {
            deferred->placement->move_in(*deferred->mapping.target, deferred->members, &values);
        }
        for (const auto& [placement, handles] : scattered_handles_) {
            placement->copy_handles(handles);
        }
        for (Table* table : decoding_->storage.tables.all()) {
            decoding_->storage.set_built_rows(table->id(), sizes_[index(table->id())]);
        }
    }

private:
    struct Read {
        const Section* section;
        std::byte* to;
        std::string_view title;
    };
    /// Values that cannot be read straight into place.
    struct DeferredColumn {
        TypeMapping mapping;
        const StoredType* type;
        Buffer<std::byte> bytes;
        std::size_t count;
        const Placement* placement = nullptr; ///< Null for a resource or a relation.
        const Members* members = nullptr;     ///< Null for all rows.
        DecodedRelation* relation = nullptr;
    };

    /// By table and toggled column. They come first, since they decide where rows go.
    void read_members() {
        std::deque<Buffer<std::byte>> bitmaps;
        for (const StoredTable& stored : manifest_->tables) {
            for (const StoredToggledColumn& column : stored.toggled) {
                plan_list(column.members, bitmaps.emplace_back(),
                          manifest_->components[column.type].name);
            }
        }
        read();
        for (auto bitmap = bitmaps.begin(); const StoredTable& stored : manifest_->tables) {
            std::vector<Members>& of_table = members_.emplace_back();
            for (const StoredToggledColumn& column : stored.toggled) {
                const Members& members = of_table.emplace_back(list_members(*bitmap++));
                require_sound(members.empty() || members.back() < stored.rows(),
                              "a bitmap names a row that its table lacks");
                check_values(manifest_->components[column.type], column.values, members.size());
            }
        }
    }

    void plan_tables(std::span<const TypeMapping> mappings) {
        read_members();
        Tables::Additions tables(decoding_->storage.tables);
        for (std::size_t i = 0; i < manifest_->tables.size(); ++i) {
            placements_.emplace_back(tables, sizes_, manifest_->tables[i], members_[i], mappings);
        }
        tables.keep();
        for (Table* table : decoding_->storage.tables.all()) {
            if (sizes_[index(table->id())] > max_entities) {
                throw Error("it has more entities than a world can hold");
            }
            table->reserve_more(sizes_[index(table->id())], core_->parallel_copy());
        }

        for (std::size_t i = 0; i < placements_.size(); ++i) {
            const StoredTable& stored = manifest_->tables[i];
            const Placement& placement = placements_[i];
            if (stored.rows() == 0) {
                continue;
            }
            if (placement.is_scattered()) {
                auto& scattered = scattered_handles_.emplace_back(&placement, Buffer<Entity>());
                plan_list(stored.handles, scattered.second, "its handles");
            } else {
                reads_.push_back({&stored.handles, placement.handles(), "its handles"});
            }
            for (const auto& [type, section] : stored.columns) {
                plan_column(
                    {mappings[type], &manifest_->components[type], {}, stored.rows(), &placement},
                    section);
            }
            for (auto members = members_[i].begin();
                 const auto& [type, bitmap, section] : stored.toggled) {
                plan_column({mappings[type],
                             &manifest_->components[type],
                             {},
                             members->size(),
                             &placement,
                             &*members},
                            section);
                ++members;
            }
        }
    }

    void plan_column(DeferredColumn column, const Section& section) {
        const Component* const target = column.mapping.target;
        if (target == nullptr) {
            return;
        }
        const Placement& placement = *column.placement;
        placement.reserve_pages(*target, column.members);
        std::byte* const array = placement.find_array(*target, column.members);
        if (target->is_tag()) {
            placement.move_in(*target, column.members, nullptr);
        } else if (array != nullptr && column.mapping.conversion == nullptr &&
                   target->codec.mode == StorageMode::plain) {
            reads_.push_back({&section, array, column.type->name});
        } else {
            plan_deferred(std::move(column), section);
        }
    }

    void plan_resource(TypeMapping mapping, const StoredType& type, const Section& section) {
        const StorageMode mode =
            mapping.target != nullptr ? mapping.target->codec.mode : StorageMode::tag;
        if (mode != StorageMode::tag && mode != StorageMode::transient) {
            plan_deferred({mapping, &type, {}, 1}, section);
        }
    }

    void plan_relation(TypeMapping mapping, const StoredRelation& stored,
                       std::deque<DecodedRelation>& all) {
        const Component* const target = mapping.target;
        if (target == nullptr || stored.size() == 0) {
            return;
        }
        const std::string title = "the relation '" + stored.type.name + "'";
        if (stored.is_symmetric != target->options.symmetric) {
            throw Error(title + (stored.is_symmetric ? " was symmetric, and here it is not"
                                                     : " was not symmetric, and here it is"));
        }
        if (std::ranges::count(all, target, &DecodedRelation::type) > 0) {
            throw Error(title + " and another would both become " + target->name);
        }
        DecodedRelation& relation = all.emplace_back(DecodedRelation{target});
        plan_list(stored.links, relation.links, stored.type.name);
        plan_list(stored.ends, relation.ends, stored.type.name);
        if (!target->is_tag()) {
            plan_deferred({mapping, &stored.type, {}, stored.size(), nullptr, nullptr, &relation},
                          stored.values);
        }
    }

    void plan_deferred(DeferredColumn deferred, const Section& section) {
        deferred.bytes.resize(section.length);
        reads_.push_back({&section, deferred.bytes.data(), deferred.type->name});
        deferred_.push_back(std::move(deferred));
    }

    template <class T>
    void plan_list(const Section& section, Buffer<T>& list, std::string_view title) {
        list.resize(section.length / sizeof(T));
        reads_.push_back({&section, reinterpret_cast<std::byte*>(list.data()), title});
    }

    Core* core_;
    Decoding* decoding_;
    const Manifest* manifest_;
    const Source* source_;
    Checksums checksums_;
    std::vector<std::size_t> sizes_;            ///< By table of the decoding.
    std::vector<std::vector<Members>> members_; ///< These two are by stored table.
    std::deque<Placement> placements_;
    std::deque<std::pair<const Placement*, Buffer<Entity>>> scattered_handles_;
    std::vector<Read> reads_;
    std::deque<DeferredColumn> deferred_;
    Buffer<std::byte> unfinished_frame_;
    Buffer<Entity> outside_; ///< Only for its checksum: `merge` has read it before.
};

Decoding::Decoding(Core& core, const Source& source, Contents expected,
                   const Conversions& conversions, Checksums checksums)
    : manifest(read_manifest(source, expected, checksums)),
      storage(*core.registry, core.storage().tables.memory(), *core.pool) {
    SectionReader reader(core, *this, source, checksums);
    reader.plan(conversions.all_);
    reader.read();
    reader.build(conversions.all_);
}

Forest link_all(std::span<const StoredLink> links, FunctionRef<Entity(Entity)> rename) {
    Forest forest;
    for (const StoredLink link : links) {
        const Entity child = rename(link.child);
        const Entity parent = rename(link.parent);
        if (!child || !parent || forest.parent(child) || forest.would_close_cycle(child, parent)) {
            throw Error("it is corrupt: " + name_of(link.child) + " cannot be a child of " +
                        name_of(link.parent));
        }
        forest.reserve(child);
        forest.reserve(parent);
        forest.link(child, parent);
    }
    return forest;
}

} // namespace weft::detail

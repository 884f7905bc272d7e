#include "io/decoding.hpp"

#include "io/encoding.hpp"
#include "io/placement.hpp"

#include <algorithm>

namespace weft::detail {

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
    SectionReader(Core& core, Decoding& decoding, const Source& source,
                  std::span<const Conversion> conversions, Checksums checksums)
        : core_(&core), decoding_(&decoding), manifest_(&decoding.manifest), source_(&source),
          conversions_(conversions), checksums_(checksums) {}

    void plan() {
        const Core& core = *core_;
        Decoding& decoding = *decoding_;
        for (const StoredType& type : manifest_->components) {
            component_mappings_.emplace_back(type, *core.registry, conversions_);
        }
        plan_tables(component_mappings_);
        for (const auto& [type, section] : manifest_->resources) {
            if (manifest_->version < 3 && type.name == UnfinishedFrame::old_resource_name) {
                plan_list(section, unfinished_frame_, type.name);
            } else {
                plan_resource(type, section);
            }
        }
        for (const StoredRelation& stored : manifest_->relations) {
            plan_relation(stored, decoding.relations);
        }
        for (const StoredRelation& stored : manifest_->outside_links) {
            plan_relation(stored, decoding.outside_links);
        }
        if (manifest_->version >= 3) {
            plan_list(manifest_->unfinished_frame, unfinished_frame_, "what is staged");
            plan_list(manifest_->memories, memories_, "what its schedules remember");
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

    void build() {
        if (!unfinished_frame_.empty()) {
            UnfinishedFrame& frame = decoding_->unfinished_frame;
            frame = UnfinishedFrame::decode(unfinished_frame_, manifest_->version);
            for (std::size_t i = 0; i < frame.types.size(); ++i) {
                decoding_->staged_mappings.emplace_back(frame.types[i],
                                                        frame.registry_of(i, *core_), conversions_);
            }
        }
        decoding_->memories = StoredMemories::decode(memories_, conversions_);
        for (StoredChannel& channel : decoding_->manifest.channels) {
            channel.name = renamed(channel.name, conversions_);
        }
        std::vector<std::tuple<const DeferredColumn*, const Component*, Values>> columns;
        for (const DeferredColumn& deferred : deferred_) {
            std::vector<Values> values =
                deferred.mapping->decode(deferred.bytes, deferred.count, decoding_->context);
            for (std::size_t n = 0; n < values.size(); ++n) {
                const Component& target = *deferred.mapping->targets()[n];
                if (deferred.placement != nullptr) {
                    columns.emplace_back(&deferred, &target, std::move(values[n]));
                } else if (deferred.relations == nullptr && takes_value(target)) {
                    decoding_->resources.emplace_back(target.id, std::move(values[n]));
                } else if (deferred.relations != nullptr && !target.is_tag()) {
                    std::ranges::find(*deferred.relations, &target, &DecodedRelation::type)
                        ->values.emplace(std::move(values[n]));
                }
            }
        }
        // Only now do the tables own their values.
        for (auto& [deferred, target, values] : columns) {
            if (!target->is_tag()) {
                deferred->placement->move_in(*target, deferred->members, &values);
            }
        }
        for (const auto& [placement, handles] : scattered_handles_) {
            placement->copy_handles(handles);
        }
        for (Table* table : decoding_->storage.tables.all()) {
            decoding_->storage.tables[table->id()].set_size(sizes_[index(table->id())]);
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
        const TypeMapping* mapping;
        const StoredType* type;
        Buffer<std::byte> bytes;
        std::size_t count;
        const Placement* placement = nullptr; ///< Null for a resource or a relation.
        const Members* members = nullptr;     ///< Null for all rows.
        std::deque<DecodedRelation>* relations = nullptr;
    };

    static bool takes_value(const Component& resource) {
        return resource.is_stored() && resource.codec.mode != StorageMode::tag;
    }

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
                    {&mappings[type], &manifest_->components[type], {}, stored.rows(), &placement},
                    section);
            }
            for (auto members = members_[i].begin();
                 const auto& [type, bitmap, section] : stored.toggled) {
                plan_column({&mappings[type],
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
        const Placement& placement = *column.placement;
        const std::span<const Component* const> targets = column.mapping->targets();
        for (const Component* target : targets) {
            placement.reserve_pages(*target, column.members);
            if (target->is_tag()) {
                placement.move_in(*target, column.members, nullptr);
            }
        }
        if (std::ranges::all_of(targets, &Component::is_tag)) {
            return;
        }
        if (std::byte* const array = placement.find_array(*targets[0], column.members);
            array != nullptr && column.mapping->is_verbatim()) {
            reads_.push_back({&section, array, column.type->name});
        } else {
            plan_deferred(std::move(column), section);
        }
    }

    void plan_resource(const StoredType& type, const Section& section) {
        const TypeMapping& mapping =
            other_mappings_.emplace_back(type, *core_->resources.types(), conversions_);
        if (std::ranges::any_of(mapping.targets(),
                                [](const Component* target) { return takes_value(*target); })) {
            plan_deferred({&mapping, &type, {}, 1}, section);
        }
    }

    void plan_relation(const StoredRelation& stored, std::deque<DecodedRelation>& all) {
        const TypeMapping& mapping =
            other_mappings_.emplace_back(stored.type, core_->registry->relations(), conversions_);
        if (stored.size() == 0) {
            return;
        }
        const std::string title = "the relation '" + stored.type.name + "'";
        for (const Component* target : mapping.targets()) {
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
        }
        if (!std::ranges::all_of(mapping.targets(), &Component::is_tag)) {
            plan_deferred({&mapping, &stored.type, {}, stored.size(), nullptr, nullptr, &all},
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
    std::span<const Conversion> conversions_;
    Checksums checksums_;
    std::vector<TypeMapping> component_mappings_;
    std::deque<TypeMapping> other_mappings_;
    std::vector<std::size_t> sizes_;            ///< By table of the decoding.
    std::vector<std::vector<Members>> members_; ///< These two are by stored table.
    std::deque<Placement> placements_;
    std::deque<std::pair<const Placement*, Buffer<Entity>>> scattered_handles_;
    std::vector<Read> reads_;
    std::deque<DeferredColumn> deferred_;
    Buffer<std::byte> unfinished_frame_;
    Buffer<std::byte> memories_;
    Buffer<Entity> outside_; ///< Only for its checksum: `merge` has read it before.
};

Decoding::Decoding(Core& core, const Source& source, Contents expected,
                   const Conversions& conversions, Checksums checksums)
    : manifest(read_manifest(source, expected, checksums)), context{manifest.version},
      storage(*core.registry, core.storage().tables.memory(), *core.pool) {
    SectionReader reader(core, *this, source, calls_of(conversions), checksums);
    reader.plan();
    reader.read();
    reader.build();
}

LinkTable build_hierarchy(const Registry& registry, std::span<const StoredLink> links,
                          FunctionRef<std::optional<Slot>(Entity)> slot_for) {
    const auto refuse = [](StoredLink link) {
        throw Error("it is corrupt: " + name_of(link.child) + " cannot be a child of " +
                    name_of(link.parent));
    };
    LinkTable hierarchy(registry.hierarchy());
    std::vector<LinkPair> pairs;
    for (const StoredLink link : links) {
        const std::optional<Slot> child = slot_for(link.child);
        const std::optional<Slot> parent = slot_for(link.parent);
        if (!child || !parent) {
            refuse(link);
        }
        hierarchy.reserve(pairs.emplace_back(LinkPair{*child, *parent}));
    }
    hierarchy.make_room();
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (hierarchy.directory().from.ends_of(pairs[i].source).count > 0) {
            refuse(links[i]);
        }
        hierarchy.link(pairs[i], nullptr);
    }
    require_sound(!hierarchy.graph().has_cycle(), "an entity cannot be a child of its descendant");
    return hierarchy;
}

} // namespace weft::detail

#include "io/saved_world.hpp"

#include "io/decoding.hpp"
#include "io/stand_in_containers.hpp"
#include "support/utf8.hpp"
#include "types/run_time_type.hpp"

#include <weft/builder.hpp>

#include <map>

namespace weft::detail {

namespace {

/// Makes the layout in memory of a type that is known only from a file. What is flat keeps its
/// bytes, and the rest gets the layout of a struct of StandInContainers.
class LayoutMirror {
public:
    LayoutMirror(RunTimeType& owner, std::string name) : owner_(&owner), name_(std::move(name)) {}

    const Layout& mirror(const Layout& stored) {
        const Layout& whole = place(stored);
        // The size of a container does not depend on its elements, which may be of the type that
        // holds it. So they come last.
        while (!unfilled_.empty()) {
            const Layout* const container = unfilled_.back();
            unfilled_.pop_back();
            fill(*mirrors_.at(container), *container);
        }
        return whole;
    }

    /// For after the load, which matches an opaque part only with another.
    void show_opaque_parts_as_bytes() {
        for (const auto& [stored, layout] : mirrors_) {
            if (layout->kind == Kind::opaque) {
                layout->kind = Kind::array;
                layout->length = layout->size;
                layout->parts = {{"", 0, byte_}};
            }
        }
    }

private:
    // NOLINTNEXTLINE(misc-no-recursion): the reader has limited the depth of a layout.
    Layout& place(const Layout& stored) {
        if (const auto known = mirrors_.find(&stored); known != mirrors_.end()) {
            return *known->second;
        }
        std::vector<Layout::Part> parts;
        std::size_t end = 0;
        if (stored.is_container()) {
            unfilled_.push_back(&stored);
            end = sizeof(StandInContainer);
        } else {
            for (const auto& [name, offset, part] : stored.parts) {
                const Layout& own = place(*part);
                parts.push_back({name, stored.is_flat ? offset : end, &own});
                const std::size_t length = std::min(stored.length, dynamic::max_value_bytes + 1);
                end += round_up(own.size * std::max<std::size_t>(length, 1), alignment);
            }
        }
        Layout& layout = owner_->add(
            stored.kind, stored.is_flat ? stored.size : std::max(end, alignment), alignment, name_);
        layout.length = stored.length;
        layout.parts = std::move(parts);
        layout.enumerators = stored.enumerators;
        if (stored.kind == Kind::opaque && byte_ == nullptr) {
            byte_ = &owner_->add(Kind::u8, 1, 1, name_);
        }
        return *(mirrors_[&stored] = &layout);
    }

    void fill(Layout& container, const Layout& stored) {
        std::size_t largest = 1;
        for (const Layout::Part& part : stored.parts) {
            container.parts.push_back({part.name, 0, &place(*part.layout)});
            largest = std::max(largest, container.parts.back().layout->size);
        }
        container.container = &stand_in_calls(stored.kind, largest);
    }

    static constexpr std::size_t alignment = alignof(StandInContainer);

    RunTimeType* owner_;
    std::string name_;
    std::map<const Layout*, Layout*> mirrors_;
    std::vector<const Layout*> unfilled_;
    const Layout* byte_ = nullptr;
};

class TypeMaker {
public:
    void add_types(const Manifest& manifest, WorldDescription& description) {
        for (const StoredType& type : manifest.components) {
            description.components.push_back(make(type));
        }
        for (const StoredTable& table : manifest.tables) {
            for (const StoredToggledColumn& column : table.toggled) {
                description.toggled.push_back({description.components[column.type], true});
            }
        }
        // A type that nothing has yet may be staged.
        for (const StoredType& type : manifest.unused) {
            if (manifest.unfinished_frame.length > 0) {
                description.components.push_back(make(type));
            }
        }
        for (const StoredRelation& relation : manifest.relations) {
            description.relations.push_back(make(relation.type));
            description.relations.back().options.symmetric = relation.is_symmetric;
        }
        for (const StoredResource& resource : manifest.resources) {
            if (resource.type.name != "weft.time" &&
                resource.type.name != UnfinishedFrame::old_resource_name) {
                description.resources.push_back(source_of(make(resource.type)));
            }
        }
    }

    std::shared_ptr<ElementStore> elements = std::make_shared<ElementStore>();
    std::deque<LayoutMirror> mirrors;
    std::vector<std::string> unreadable;

private:
    Registration make(const StoredType& stored) {
        const bool has_values =
            stored.mode == StorageMode::plain || stored.mode == StorageMode::memberwise;
        if (stored.mode == StorageMode::serialized) {
            unreadable.push_back(stored.name);
        }
        const SharedLayout& layout =
            layouts_.emplace_back(has_values && stored.layout != nullptr
                                      ? stored.layout
                                      : make_opaque_layout(std::max<std::size_t>(stored.size, 1)));
        const auto made = std::make_shared<const RunTimeType>(
            stored.name, stored.mode == StorageMode::tag,
            [&](RunTimeType& type) -> const Layout& {
                LayoutMirror own(type, stored.name);
                return (has_values ? mirrors.emplace_back(std::move(own)) : own).mirror(*layout);
            },
            elements);
        Registration registration = RunTimeType::registration(made);
        if (has_values) { // The program that saved it has vouched for its opaque parts.
            registration.codec.value_mask = [] { return ValueMask(); };
        } else if (stored.mode != StorageMode::tag) {
            registration.codec.mode = StorageMode::transient;
        }
        return registration;
    }

    static ResourceSource source_of(const Registration& registration) {
        using Value = ResourceSource::Value;
        const auto zeros = std::make_shared<Bytes>(registration.type->size + 1);
        return {registration.type,
                registration.codec,
                nullptr,
                nullptr,
                std::make_shared<Value>(zeros, zeros->data()),
                [](Value& original) { return original; },
                registration.name,
                registration.run_time};
    }

    std::deque<SharedLayout> layouts_;
};

} // namespace

SavedWorld SavedWorld::open(const std::filesystem::path& path) {
    const std::string title = "open " + to_utf8(path);
    std::optional<Source> source;
    TypeMaker types;
    std::uint64_t hash = 0;
    World world = while_reading(title, [&] {
        const Manifest manifest =
            read_manifest(source.emplace(path), Contents::world, Checksums::checked);
        hash = manifest.hash();
        Builder builder;
        types.add_types(manifest, WorldDescription::of(builder));
        return builder.build();
    });
    types.elements->collect([&] {
        load_from(world, *source, title, Conversions().drop("weft.states"), Checksums::checked);
    });
    std::ranges::for_each(types.mirrors, &LayoutMirror::show_opaque_parts_as_bytes);
    return {std::move(world), std::move(types.unreadable), hash};
}

} // namespace weft::detail

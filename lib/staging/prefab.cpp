// A prefab is staged as `insert` would stage it, with a Shape that is made at run time.

#include "staging/prefab.hpp"

#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// For the fingerprint of a Shape. A writer serves one world, in which the ids name the types.
std::uint64_t absorb_id(std::uint64_t fingerprint, ComponentId id) {
    // It is scrambled first, since those of prefabs are consecutive numbers, as ids are.
    return std::rotl(fingerprint * 0x9e37'79b9'7f4a'7c15, 29) + index(id) + 1;
}

/// A prefab's shape stands for its values too, so it must differ from that of any earlier one at
/// its address. Each copy of Weft in a process counts from a place of its own.
std::uint64_t new_fingerprint() {
    static std::atomic<std::uint64_t> count = 0;
    return (reinterpret_cast<std::uintptr_t>(&count) << 24) + ++count;
}

template <std::size_t Size>
void repeat_sized(std::byte* to, const std::byte* value, std::size_t count) {
    std::array<std::byte, Size> bytes;
    std::memcpy(bytes.data(), value, Size);
    for (std::size_t i = 0; i < count; ++i) {
        std::memcpy(to + i * Size, bytes.data(), Size);
    }
}

/// Writes `count` copies of a value, one after another.
void repeat(std::byte* to, const std::byte* value, std::size_t size, std::size_t count) {
    switch (size) {
    case 4: return repeat_sized<4>(to, value, count);
    case 8: return repeat_sized<8>(to, value, count);
    case 12: return repeat_sized<12>(to, value, count);
    case 16: return repeat_sized<16>(to, value, count);
    default:
        for (std::size_t i = 0; i < count; ++i) {
            copy_small(to + i * size, value, size);
        }
    }
}

} // namespace

/// The components of one entity of a prefab, in the forms that staging takes.
struct PrefabEntity : NonCopyable {
    struct Bytes {
        const std::byte* source;
        std::size_t size;
        std::size_t place; ///< In the shape.
    };

    PrefabEntity(const Registry& registry, std::vector<PrefabValue> all) : owned(std::move(all)) {
        for (const auto& [type, object, copy, copies_bytes] : owned) {
            is_bitwise &= copies_bytes;
            ids.push_back(registry.id_of(*type));
            if (type->size > 0) {
                bytes.push_back(
                    {static_cast<const std::byte*>(object.get()), type->size, types.size()});
            }
            types.push_back(type);
            values.push_back({static_cast<std::byte*>(const_cast<void*>(object.get())), copy});
        }
        shape.types = types;
    }

    /// One past the last if it has none.
    [[nodiscard]] std::size_t place_of(ComponentId id) const {
        return static_cast<std::size_t>(std::ranges::find(ids, id) - ids.begin());
    }

    std::vector<PrefabValue> owned;
    std::vector<ComponentId> ids;
    std::vector<const ComponentType*> types;
    std::vector<Value> values;
    std::vector<Bytes> bytes; ///< Without the tags.
    Shape shape{{}, new_fingerprint()};
    bool is_bitwise = true;
};

PrefabTree::PrefabTree(const World& world)
    : registry_(Core::of(world).registry),
      nodes_{{std::make_shared<PrefabEntity>(*registry_, std::vector<PrefabValue>()), 0}} {}

const PrefabEntity& PrefabTree::root() const {
    if (nodes_.empty()) {
        throw Error("weft: this Prefab has been moved from");
    }
    return *nodes_[0].entity;
}

std::span<const PrefabTree::Node> PrefabTree::nodes_of(const PrefabTree& prefab,
                                                       const Registry& registry) {
    if (prefab.registry_.get() != &registry) {
        static_cast<void>(prefab.root());
        throw Error("weft: this Prefab is of another world; make one for each world");
    }
    return prefab.nodes_;
}

void PrefabTree::set_value(PrefabValue value) {
    std::vector<PrefabValue> values = root().owned;
    if (const std::size_t place = root().place_of(registry_->id_of(*value.type));
        place < values.size()) {
        values[place] = std::move(value);
    } else {
        values.push_back(std::move(value));
    }
    nodes_[0].entity = std::make_shared<PrefabEntity>(*registry_, std::move(values));
}

void PrefabTree::erase_value(const ComponentType& type) {
    std::vector<PrefabValue> values = root().owned;
    if (const std::size_t place = root().place_of(registry_->id_of(type)); place < values.size()) {
        values.erase(values.begin() + static_cast<std::ptrdiff_t>(place));
        nodes_[0].entity = std::make_shared<PrefabEntity>(*registry_, std::move(values));
    }
}

const void* PrefabTree::find_value(const ComponentType& type) const {
    const PrefabEntity& entity = root();
    const std::size_t place = entity.place_of(registry_->id_of(type));
    return place < entity.owned.size() ? entity.owned[place].object.get() : nullptr;
}

void PrefabTree::append_tree(const PrefabTree& child) {
    static_cast<void>(root());
    const std::size_t count = nodes_of(child, *registry_).size();
    const std::size_t first = nodes_.size();
    reserve_more(nodes_, count); // First, since the child may be this very prefab.
    for (std::size_t i = 0; i < count; ++i) {
        const auto& [entity, parent] = child.nodes_[i];
        nodes_.push_back({entity, i > 0 ? first + parent : 0});
    }
}

namespace {

/// The usual case, which runs no code of the user's. Null if it does not apply, or if an override
/// adds a component.
Entity try_stage_bytes(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                       const PrefabEntity& entity, const Overrides& overrides) {
    std::array<std::size_t, 16> places;
    const std::size_t count = overrides.values.size();
    if (!entity.is_bitwise || !overrides.are_bitwise || count > places.size()) {
        return {};
    }
    const ComponentTypes types = entity.shape.types;
    for (std::size_t i = 0; i < count; ++i) {
        places[i] = static_cast<std::size_t>(std::ranges::find(types, overrides.shape.types[i]) -
                                             types.begin());
        if (places[i] == types.size()) {
            return {};
        }
    }

    CommandWriter* writer = commands.latest_writer(*queue);
    if (writer == nullptr || !writer->ready_for(*queue, entity.shape)) {
        writer = &commands.writer_for(queue);
        writer->prepare(entity.shape);
    }
    const StagedRow row = writer->sink().next_row();
    if (const std::size_t rows = writer->rows_to_prefill(); rows > 0) {
        for (const auto [source, size, place] : entity.bytes) {
            repeat(row.columns[place] + row.row * size, source, size, rows);
        }
    }
    for (std::size_t i = 0; i < count; ++i) {
        if (const std::size_t size = types[places[i]]->size; size > 0) {
            copy_small(row.columns[places[i]] + row.row * size, overrides.values[i].source, size);
        }
    }
    row.publish();
    return row.provisional;
}

Entity stage_values(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabEntity& root, const Shape& given,
                    std::span<const Value> overrides) {
    InlineVector<Value, 16> values(root.values.size());
    std::ranges::copy(root.values, values.data());
    InlineVector<const ComponentType*, 16> types;
    std::uint64_t fingerprint = root.shape.fingerprint;
    for (std::size_t i = 0; i < overrides.size(); ++i) {
        const ComponentId id = queue->registry().id_of(*given.types[i]);
        if (const std::size_t place = root.place_of(id); place < root.ids.size()) {
            values[place] = overrides[i];
            continue;
        }
        while (types.size() < root.types.size()) {
            types.push_back(root.types[types.size()]);
        }
        types.push_back(given.types[i]);
        values.push_back(overrides[i]);
        fingerprint = absorb_id(fingerprint, id);
    }
    const Shape extended{{types.begin(), types.end()}, fingerprint};
    return commands.stage(queue, types.size() > 0 ? extended : root.shape,
                          {values.begin(), values.end()});
}

Entity stage_entity(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabEntity& entity, const Overrides& overrides) {
    const Entity staged = try_stage_bytes(commands, queue, entity, overrides);
    return staged ? staged
                  : stage_values(commands, queue, entity, overrides.shape, overrides.values);
}

/// If it throws, some may have been staged, and are in `staged`.
void stage_tree(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                std::span<const PrefabTree::Node> nodes, const Overrides& overrides,
                InlineVector<Entity, 16>& staged) {
    staged.reserve(nodes.size());
    staged.push_back(stage_entity(commands, queue, *nodes[0].entity, overrides));
    for (const auto& [entity, parent] : nodes.subspan(1)) {
        const Entity child = stage_entity(commands, queue, *entity, {shape_of<>, {}, true});
        staged.push_back(child);
        commands.writer_for(queue).stage(
            {.kind = Command::Kind::set_parent, .target = child, .other = staged[parent]});
    }
}

} // namespace

Entity stage_prefab(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabTree& prefab, const Overrides& overrides) {
    const std::span<const PrefabTree::Node> nodes = PrefabTree::nodes_of(prefab, queue->registry());
    if (nodes.size() == 1) {
        return stage_entity(commands, queue, *nodes[0].entity, overrides);
    }

    InlineVector<Entity, 16> staged;
    if (commands.destination().pass_commands != nullptr) { // No commit takes part of these.
        try {
            stage_tree(commands, queue, nodes, overrides, staged);
        } catch (...) {
            for (const Entity entity : staged) {
                commands.writer_for(queue).stage({.kind = Command::Kind::remove, .target = entity});
            }
            throw;
        }
        return staged[0];
    }

    // Or another thread's commit could come between a parent and its child, and orphan that.
    PassCommands together;
    ThreadCommands own({.pass_commands = &together,
                        .frame_of = commands.destination().frame_of,
                        .first_buffer_bytes = 256});
    FirstError error;
    error.attempt([&] { stage_tree(own, queue, nodes, overrides, staged); });
    own.close_all();
    error.rethrow();
    together.post_after(commands);
    return staged[0];
}

} // namespace weft::detail

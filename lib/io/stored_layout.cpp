#include "io/stored_layout.hpp"

#include <map>

namespace weft::detail {

namespace {

constexpr std::uint32_t most_nodes = 4096;
/// Of structs and arrays within each other. A container starts the count anew.
constexpr int most_inline_depth = 64;
constexpr std::uint64_t most_flat_bytes = std::uint64_t{1} << 40;

/// The size of a number, a handle or the like; and 0 for other kinds.
std::size_t size_of(Kind kind) {
    constexpr std::array<std::size_t, 15> sizes{0, 1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8, 8, 8};
    return kind < Kind::enumeration ? sizes[static_cast<std::size_t>(kind)] : 0;
}

bool has_right_parts(const Layout& layout) {
    const std::size_t count = layout.parts.size();
    switch (layout.kind) {
    case Kind::opaque: return count == 0 && layout.is_flat;
    case Kind::enumeration:
        return count == 1 && layout.element().kind >= Kind::boolean &&
               layout.element().kind <= Kind::u64 && layout.size == layout.element().size;
    case Kind::record:
        return !layout.is_flat || std::ranges::all_of(layout.parts, [&](const Layout::Part& part) {
            return part.layout->is_flat && part.offset <= layout.size &&
                   part.layout->size <= layout.size - part.offset;
        });
    case Kind::array:
        return count == 1 && layout.length > 0 && layout.is_flat == layout.element().is_flat &&
               (!layout.is_flat || (layout.size % layout.length == 0 &&
                                    layout.size / layout.length == layout.element().size));
    case Kind::text: return count == 1 && layout.element().kind == Kind::character;
    case Kind::map:
    case Kind::hashed_map: return count == 2;
    case Kind::variant: return count > 0;
    default:
        return layout.is_container() ? count == 1
                                     : count == 0 && layout.size == size_of(layout.kind);
    }
}

/// How many levels lie within it. `depths` has those that are known.
// NOLINTNEXTLINE(misc-no-recursion): `room` ends it, also if a struct holds itself.
int inline_depth(const Layout& layout, std::map<const Layout*, int>& depths, int room) {
    if (const auto known = depths.find(&layout); known != depths.end()) {
        return known->second;
    }
    int depth = 0;
    for (const Layout::Part& part : layout.parts) {
        if (!layout.is_container()) {
            require_sound(room > 0, "a layout holds itself, or nests too deep");
            depth = std::max(depth, 1 + inline_depth(*part.layout, depths, room - 1));
        }
    }
    require_sound(depth <= most_inline_depth, "a layout nests too deep");
    return depths[&layout] = depth;
}

void check_graph(const LayoutGraph& graph) {
    std::map<const Layout*, int> depths;
    for (const Layout& layout : graph) {
        require_sound(layout.kind <= Kind::variant && layout.size <= most_flat_bytes &&
                          !(layout.is_container() && layout.is_flat) && has_right_parts(layout) &&
                          (layout.kind == Kind::array || layout.length == 0) &&
                          layout.enumerators.size() <=
                              (layout.kind == Kind::enumeration ? most_enumerators : 0),
                      "a layout makes no sense");
        inline_depth(layout, depths, most_inline_depth);
    }
}

} // namespace

void transfer_layout(FieldWriter& writer, const SharedLayout& layout) {
    // Alike nodes stay apart, so their numbers follow from the C++ types alone.
    std::vector<const Layout*> nodes;
    std::map<const Layout*, std::uint32_t> numbers;
    const auto add = [&](const Layout* node) {
        if (node != nullptr && numbers.emplace(node, nodes.size()).second) {
            nodes.push_back(node);
        }
    };
    add(layout.get());
    for (std::size_t i = 0; i < nodes.size(); ++i) { // NOLINT(modernize-loop-convert): it grows.
        for (const Layout::Part& part : nodes[i]->parts) {
            add(part.layout);
        }
    }
    writer.list(nodes, [&](const Layout* node) {
        writer.number(node->kind);
        writer.number(std::uint64_t{node->is_flat ? node->size : 0});
        writer.number(std::uint64_t{node->length});
        writer.list(node->parts, [&](const Layout::Part& part) {
            writer.text(part.name);
            writer.number(std::uint64_t{node->is_flat ? part.offset : 0});
            writer.number(numbers[part.layout]);
        });
        writer.list(node->enumerators, [&](const Layout::Enumerator& enumerator) {
            writer.text(enumerator.name);
            writer.number(enumerator.value);
        });
    });
}

void transfer_layout(FieldReader& reader, SharedLayout& layout) {
    static_assert(sizeof(std::size_t) == sizeof(std::uint64_t));
    constexpr std::size_t least_node_bytes = 25;
    std::uint32_t count = 0;
    reader.number(count);
    require_sound(count <= most_nodes && count <= reader.rest.size() / least_node_bytes,
                  "a layout has too many parts");
    if (count == 0) {
        return;
    }
    const auto graph = std::make_shared<LayoutGraph>(count);
    for (Layout& node : *graph) {
        reader.number(node.kind);
        reader.number(node.size);
        reader.number(node.length);
        node.is_flat = node.size > 0;
        reader.list(node.parts, [&](Layout::Part& part) {
            std::uint32_t number = 0;
            reader.text(part.name);
            reader.number(part.offset);
            reader.number(number);
            require_sound(number < count, "a layout names a part that it lacks");
            part.layout = &(*graph)[number];
        });
        reader.list(node.enumerators, [&](Layout::Enumerator& enumerator) {
            reader.text(enumerator.name);
            reader.number(enumerator.value);
        });
    }
    check_graph(*graph);
    layout = {graph, &graph->front()};
}

} // namespace weft::detail

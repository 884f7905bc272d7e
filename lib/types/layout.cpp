#include "types/layout.hpp"

#include "platform/type_names.hpp"
#include "support/allocation.hpp"

#include <weft/detail/types/outline_of.hpp>
#include <weft/error.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace weft::detail {

namespace {

enum class Scopes : bool { dropped, kept };
// NOLINTNEXTLINE(misc-no-recursion): a recursive type comes round through a class, which ends it.
std::string name_of_alternative(const Layout& layout, Scopes scopes) {
    const bool is_tuple = layout.kind == Kind::record && type_name(layout).starts_with("std::") &&
                          !layout.parts.empty();
    if (!is_tuple && (layout.kind == Kind::record || layout.kind == Kind::enumeration ||
                      layout.kind == Kind::opaque)) {
        return scopes == Scopes::kept ? type_name(layout) : without_scopes(type_name(layout));
    }
    std::string name = name_of(layout.kind);
    if (layout.kind != Kind::text) {
        for (const Layout::Part& part : layout.parts) {
            name += '_' + name_of_alternative(*part.layout, scopes);
        }
    }
    return name;
}

/// An alternative of a variant is known by its type, so that files still load when the alternatives
/// are reordered. Its namespaces count only if they tell it from another.
void name_alternatives(Layout& variant) {
    std::vector<std::string> short_names;
    for (const Layout::Part& part : variant.parts) {
        short_names.push_back(name_of_alternative(*part.layout, Scopes::dropped));
    }
    for (std::size_t i = 0; i < short_names.size(); ++i) {
        std::string name = std::ranges::count(short_names, short_names[i]) == 1
                               ? short_names[i]
                               : name_of_alternative(*variant.parts[i].layout, Scopes::kept);
        while (variant.find(name) != nullptr) {
            name += '_';
        }
        variant.parts[i].name = std::move(name);
    }
}

/// Joins the outlines of a type and its parts.
class LayoutBuilder {
public:
    explicit LayoutBuilder(LayoutGraph& graph) : graph_(&graph) {}

    const Layout& add(Outliner outliner);

private:
    class Pen;

    LayoutGraph* graph_;
    std::map<Outliner, const Layout*> known_;
};

/// Takes down one outline.
class LayoutBuilder::Pen final : public Outline {
public:
    Pen(LayoutBuilder& builder, Layout& layout) : builder_(&builder), layout_(&layout) {}

    void begin(const Facts& facts) override {
        layout_->kind = facts.kind;
        layout_->size = facts.size;
        layout_->facts = &facts;
    }

    std::byte* object() override {
        object_ =
            Allocation(*std::pmr::new_delete_resource(), layout_->size, layout_->facts->alignment);
        return object_.data();
    }

    void add_member(Outliner member, const volatile void* address, const char* name) override {
        const auto offset = static_cast<const volatile std::byte*>(address) - object_.data();
        layout_->parts.push_back({name != nullptr ? name : std::to_string(layout_->parts.size()),
                                  static_cast<std::size_t>(offset), &builder_->add(member)});
    }

    void add_part(Outliner part) override {
        layout_->parts.push_back({"", 0, &builder_->add(part)});
    }

    void finish() const {
        layout_->container = container;
        layout_->check = check;
        if (layout_->kind == Kind::array) {
            layout_->length = layout_->size / layout_->element().size;
        }
        const std::vector<std::string> names =
            spelling != nullptr ? names_in_signature(spelling) : std::vector<std::string>();
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (layout_->kind == Kind::record) {
                layout_->parts[i].name = names[i];
            } else if (!names[i].empty()) {
                layout_->enumerators.push_back({names[i], static_cast<std::uint16_t>(i)});
            }
        }
        const auto is_trivial = [](const Layout::Part& part) {
            return part.layout->facts->is_trivial;
        };
        layout_->has_own_destructor = layout_->kind == Kind::record && spelling != nullptr &&
                                      !layout_->facts->is_trivial &&
                                      std::ranges::all_of(layout_->parts, is_trivial);
        if (layout_->facts->is_described) {
            check_names();
        }
    }

private:
    void check_names() const {
        for (const Layout::Part& member : layout_->parts) {
            if (member.name.empty() || member.name.find('.') != std::string::npos ||
                layout_->find(member.name) != &member) {
                throw Error("weft: describe<" + type_name(*layout_) + "> has the name '" +
                            member.name + "', which is empty, holds a dot, or is there twice");
            }
        }
    }

    LayoutBuilder* builder_;
    Layout* layout_;
    Allocation object_;
};

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type.
const Layout& LayoutBuilder::add(Outliner outliner) {
    const auto [entry, is_new] = known_.try_emplace(outliner);
    if (is_new) {
        Layout& layout = graph_->emplace_back();
        entry->second = &layout;
        Pen pen(*this, layout);
        outliner(pen);
        pen.finish();
    }
    return *entry->second;
}

/// For a flat type whose parts have their masks.
ValueMask mask_of_members(const Layout& layout) {
    const auto is_full = [](const Layout::Part& part) { return part.layout->mask.empty(); };
    std::size_t covered = 0;
    for (const Layout::Part& part : layout.parts) {
        covered += part.layout->size * std::max<std::size_t>(layout.length, 1);
    }
    if (layout.kind < Kind::record ||
        (covered == layout.size && std::ranges::all_of(layout.parts, is_full))) {
        return {};
    }
    ValueMask mask(layout.size);
    for (const auto& [name, offset, part] : layout.parts) {
        for (std::size_t i = 0; i < part->size * std::max<std::size_t>(layout.length, 1); ++i) {
            mask[offset + i] |= part->mask.empty() ? std::byte{0xff} : part->mask[i % part->size];
        }
    }
    return mask;
}

/// Works out what depends only on the parts that lie within a type.
// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type.
void measure(Layout& layout, std::set<const Layout*>& measured) {
    if (layout.is_container() || !measured.insert(&layout).second) {
        return;
    }
    layout.is_flat = layout.facts->is_trivial;
    layout.takes_any_bytes = layout.check == nullptr;
    for (const Layout::Part& part : layout.parts) {
        measure(const_cast<Layout&>(*part.layout), measured); // The graph is still being built.
        layout.is_flat &= part.layout->is_flat;
        layout.takes_any_bytes &= part.layout->takes_any_bytes;
    }
    if (layout.is_flat) {
        layout.mask = mask_of_members(layout);
    }
    // A gap between described members may be a member that was left out.
    layout.takes_any_bytes &=
        layout.is_flat && (!layout.facts->is_described || layout.mask.empty());
}

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of the type.
FoundPart search(const Layout& layout, FunctionRef<bool(const Layout&)> test,
                 std::set<const Layout*>& seen) {
    if (test(layout)) {
        return {&layout, ""};
    }
    if (!layout.parts.empty() && seen.insert(&layout).second) {
        for (const Layout::Part& part : layout.parts) {
            if (FoundPart found = search(*part.layout, test, seen)) {
                found.path.insert(0, part.name.empty() ? "" : '.' + part.name);
                return found;
            }
        }
    }
    return {};
}

using LayoutPairs = std::set<std::pair<const Layout*, const Layout*>>;

} // namespace

const Layout::Part* Layout::find(std::string_view name) const {
    const auto found = std::ranges::find(parts, name, &Part::name);
    return found != parts.end() ? &*found : nullptr;
}

void outline_foreign_entity(Outline& out) {
    static constexpr Outline::Facts facts{&typeid(Entity), sizeof(Entity), alignof(Entity),
                                          Kind::foreign_entity};
    out.begin(facts);
}

void complete(LayoutGraph& graph) {
    std::set<const Layout*> measured;
    for (Layout& layout : graph) {
        measure(layout, measured);
        layout.has_handles = static_cast<bool>(
            find_part(layout, [](const Layout& part) { return part.kind == Kind::entity; }));
        if (layout.kind == Kind::variant && layout.parts[0].name.empty()) {
            name_alternatives(layout);
        }
    }
    const auto is_bare = [](const Layout& any) {
        return any.is_flat && any.mask.empty() && !any.has_handles;
    };
    for (Layout& layout : graph) {
        const bool is_array = (layout.kind == Kind::text || layout.kind == Kind::list) &&
                              layout.container->each == nullptr;
        layout.is_verbatim = is_bare(is_array ? layout.element() : layout);
    }
}

SharedLayout make_layout(Outliner outliner) {
    const auto graph = std::make_shared<LayoutGraph>();
    const Layout& whole = LayoutBuilder(*graph).add(outliner);
    complete(*graph);
    return {graph, &whole};
}

SharedLayout make_opaque_layout(std::size_t size) {
    const auto layout = std::make_shared<Layout>();
    layout->is_flat = true;
    layout->size = size;
    return layout;
}

FoundPart find_part(const Layout& whole, FunctionRef<bool(const Layout&)> test) {
    std::set<const Layout*> seen;
    return search(whole, test, seen);
}

FoundPart find_opaque(const Layout& whole) {
    return find_part(whole, [](const Layout& part) { return part.kind == Kind::opaque; });
}

FoundPart find_unfillable(const Layout& whole) {
    return find_part(whole, [](const Layout& part) {
        return part.is_container() && part.container->reset == nullptr &&
               part.container->refill == nullptr;
    });
}

bool are_identical(const Layout& a, const Layout& b) {
    const auto is_same_enumerator = [](const auto& x, const auto& y) {
        return x.name == y.name && x.value == y.value;
    };
    LayoutPairs seen{{&a, &b}};
    for (std::vector open(seen.begin(), seen.end()); !open.empty();) {
        const auto [x, y] = open.back();
        open.pop_back();
        if (x->kind != y->kind || x->is_flat != y->is_flat || (x->is_flat && x->size != y->size) ||
            x->length != y->length || x->parts.size() != y->parts.size() ||
            !std::ranges::equal(x->enumerators, y->enumerators, is_same_enumerator)) {
            return false;
        }
        for (std::size_t i = 0; i < x->parts.size(); ++i) {
            const Layout::Part& first = x->parts[i];
            const Layout::Part& second = y->parts[i];
            if (first.name != second.name || (x->is_flat && first.offset != second.offset)) {
                return false;
            }
            if (seen.emplace(first.layout, second.layout).second) {
                open.emplace_back(first.layout, second.layout);
            }
        }
    }
    return true;
}

const char* name_of(Kind kind) {
    constexpr std::array names{"opaque", "bool",       "char",  "i8",         "i16",
                               "i32",    "i64",        "u8",    "u16",        "u32",
                               "u64",    "f32",        "f64",   "entity",     "foreign_entity",
                               "enum",   "record",     "array", "text",       "list",
                               "set",    "hashed_set", "map",   "hashed_map", "optional",
                               "variant"};
    static_assert(names.size() == static_cast<std::size_t>(Kind::variant) + 1);
    return names[static_cast<std::size_t>(kind)];
}

std::string type_name(const Layout& layout) {
    return type_name(*layout.facts->type);
}

} // namespace weft::detail

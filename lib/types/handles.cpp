#include "types/handles.hpp"

#include "platform/type_names.hpp"

#include <algorithm>
#include <cstring>

namespace weft::detail {

namespace {

/// Values that lie `stride` bytes apart, such as one member of each row of a column.
struct Strided {
    [[nodiscard]] std::byte* operator[](std::size_t i) const { return first + i * stride; }

    std::byte* first;
    std::size_t count;
    std::size_t stride;
};

/// A packed struct, or a copy in a file's bytes, may hold a handle that is not aligned.
std::uint64_t bits_at(const std::byte* handle) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, handle, sizeof bits);
    return bits;
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

/// Goes member by member through all the values, so that the inner loop is over plain handles.
class HandleWalk {
public:
    HandleWalk(HandleMap map, bool writes) : map_(map), writes_(writes) {}

    void walk(const Layout& layout, Strided values) {
        if (!layout.has_handles || values.count == 0) {
            return;
        }
        if (layout.kind == Kind::entity) {
            return walk_handles(values);
        }
        if (layout.kind == Kind::record) {
            for (const Layout::Part& member : layout.parts) {
                walk(*member.layout, {values.first + member.offset, values.count, values.stride});
            }
            return;
        }
        for (std::size_t i = 0; i < values.count; ++i) {
            if (layout.kind == Kind::array) {
                walk(layout.element(), {values[i], layout.length, layout.element().size});
            } else {
                walk_container(layout, values[i]);
            }
        }
    }

    [[nodiscard]] bool any_changed() const { return any_changed_; }

private:
    /// Mostly no handle passes the filter, so it tests several at once.
    void walk_handles(Strided handles) {
        constexpr std::size_t group = 8;
        const std::uint64_t filter = map_.filter();
        std::size_t done = 0;
        for (; done + group <= handles.count; done += group) {
            std::uint64_t any = 0;
            for (std::size_t i = 0; i < group; ++i) {
                any |= bits_at(handles[done + i]);
            }
            if ((any & filter) != 0) {
                rename_each({handles[done], group, handles.stride});
            }
        }
        if (done < handles.count) {
            rename_each({handles[done], handles.count - done, handles.stride});
        }
    }

    void rename_each(Strided handles) {
        for (std::size_t i = 0; i < handles.count; ++i) {
            const Entity old = Entity::from_bits(bits_at(handles[i]));
            if (const Entity renamed = map_(old); renamed != old) {
                any_changed_ = true;
                if (writes_) {
                    std::memcpy(handles[i], &renamed, sizeof renamed);
                }
            }
        }
    }

    void walk_container(const Layout& layout, std::byte* container) {
        const Container& calls = *layout.container;
        if (calls.each == nullptr) {
            const Container::Contents contents = calls.contents(container);
            if (contents.first != nullptr && layout.kind == Kind::variant) {
                walk(*layout.parts[contents.count].layout, {contents.first, 1, 0});
            } else if (contents.first != nullptr) {
                walk(layout.element(), {contents.first, contents.count, layout.element().size});
            }
            return;
        }
        HandleWalk keys(map_, false); // A key can change only outside its container.
        calls.each(container, [&](std::size_t part, std::byte* element) {
            HandleWalk& walker = part == 0 && calls.rekey != nullptr ? keys : *this;
            walker.walk(*layout.parts[part].layout, {element, 1, 0});
        });
        any_changed_ |= keys.any_changed();
        if (keys.any_changed() && writes_) {
            rekey(layout, container);
        }
    }

    void rekey(const Layout& layout, std::byte* container) {
        const Layout& key_layout = layout.element();
        const auto is_stale = [&](std::byte* key) {
            return would_rename(key_layout, key, 1, map_);
        };
        const auto change = [&](std::byte* key) {
            walk(key_layout, {key, 1, 0});
            return key_layout.kind != Kind::entity || bits_at(key) != 0;
        };
        layout.container->rekey(container, is_stale, change);
    }

    HandleMap map_;
    bool writes_;
    bool any_changed_ = false;
};

} // namespace

void rename_handles(const Layout& layout, std::byte* values, std::size_t count, HandleMap map) {
    HandleWalk(map, true).walk(layout, {values, count, layout.size});
}

bool would_rename(const Layout& layout, const std::byte* values, std::size_t count, HandleMap map) {
    HandleWalk reader(map, false);
    reader.walk(layout, {const_cast<std::byte*>(values), count, layout.size});
    return reader.any_changed();
}

// NOLINTEND(misc-no-recursion)

std::vector<ReferenceField> reference_fields(const ComponentType& type, const SharedLayout& layout,
                                             std::span<const ReferenceField> declared) {
    std::vector<ReferenceField> fields;
    if (layout != nullptr && layout->has_handles) {
        fields.push_back({&type, layout,
                          [](const void* own, std::byte* values, std::size_t count, HandleMap map) {
                              rename_handles(*static_cast<const Layout*>(own), values, count, map);
                          }});
    }
    const auto may_hide_members = [](const Layout& part) {
        return part.kind == Kind::opaque || part.facts->is_described;
    };
    for (const ReferenceField& field : declared) {
        if (same_type(*field.owner, type) && layout != nullptr &&
            (!field.is_member || find_part(*layout, may_hide_members))) {
            fields.push_back(field);
        }
    }
    return fields;
}

} // namespace weft::detail

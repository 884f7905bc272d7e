#include "types/copying.hpp"

#include <weft/error.hpp>

namespace weft::detail {

std::vector<const std::byte*> elements_of(const Layout& layout, const std::byte* container) {
    static constexpr std::array truths{std::byte{0}, std::byte{1}};
    auto* const erased = const_cast<std::byte*>(container);
    std::vector<const std::byte*> elements;
    if (layout.container->each != nullptr) {
        layout.container->each(erased, [&](std::size_t part, std::byte* element) {
            // A bool may be one bit of its container, and then comes as a temporary.
            const bool is_bool = layout.parts[part].layout->kind == Kind::boolean;
            elements.push_back(is_bool ? &truths[*element != std::byte{0} ? 1 : 0] : element);
        });
        return elements;
    }
    const Container::Contents contents = layout.container->contents(erased);
    for (std::size_t i = 0; i < contents.count; ++i) {
        elements.push_back(contents.first + i * layout.element().size);
    }
    return elements;
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

void refill(const Layout& layout, std::byte* container, std::size_t count, Container::Visit fill) {
    if (layout.container->refill != nullptr) {
        return layout.container->refill(container, count, 0, fill);
    }
    std::byte* const first = layout.container->reset(container, count);
    for (std::size_t i = 0; i < count; ++i) {
        fill(0, first + i * layout.element().size);
    }
}

void copy_members(const Layout& layout, std::byte* to, const std::byte* from) {
    if (layout.is_flat) {
        std::memcpy(to, from, layout.size);
        return;
    }
    if (!layout.is_container()) {
        for (const auto& [name, offset, part] : layout.parts) {
            for (std::size_t i = 0; i < std::max<std::size_t>(layout.length, 1); ++i) {
                copy_members(*part, to + offset + i * part->size, from + offset + i * part->size);
            }
        }
        return;
    }
    const Container::Contents contents = layout.container->contents(const_cast<std::byte*>(from));
    if (layout.kind == Kind::variant) {
        if (contents.first == nullptr) {
            throw Error("weft: a " + type_name(layout) + " has lost its value to an exception");
        }
        copy_members(*layout.parts[contents.count].layout,
                     layout.container->reset(to, contents.count), contents.first);
    } else if (layout.container->each == nullptr && layout.element().is_flat) {
        std::copy_n(contents.first, contents.count * layout.element().size,
                    layout.container->reset(to, contents.count));
    } else {
        const std::vector<const std::byte*> elements = elements_of(layout, from);
        std::size_t next = 0;
        refill(layout, to, contents.count, [&](std::size_t part, std::byte* element) {
            copy_members(*layout.parts[part].layout, element, elements[next++]);
        });
    }
}

// NOLINTEND(misc-no-recursion)

void require_copyable(const Component& type) {
    if (type.copying == Component::Copying::none) {
        const auto [part, path] = type.find_obstacle();
        throw Error("weft: Weft cannot copy " + type.stored_name + path + " (" + type_name(*part) +
                    "), so a value that is given by name can only be the default; it must see all "
                    "members, and be able to build them");
    }
}

OwnedValue::OwnedValue(const Component& type, const std::byte* original) : type_(&type) {
    if (type.size > small_.size() || type.alignment > alignof(std::max_align_t)) {
        large_ = Allocation(*std::pmr::new_delete_resource(), std::max<std::size_t>(type.size, 1),
                            type.alignment);
        data_ = large_.data();
    }
    if (original != nullptr) {
        type.build_copy(data_, original);
    } else if (can_build_default(type)) {
        type.build_default(data_);
    } else {
        throw Error("weft: " + why_no_default(type));
    }
}

OwnedValue::~OwnedValue() {
    if (type_->codec.type != nullptr && type_->codec.type->destroy != nullptr) {
        type_->codec.type->destroy(data_);
    }
}

} // namespace weft::detail

#include "io/value_writer.hpp"

#include "support/utility.hpp"
#include "types/handles.hpp"

#include <weft/error.hpp>

#include <algorithm>

namespace weft::detail {

void throw_nested_too_deep() {
    throw Error("weft: a value's structs and containers nest more than 1,000 deep");
}

WEFT_ALWAYS_INLINE inline std::byte* ValueWriter::extend(std::size_t size) {
    if (out_->size() - used_ < size) {
        out_->resize(used_ + size + std::min<std::size_t>(used_ - start_, 16 << 10));
    }
    return out_->data() + std::exchange(used_, used_ + size);
}

template <class Number>
inline void ValueWriter::put(Number number) {
    std::memcpy(extend(sizeof number), &number, sizeof number);
}

inline void ValueWriter::write_flat(const Layout& layout, const std::byte* values,
                                    std::size_t count) {
    std::byte* const to = extend(count * layout.size);
    if (layout.mask.empty()) {
        copy_small(to, values, count * layout.size);
    } else {
        for (std::size_t at = 0; at < count * layout.size; at += layout.size) {
            copy_masked(to + at, values + at, layout.mask);
        }
    }
    if (layout.has_handles && context_->provisional != nullptr) {
        const auto latest = [&](Entity old) { return context_->written(old); };
        rename_handles(layout, to, count, HandleMap(latest, provisional_bit));
    }
}

WEFT_ALWAYS_INLINE inline void ValueWriter::write_verbatim(const Layout& layout,
                                                           const std::byte* container) {
    const Container::Contents contents =
        layout.container->contents(const_cast<std::byte*>(container));
    const std::uint64_t count = contents.count;
    const std::size_t size = count * layout.element().size;
    std::byte* const to = extend(sizeof count + size);
    std::memcpy(to, &count, sizeof count);
    if (size > 0) {
        copy_small(to + sizeof count, contents.first, size);
    }
}

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a value.

void ValueWriter::write(const Layout& layout, const std::byte* values, std::size_t count) {
    if (layout.is_flat && count > 0) {
        return write_flat(layout, values, count);
    }
    for (std::size_t i = 0; i < count; ++i) {
        write_one(layout, values + i * layout.size);
    }
}

/// For a type that is not flat.
void ValueWriter::write_one(const Layout& layout, const std::byte* value) {
    if (++depth_ > most_nesting) {
        throw_nested_too_deep();
    }
    if (layout.is_container()) {
        write_container(layout, const_cast<std::byte*>(value));
    } else if (layout.kind == Kind::array) {
        write(layout.element(), value, layout.length);
    } else if (layout.parts.empty()) {
        put(std::uint8_t{0}); // Each value takes a byte, so that a reader can check a count.
    } else {
        for (const auto& [name, offset, member] : layout.parts) {
            if (member->is_verbatim && member->is_flat) {
                copy_small(extend(member->size), value + offset, member->size);
            } else if (member->is_verbatim) {
                write_verbatim(*member, value + offset);
            } else if (member->is_flat) {
                write_flat(*member, value + offset, 1);
            } else {
                write_one(*member, value + offset);
            }
        }
    }
    --depth_;
}

WEFT_NOINLINE void ValueWriter::write_container(const Layout& layout, std::byte* container) {
    const auto [first, count, buckets] = layout.container->contents(container);
    if (layout.kind == Kind::variant) {
        if (first == nullptr) {
            throw Error("weft: a " + type_name(layout) + " has lost its value to an exception");
        }
        put(static_cast<std::uint32_t>(count));
        return write(*layout.parts[count].layout, first);
    }
    if (layout.kind == Kind::optional) {
        put(static_cast<std::uint8_t>(count));
    } else {
        put(std::uint64_t{count});
    }
    if (layout.is_hashed()) {
        put(std::uint64_t{context_->order == HashedOrder::exact ? buckets : 0});
        write_hashed(layout, container);
    } else if (layout.container->each != nullptr) {
        layout.container->each(container, [&](std::size_t part, std::byte* element) {
            write(*layout.parts[part].layout, element);
        });
    } else {
        write(layout.element(), first, count);
    }
}

/// Writes the entries as they come, and then puts them in the order that the context asks for.
void ValueWriter::write_hashed(const Layout& layout, std::byte* container) {
    const std::size_t start = used_;
    std::vector<std::size_t> starts;
    layout.container->each(container, [&](std::size_t part, std::byte* element) {
        if (part == 0) {
            starts.push_back(used_ - start);
        }
        write(*layout.parts[part].layout, element);
    });
    const std::string written(reinterpret_cast<const char*>(out_->data()) + start, used_ - start);
    std::vector<std::string_view> entries;
    for (std::string_view rest = written; !starts.empty(); starts.pop_back()) {
        entries.push_back(rest.substr(starts.back()));
        rest = rest.substr(0, starts.back());
    }
    if (context_->order == HashedOrder::sorted) {
        std::ranges::sort(entries);
    }
    used_ = start;
    for (const std::string_view entry : entries) {
        std::memcpy(extend(entry.size()), entry.data(), entry.size());
    }
}

// NOLINTEND(misc-no-recursion)

} // namespace weft::detail

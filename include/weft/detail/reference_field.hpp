#pragma once

#include <weft/detail/component_type.hpp>
#include <weft/resource.hpp>

#include <memory>
#include <span>

namespace weft::detail {

/// A borrowed function from handles to handles. Users know it as `Builder::Rename`.
class HandleMap {
public:
    /// A handle with none of the bits in `filter` stays as it is, without a call.
    template <class Fn>
    explicit HandleMap(const Fn& fn, std::uint64_t filter = ~std::uint64_t{0})
        : fn_(&fn),
          call_([](const void* erased, Entity e) { return (*static_cast<const Fn*>(erased))(e); }),
          filter_(filter) {}

    [[nodiscard]] Entity operator()(Entity entity) const {
        return (entity.bits() & filter_) != 0 ? call_(fn_, entity) : entity;
    }

    /// The bits of which a handle must have one to change.
    [[nodiscard]] std::uint64_t filter() const { return filter_; }

    /// Renames the keys of a standard set or map. An entry whose key becomes null is erased.
    template <class Container>
    void keys(Container& container) const {
        constexpr bool is_map = requires { typename Container::mapped_type; };
        Container renamed; // Apart, since a new key may be the old key of another entry.
        for (auto at = container.begin(); at != container.end();) {
            Entity old;
            if constexpr (is_map) {
                old = at->first;
            } else {
                old = *at;
            }
            const Entity key = (*this)(old);
            if (const auto entry = at++; key != old) {
                auto node = container.extract(entry);
                if constexpr (is_map) {
                    node.key() = key;
                } else {
                    node.value() = key;
                }
                if (key) {
                    renamed.insert(std::move(node));
                }
            }
        }
        container.merge(renamed);
    }

private:
    const void* fn_;
    Entity (*call_)(const void*, Entity);
    std::uint64_t filter_;
};

/// Where a type holds handles: all that its layout shows, or one declaration by `Builder::refs`.
struct ReferenceField {
    void rename(std::byte* values, std::size_t count, HandleMap map) const noexcept {
        rename_each(closure.get(), values, count, map);
    }

    const ComponentType* owner;
    std::shared_ptr<const void> closure;
    void (*rename_each)(const void* closure, std::byte* values, std::size_t count, HandleMap map);
    bool is_member = false; ///< Whether it names one member, which the layout may show as well.
};

template <class T, class Fn>
ReferenceField make_reference_function(Fn fn) {
    constexpr bool fits = std::is_invocable_v<const Fn&, T&, HandleMap>;
    static_assert(fits, "weft: refs<T> takes a function of (T&, weft::Builder::Rename), which "
                        "cannot be 'mutable'");
    return {&resource_type<T>, std::make_shared<Fn>(std::move(fn)),
            [](const void* closure, std::byte* values, std::size_t count, HandleMap map) {
                if constexpr (fits) {
                    for (T& value : std::span(typed<T>(values), count)) {
                        (*static_cast<const Fn*>(closure))(value, map);
                    }
                }
            }};
}

template <class T, class Field>
ReferenceField make_reference_field(Field T::*member) {
    constexpr bool single = std::is_same_v<Field, Entity>;
    constexpr bool range = requires(Field& field) {
        { *std::begin(field) } -> std::same_as<Entity&>;
    };
    static_assert(single || range, "weft: refs takes members that are an Entity, or an array or "
                                   "vector of them, and not const; for others, give it a function");
    ReferenceField field = make_reference_function<T>([member](T& value, HandleMap rename) {
        if constexpr (single) {
            value.*member = rename(value.*member);
        } else if constexpr (range) {
            for (Entity& entity : value.*member) {
                entity = rename(entity);
            }
        }
    });
    field.is_member = true;
    return field;
}

} // namespace weft::detail

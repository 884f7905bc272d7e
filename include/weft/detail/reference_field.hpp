#pragma once

#include <weft/detail/component_type.hpp>

#include <memory>

namespace weft::detail {

class Births;

/// The real handle for a provisional one, or null; any other handle as it is.
Entity settle(const Births& births, Entity entity);

/// A member of a component that holds handles.
struct ReferenceField {
    const ComponentType* component;
    std::shared_ptr<const void> member;
    void (*settle_all)(const ReferenceField& field, std::byte* values, std::size_t count,
                       const Births& births);
};

template <class T, class Field>
ReferenceField make_reference_field(Field T::*member) {
    constexpr bool single = std::is_same_v<Field, Entity>;
    constexpr bool range = requires(Field& field) {
        { *std::begin(field) } -> std::same_as<Entity&>;
    };
    static_assert(single || range, "weft: refs takes members that are an Entity, or an array or "
                                   "vector of them, and not const");
    return {&component_type<T>, std::make_shared<Field T::*>(member),
            [](const ReferenceField& field, std::byte* values, std::size_t count,
               const Births& births) {
                const auto chosen = *static_cast<Field T::*const*>(field.member.get());
                for (T& value : std::span(typed<T>(values), count)) {
                    if constexpr (single) {
                        value.*chosen = settle(births, value.*chosen);
                    } else if constexpr (range) {
                        for (Entity& entity : value.*chosen) {
                            entity = settle(births, entity);
                        }
                    }
                }
            }};
}

} // namespace weft::detail

#pragma once

#include <weft/detail/component_type.hpp>

#include <memory>

namespace weft::detail {

/// A borrowed function from handles to handles.
class HandleMap {
public:
    template <class Fn>
    explicit HandleMap(const Fn& fn)
        : fn_(&fn),
          call_([](const void* erased, Entity e) { return (*static_cast<const Fn*>(erased))(e); }) {
    }

    Entity operator()(Entity entity) const { return call_(fn_, entity); }

private:
    const void* fn_;
    Entity (*call_)(const void*, Entity);
};

/// A member of a component that holds handles.
struct ReferenceField {
    const ComponentType* component;
    std::shared_ptr<const void> member;
    void (*rename_all)(const ReferenceField& field, std::byte* values, std::size_t count,
                       HandleMap rename);
};

template <class T, class Field>
ReferenceField make_reference_field(Field T::*member) {
    constexpr bool single = std::is_same_v<Field, Entity>;
    constexpr bool range = requires(Field& field) {
        { *std::begin(field) } -> std::same_as<Entity&>;
    };
    static_assert(single || range, "weft: refs takes members that are an Entity, or an array or "
                                   "vector of them, and not const");
    return {
        &component_type<T>, std::make_shared<Field T::*>(member),
        [](const ReferenceField& field, std::byte* values, std::size_t count, HandleMap rename) {
            const auto chosen = *static_cast<Field T::*const*>(field.member.get());
            for (T& value : std::span(typed<T>(values), count)) {
                if constexpr (single) {
                    value.*chosen = rename(value.*chosen);
                } else if constexpr (range) {
                    for (Entity& entity : value.*chosen) {
                        entity = rename(entity);
                    }
                }
            }
        }};
}

} // namespace weft::detail

#pragma once

#include "storage/registry.hpp"
#include "world/births.hpp"

#include <weft/error.hpp>

#include <vector>

namespace weft::detail {

/// The members that `Builder::refs` declared.
class References {
public:
    /// Throws Error if a type is not registered.
    References(const Registry& registry, const Blueprint& blueprint) : fields_(registry.size()) {
        for (const ReferenceField& field : blueprint.references) {
            try {
                fields_[index(registry.id_of(*field.component))].push_back(field);
            } catch (const Error& error) {
                throw Error(error.what() + std::string(", or if a component inherits the member "
                                                       "given to refs, write refs<Component>"));
            }
        }
    }

    /// Replaces each handle in these values with what `map` gives for it.
    void rename(const Component& component, std::byte* values, std::size_t count,
                HandleMap map) const noexcept {
        for (const ReferenceField& field : fields_[index(component.id)]) {
            field.rename_all(field, values, count, map);
        }
    }

    /// Replaces the provisional handles in values that have just been committed.
    void settle(const Component& component, std::byte* values, std::size_t count,
                const Births& births) const noexcept {
        const auto real = [&](Entity e) { return is_provisional(e) ? births.resolve(e) : e; };
        rename(component, values, count, HandleMap(real));
    }

private:
    std::vector<std::vector<ReferenceField>> fields_; ///< By component.
};

} // namespace weft::detail

#include "io/route.hpp"

#include "io/encoding.hpp"
#include "storage/type_name.hpp"

#include <algorithm>

namespace weft::detail {

Route route_for(const StoredType& stored, const Registry& registry, const char* noun,
                const std::vector<Conversion>& conversions) {
    const std::string title = std::string("the ") + noun + " '" + stored.name + "'";
    const auto named = std::ranges::find(registry.all(), stored.name, stored_name);
    const bool fits = named != registry.all().end() && stored_type(*named) == stored;

    for (const Conversion& conversion : conversions) {
        if (conversion.name != stored.name) {
            continue;
        }
        if (conversion.new_type == nullptr) {
            return {};
        }
        const Keeping keeping = conversion.old_codec.keeping;
        if (keeping != stored.keeping ||
            (keeping == Keeping::plain && conversion.old_type->size != stored.size)) {
            continue;
        }
        const auto target = std::ranges::find_if(registry.all(), [&](const Component& type) {
            return same_type(type, *conversion.new_type);
        });
        if (target == registry.all().end()) {
            throw Error("the conversion of " + title + " returns " +
                        type_name(*conversion.new_type) + ", which is no " + noun +
                        " of this world");
        }
        if (fits && named == target) {
            throw Error(title +
                        " is stored just as it is now, so its conversion would be applied " +
                        "to new files too; register the new type under another name");
        }
        return {&*target, &conversion};
    }

    if (named == registry.all().end()) {
        throw Error("it has " + title +
                    ", which is unknown to this world; register it under that " +
                    "name, or convert or drop it with Conversions");
    }
    if (!fits && named->codec.keeping != Keeping::transient) {
        throw Error(title + " was " + way_of(stored) + ", and here it is " +
                    way_of(stored_type(*named)) + "; convert it with Conversions");
    }
    return {&*named, nullptr};
}

} // namespace weft::detail

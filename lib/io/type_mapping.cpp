#include "io/type_mapping.hpp"

#include "io/encoding.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace weft::detail {

Values TypeMapping::decode(const StoredType& stored, std::span<const std::byte> section,
                           std::size_t count) const try {
    if (conversion == nullptr) {
        Codec codec = target->codec;
        if (codec.mode != StorageMode::transient) {
            codec.mode = stored.mode; // A snapshot copies the bytes of any type that it can.
        }
        return decode_values(is_resource ? movable_type(*target) : *target, codec, count, section);
    }
    const Values old = decode_values(*conversion->old_type, conversion->old_codec, count, section);
    Values values(is_resource ? *conversion->new_type : *target, count);
    values.build([&](std::byte* place, std::size_t i) { conversion->convert(place, old.at(i)); });
    return values;
} catch (const std::bad_alloc&) {
    throw;
} catch (const std::exception& error) {
    throw Error("'" + stored.name + "' is corrupt or has changed: " + error.what());
}

TypeMapping mapping_for(const StoredType& stored, const Registry& registry,
                        const std::vector<Conversion>& conversions) {
    const bool is_resource = registry.kind() == Registry::Kind::resources;
    const char* const noun = is_resource ? "resource" : "component";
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
        const StorageMode mode = conversion.old_codec.mode;
        if (mode != stored.mode ||
            (mode == StorageMode::plain && conversion.old_type->size != stored.size)) {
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
        return {&*target, &conversion, is_resource};
    }

    if (named == registry.all().end()) {
        throw Error("it has " + title +
                    ", which is unknown to this world; register it under that " +
                    "name, or convert or drop it with Conversions");
    }
    if (!fits && named->codec.mode != StorageMode::transient) {
        throw Error(title + " was " + way_of(stored) + ", and here it is " +
                    way_of(stored_type(*named)) + "; convert it with Conversions");
    }
    return {&*named, nullptr, is_resource};
}

} // namespace weft::detail

#include "io/values.hpp"

#include "io/value_writer.hpp"

#include <weft/error.hpp>

namespace weft::detail {

namespace {

/// Why Weft cannot store a type by itself, and what to do.
std::string explain_obstacle(const Registry& registry, const Component& type) {
    const auto [part, path] = type.find_obstacle();
    const std::string whole = type_name(type);
    if (whole.starts_with("weft::Grid<") || whole.starts_with("weft::GroupBy<")) {
        return "it is an index, which each frame can build again; register it as weft::transient";
    }
    const std::string subject = path.empty() && part == type.layout.get()
                                    ? "it"
                                    : whole + path + " (" + type_name(*part) + ")";
    const bool holds_address = static_cast<bool>(
        find_part(*type.layout, [](const Layout& any) { return any.facts->holds_address; }));
    const std::string cause =
        part->is_container()
            ? "the elements of " + subject + " have no default constructor; add one"
        : part->has_own_destructor
            ? subject + " has a destructor or assignment of its own, and so may own something; if "
                        "its members are all there is to it, list them with weft::describe"
        : part->kind != Kind::opaque
            ? "it needs a default constructor and a move constructor; add those"
        : part->facts->holds_address
            ? subject + " holds an address; leave that out with weft::describe"
            : "it cannot see inside " + (subject == "it" ? whole : subject) +
                  "; list the members with weft::describe";
    return cause + ", or register it as " + registry.builder_call() + "<" + whole +
           ">(\"a name\", how), where how is " +
           (type.codec.is_trivial && !holds_address ? "weft::plain, " : "") +
           "weft::serialized or weft::transient" +
           (registry.kind() == Registry::Kind::resources
                ? "; if it has a value, that comes before the name"
                : "");
}

void encode_plain(const Component& type, ValueList values, const WriteContext& context,
                  Bytes& out) {
    out.resize(values.size() * type.size);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (type.value_mask.empty()) {
            copy_small(&out[i * type.size], values.at(i, type.size), type.size);
        } else {
            copy_masked(&out[i * type.size], values.at(i, type.size), type.value_mask);
        }
    }
    use_real_handles(type, out.data(), values.size(), context);
}

void encode_memberwise(const Component& type, ValueList values, const WriteContext& context,
                       Bytes& out) {
    ValueWriter writer(out, context);
    // Opaque members come without their padding in a copy. Only a plain type has such a mask.
    std::optional<Values> copy;
    if (!type.value_mask.empty()) {
        copy.emplace(type, 1);
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (copy) {
            copy_masked(copy->at(0), values.at(i, type.size), type.value_mask);
        }
        writer.write(*type.layout, copy ? copy->at(0) : values.at(i, type.size));
    }
}

/// The length of each value, and then the values.
void encode_serialized(const Component& type, ValueList values, WriteContext& context, Bytes& out) {
    std::vector<std::byte*> each(values.size());
    for (std::size_t i = 0; i < each.size(); ++i) {
        each[i] = values.at(i, type.size);
    }
    std::vector<std::uint64_t> lengths(values.size());
    out.resize(values.size() * sizeof(std::uint64_t));
    type.codec.write(each, lengths.data(), out, context);
    std::ranges::copy(std::as_bytes(std::span(lengths)), out.begin());
}

} // namespace

void require_storable(const Registry& registry, const Component& type, const char* call) {
    if (type.codec.mode == StorageMode::unstated) {
        throw Error(std::string("weft: ") + call + " does not know how to store " + type.name +
                    ": " + explain_obstacle(registry, type));
    }
}

void encode_values(const Component& type, ValueList values, WriteContext& context, Bytes& section) {
    section.clear();
    if (type.codec.mode == StorageMode::plain) {
        encode_plain(type, values, context, section);
    } else if (type.codec.mode == StorageMode::memberwise) {
        encode_memberwise(type, values, context, section);
    } else if (type.codec.mode == StorageMode::serialized) {
        encode_serialized(type, values, context, section);
    }
}

void use_real_handles(const Component& type, std::byte* copies, std::size_t count,
                      const WriteContext& context) {
    if (context.provisional != nullptr) {
        const auto latest = [&](Entity old) { return context.written(old); };
        for (const ReferenceField& field : type.references) {
            field.rename(copies, count, HandleMap(latest, provisional_bit));
        }
    }
}

SerializedSection::SerializedSection(std::span<const std::byte> section, std::size_t count) {
    bool fits = count <= section.size() / sizeof(std::uint64_t);
    if (fits) {
        lengths.resize(count);
        const std::span<std::byte> raw = std::as_writable_bytes(std::span(lengths));
        std::ranges::copy(section.first(raw.size()), raw.begin());
        values = section.subspan(raw.size());
    }
    std::uint64_t left = values.size();
    for (const std::uint64_t length : lengths) {
        fits &= length <= left;
        left -= length;
    }
    if (!fits || left != 0) {
        throw Error("the lengths of its values do not add up");
    }
}

Decoder::Decoder(const Component& target, StorageMode way) : type(&target), mode(way) {
    if (mode == StorageMode::memberwise) {
        reader = std::make_shared<ValueReader>(*target.layout, *target.layout, target.name);
    }
}

Values Decoder::decode(std::span<const std::byte> section, std::size_t count,
                       ReadContext& context) const {
    const Codec& codec = type->codec;
    const auto default_built = [&] {
        Values values(type->movable(), count);
        values.build([&](std::byte* place, std::size_t /*i*/) { type->build_default(place); });
        return values;
    };
    if (mode == StorageMode::plain) {
        require_sound(section.size() == count * type->size, "its values have the wrong length");
        Values values(*type, count);
        std::ranges::copy(section, values.at(0));
        return values;
    }
    if (mode == StorageMode::serialized) {
        const SerializedSection stored(section, count);
        if (Values values = default_built();
            codec.read(values.at(0), stored.lengths, stored.values, context)) {
            return values;
        }
        const ScopedValue other_way(context.deferments, Deferments::cumulative);
        Values values = default_built();
        codec.read(values.at(0), stored.lengths, stored.values, context);
        return values;
    }
    Values values = default_built();
    if (mode == StorageMode::memberwise) {
        ValueStream in(section);
        reader->read(in, values.at(0), count, context);
        require_sound(in.rest().empty(), "its values end too late");
    }
    return values;
}

} // namespace weft::detail

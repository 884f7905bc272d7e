#include "io/stored_objects.hpp"

#include "io/stored_layout.hpp"
#include "io/value_reader.hpp"
#include "io/value_writer.hpp"
#include "world/core.hpp"

namespace weft::detail {

namespace {

constexpr std::string_view steps_prefix = "weft.steps.";

bool can_be_stored(const Layout& member) {
    const auto may_hold_address = [](const Layout& part) {
        return (part.kind == Kind::opaque && !part.facts->is_self_contained) ||
               part.has_own_destructor;
    };
    return !find_part(member, may_hold_address) && !find_unfillable(member);
}

/// The layout of an object, less the members that cannot be stored.
struct StoredPartOfObject {
    explicit StoredPartOfObject(const OwnedState* state) {
        layout.kind = Kind::record;
        if (state != nullptr) {
            whole = make_layout(state->outline);
            layout.parts = whole->kind == Kind::record
                               ? whole->parts
                               : std::vector<Layout::Part>{{"captures", 0, whole.get()}};
            is_all = std::erase_if(layout.parts, [](const Layout::Part& member) {
                         return !can_be_stored(*member.layout);
                     }) == 0;
        }
    }

    SharedLayout whole;
    Layout layout;
    bool is_all = true;
};

Bytes write_object(const OwnedState& state, const Core& core) {
    const StoredPartOfObject object(&state);
    FieldWriter writer;
    if (!object.layout.parts.empty()) {
        transfer_layout(writer, {object.whole, &object.layout});
        const WriteContext context{HashedOrder::exact, &core.provisional_map};
        ValueWriter(writer.out, context)
            .write(object.layout, static_cast<const std::byte*>(state.object));
    }
    return std::move(writer.out);
}

/// `rules` have whole paths, from "weft.steps." on.
bool read_object(const Bytes& bytes, const std::string& name, std::span<const MemberRule> rules,
                 const OwnedState* state, void* copy) {
    std::vector<MemberRule> own_rules;
    for (const auto& [from, to] : rules) {
        if (from == name && !to) {
            return false;
        }
        if (from.starts_with(name + '.')) {
            own_rules.push_back({from.substr(name.size()),
                                 to && to->starts_with(name) ? to->substr(name.size()) : to});
        }
    }
    FieldReader fields{bytes};
    SharedLayout stored;
    transfer_layout(fields, stored);
    require_sound(stored != nullptr && stored->kind == Kind::record, "a system has no members");

    const StoredPartOfObject object(state);
    ValueStream in(fields.rest);
    ReadContext context;
    ValueReader(*stored, object.layout, name, own_rules)
        .read(in, static_cast<std::byte*>(copy), 1, context);

    const auto was_stored = [&](const Layout::Part& member) {
        return std::ranges::any_of(stored->parts, [&](const Layout::Part& old) {
            return apply_rules(own_rules, '.' + old.name) == '.' + member.name;
        });
    };
    return object.is_all && std::ranges::all_of(object.layout.parts, was_stored);
}

} // namespace

ObjectCodec make_object_codec(std::span<const Conversion> conversions) {
    std::vector<MemberRule> rules;
    for (const Conversion& conversion : conversions) {
        if (conversion.old_type == nullptr && conversion.name.starts_with(steps_prefix)) {
            rules.push_back({conversion.name, conversion.new_name});
        }
    }
    return {&write_object, [rules](const Bytes& bytes, const std::string& step,
                                   const OwnedState* state, void* copy) {
                return read_object(bytes, std::string(steps_prefix) + step, rules, state, copy);
            }};
}

} // namespace weft::detail

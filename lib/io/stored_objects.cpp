#include "io/stored_objects.hpp"

#include "io/stored_layout.hpp"
#include "io/value_reader.hpp"
#include "io/value_writer.hpp"
#include "world/core.hpp"

namespace weft::detail {

namespace {

struct StoredMember {
    std::string name;
    SharedLayout layout;
    Bytes value;
};

template <class Coder, class AnyMembers>
void transfer_members(Coder& coder, AnyMembers& members) {
    coder.list(members, [&](auto& member) {
        coder.text(member.name);
        transfer_layout(coder, member.layout);
        coder.list(member.value, [&](auto& byte) { coder.number(byte); });
    });
}

/// A closure is opaque, and so is its own only member.
std::vector<Layout::Part> members_of(const Layout& object) {
    return object.kind == Kind::record ? object.parts : std::vector<Layout::Part>{{"", 0, &object}};
}

bool can_be_stored(const Layout& member) {
    const auto may_hold_address = [](const Layout& part) {
        return (part.kind == Kind::opaque && !part.facts->is_self_contained) ||
               part.has_own_destructor;
    };
    return !find_part(member, may_hold_address) && !find_unfillable(member);
}

Bytes write_object(const OwnedState& state, const Core& core) {
    const SharedLayout object = make_layout(state.outline);
    const WriteContext context{HashedOrder::exact, &core.provisional_map};
    std::vector<StoredMember> members;
    for (const auto& [name, offset, layout] : members_of(*object)) {
        if (can_be_stored(*layout)) {
            members.push_back({name, {object, layout}, {}});
            ValueWriter(members.back().value, context)
                .write(*layout, static_cast<const std::byte*>(state.object) + offset);
        }
    }
    FieldWriter writer;
    transfer_members(writer, members);
    return std::move(writer.out);
}

/// Returns false if the member is now of a type that the stored one cannot become.
bool read_member(const StoredMember& stored, const Layout& layout, std::byte* member) {
    std::optional<ValueReader> reader;
    try {
        reader.emplace(*stored.layout, layout, stored.name);
    } catch (const Error&) {
        return false;
    }
    ValueStream in(stored.value);
    ReadContext context;
    reader->read(in, member, 1, context);
    return true;
}

ObjectCodec::Outcome read_object(const Bytes& bytes, const OwnedState& state, void* copy) try {
    std::vector<StoredMember> members;
    FieldReader reader{bytes};
    transfer_members(reader, members);

    const SharedLayout object = make_layout(state.outline);
    bool is_whole = true;
    for (const auto& [name, offset, layout] : members_of(*object)) {
        const auto stored = std::ranges::find(members, name, &StoredMember::name);
        is_whole &= stored != members.end() && stored->layout != nullptr &&
                    can_be_stored(*layout) &&
                    read_member(*stored, *layout, static_cast<std::byte*>(copy) + offset);
    }
    return is_whole ? ObjectCodec::Outcome::whole : ObjectCodec::Outcome::in_part;
} catch (const Error&) {
    return ObjectCodec::Outcome::failed;
}

} // namespace

const ObjectCodec object_codec{&write_object, &read_object};

} // namespace weft::detail

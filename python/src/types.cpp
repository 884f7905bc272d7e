// Building a world, and listing its types. A member crosses as the tuple of its name, kind, length,
// members and enumerators; on the way out, its offset and size follow.

#include "values.hpp"

#include <pybind11/stl.h>

namespace weft::binding {

namespace {

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of a type.

std::vector<dynamic::Member> members_from(const py::list& given) {
    std::vector<dynamic::Member> members(given.size());
    for (std::size_t i = 0; dynamic::Member & member : members) {
        const py::tuple parts = given[i++];
        member.name = parts[0].cast<std::string>();
        member.kind = static_cast<Kind>(parts[1].cast<std::uint8_t>());
        member.length = parts[2].cast<std::size_t>();
        member.members = members_from(parts[3]);
        for (const auto& [value, name] : parts[4].cast<std::map<std::size_t, std::string>>()) {
            member.enumerators.push_back({name, value});
        }
    }
    return members;
}

py::list list_of(const std::vector<dynamic::Member>& members) {
    py::list all;
    for (const dynamic::Member& member : members) {
        std::map<std::size_t, std::string> names;
        for (const auto& [name, value] : member.enumerators) {
            names[value] = name;
        }
        all.append(py::make_tuple(member.name, static_cast<int>(member.kind), member.length,
                                  list_of(member.members), names, member.offset, member.size));
    }
    return all;
}

// NOLINTEND(misc-no-recursion)

} // namespace

void bind_types(py::module_& module, WorldClass& world) {
    py::class_<Builder>(module, "Builder")
        .def(py::init())
        .def("component",
             [](Builder& builder, const std::string& name, const py::list& members,
                bool is_toggled) {
                 builder.with_dynamic(name, members_from(members));
                 if (is_toggled) {
                     builder.toggled(name);
                 }
             })
        .def("relation",
             [](Builder& builder, const std::string& name, const py::list& members,
                std::array<bool, 4> rules) {
                 builder.dynamic_relation(name, members_from(members),
                                          {rules[0], rules[1], rules[2], rules[3]});
             })
        .def("build", [](const Builder& builder) {
            const auto own = std::make_shared<World>(builder.build());
            return std::make_shared<SharedWorld>(own, *own);
        });

    world.def("types", [](const SharedWorld& shared, std::uint8_t role) {
        py::list all;
        for (const dynamic::Type& type : dynamic::Type::all(shared.world, dynamic::Role{role})) {
            all.append(
                py::make_tuple(type.name(), type.size(), is_flat(type), list_of(type.members())));
        }
        return all;
    });
    world.def(
        "default_bytes", [](const SharedWorld& shared, const std::string& name, std::uint8_t role) {
            return to_python(dynamic::Value({shared.world, name, dynamic::Role{role}}).bytes());
        });
}

} // namespace weft::binding

// The calls that change entities, links and resources. Each checks all that it was given first, so
// one that is refused has changed nothing.

#include "values.hpp"

#include <weft/limits.hpp>

#include <pybind11/stl.h>

#include <deque>

namespace weft::binding {

namespace {

using NamedValues = std::vector<std::pair<std::string, py::object>>;

std::deque<Incoming> components_in(const World& world, const NamedValues& given) {
    std::deque<Incoming> all;
    for (const auto& [name, values] : given) {
        all.emplace_back(dynamic::Type(world, name), values);
    }
    return all;
}

/// `per_row` handles make a row.
void require_alive(const World& world, std::span<const Entity> handles, std::size_t per_row = 1) {
    for (std::size_t i = 0; i < handles.size(); ++i) {
        if (!world.alive(handles[i])) {
            throw Error("weft: row " + std::to_string(i / per_row) + " has the handle " +
                        std::to_string(handles[i].bits()) + ", which is no living entity's");
        }
    }
}

std::vector<dynamic::Value> row_of(const std::deque<Incoming>& components, std::size_t row) {
    std::vector<dynamic::Value> values;
    for (const Incoming& component : components) {
        values.push_back(component.at(row));
    }
    return values;
}

void spawn_into(World& world, std::deque<Incoming>& components, std::span<std::byte> handles) {
    const std::size_t count = handles.size() / sizeof(Entity);
    std::vector<dynamic::ValueArray> arrays;
    std::deque<std::vector<std::byte>> repeated;
    for (Incoming& component : components) {
        component.prepare(count);
        if (const BorrowedBytes* const array = component.whole_array(count)) {
            arrays.push_back({component.type, array->bytes()});
        } else if (is_flat(component.type)) {
            const dynamic::Value value = component.at(0);
            std::vector<std::byte>& bytes = repeated.emplace_back();
            for (std::size_t i = 0; i < count && component.type.size() > 0; ++i) {
                bytes.insert(bytes.end(), value.bytes().begin(), value.bytes().end());
            }
            arrays.push_back({component.type, bytes});
        }
    }
    std::byte* next = handles.data();
    const auto list = [&](std::span<const Entity> born) {
        next = std::ranges::copy(std::as_bytes(born), next).out;
    };
    world.edit([&](World& /*same*/) {
        if (arrays.size() == components.size()) {
            // A hook can only stage, so all of them are still there.
            const IdSet born = dynamic::spawn_from(world, count, arrays);
            return world.query().in(born).serial().spans(
                [&](std::span<const Entity> run) { list(run); });
        }
        for (std::size_t row = 0; row < count; ++row) {
            const Entity born = dynamic::spawn(world, row_of(components, row));
            list({&born, 1});
        }
    });
}

/// Only an acyclic relation can refuse a link between the living. It is exclusive too, so each link
/// has replaced at most one other, which this puts back.
void link_all(World& world, std::span<const Entity> ends, const Incoming& values) {
    std::vector<std::vector<dynamic::Link>> replaced;
    std::size_t row = 0;
    try {
        for (; row < ends.size() / 2; ++row) {
            if (values.type.options().acyclic) {
                replaced.push_back(dynamic::links_from(world, ends[2 * row], values.type));
            }
            dynamic::link(world, ends[2 * row], ends[2 * row + 1], values.at(row));
        }
    } catch (const Error& error) {
        for (std::size_t undone = std::min(row, replaced.size()); undone-- > 0;) {
            dynamic::unlink(world, ends[2 * undone], ends[2 * undone + 1], values.type);
            for (const auto& [target, value] : replaced[undone]) {
                dynamic::link(world, ends[2 * undone], target, value);
            }
        }
        throw Error("weft: row " + std::to_string(row) + ':' + std::string(error.what()).substr(5));
    }
}

} // namespace

void bind_changes(WorldClass& world) {
    world.def("spawn", [](SharedWorld& shared, std::size_t count, const NamedValues& given) {
        if (count > max_entities) {
            throw Error("weft: a world holds at most " + std::to_string(max_entities) +
                        " entities");
        }
        std::deque<Incoming> components = components_in(shared.world, given);
        py::buffer handles = allocate(count * sizeof(Entity));
        const BorrowedBytes place(handles, true);
        shared.use([&] { spawn_into(shared.world, components, place.bytes()); });
        return handles;
    });

    world.def("attach", [](SharedWorld& shared, const py::buffer& to, const NamedValues& given) {
        const std::vector<Entity> handles = handles_in(to);
        std::deque<Incoming> components = components_in(shared.world, given);
        shared.use([&] {
            std::ranges::for_each(components, [&](Incoming& one) { one.prepare(handles.size()); });
            shared.world.edit([&](World& held) {
                require_alive(held, handles);
                if (components.size() == 1 && components[0].type.size() == 0) {
                    return dynamic::attach(held, held.select(handles), components[0].at(0));
                }
                for (std::size_t row = 0; row < handles.size(); ++row) {
                    dynamic::attach(held, handles[row], row_of(components, row));
                }
            });
        });
    });

    world.def("detach", [](SharedWorld& shared, const py::buffer& from,
                           const std::vector<std::string>& names) {
        const std::vector<Entity> handles = handles_in(from);
        const std::vector<dynamic::Type> types = components_named(shared.world, names);
        shared.use([&] {
            const IdSet ids = shared.world.select(handles);
            for (const dynamic::Type& type : types) {
                dynamic::detach(shared.world, ids, type);
            }
        });
    });

    world.def("remove", [](SharedWorld& shared, const py::buffer& given) {
        const std::vector<Entity> handles = handles_in(given);
        std::size_t removed = 0;
        shared.use([&] { removed = shared.world.remove(shared.world.select(handles)); });
        return removed;
    });

    world.def("link", [](SharedWorld& shared, const std::string& name, const py::buffer& pairs,
                         const py::object& given) {
        const std::vector<Entity> ends = handles_in(pairs);
        Incoming values({shared.world, name, dynamic::Role::relation}, given);
        shared.use([&] {
            values.prepare(ends.size() / 2);
            shared.world.edit([&](World& held) {
                require_alive(held, ends, 2);
                link_all(held, ends, values);
            });
        });
    });

    world.def("unlink", [](SharedWorld& shared, const std::string& name, const py::buffer& pairs) {
        const std::vector<Entity> ends = handles_in(pairs);
        const dynamic::Type relation(shared.world, name, dynamic::Role::relation);
        shared.use([&] {
            shared.world.edit([&](World& held) {
                for (std::size_t i = 0; i + 1 < ends.size(); i += 2) {
                    dynamic::unlink(held, ends[i], ends[i + 1], relation);
                }
            });
        });
    });

    world.def("set_resource",
              [](SharedWorld& shared, const std::string& name, const py::object& given) {
                  Incoming value({shared.world, name, dynamic::Role::resource}, given);
                  shared.use([&] {
                      value.prepare(1);
                      dynamic::set_resource(shared.world, value.at(0));
                  });
              });
}

} // namespace weft::binding

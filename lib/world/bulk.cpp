#include "platform/platform.hpp"
#include "world/guards.hpp"
#include "world/pass.hpp"
#include "world/structure/reshaping.hpp"
#include "world/structure/spawning.hpp"

#include <weft/bulk.hpp>
#include <weft/get_or_create.hpp>
#include <weft/lookup.hpp>

namespace weft::detail {

namespace {

/// Calls `build(i)` for each new row of a table in turn, on this thread. If it throws, the rows
/// built so far are destroyed.
template <class Build>
void build_in_order(const Table& table, std::size_t count, Build build) {
    std::size_t built = 0;
    try {
        for (; built < count; ++built) {
            build(built);
        }
    } catch (...) {
        while (built-- > 0) {
            table.drop_values(table.end() + built);
        }
        throw;
    }
}

/// For each column of the table, the way to copy it; null if it is trivial.
std::vector<Construct> find_copiers(const Core& core, const Table& table, ComponentTypes copyable,
                                    std::span<const Construct> copies) {
    std::vector<Construct> by_id(core.registry->size());
    for (std::size_t i = 0; i < copyable.size(); ++i) {
        by_id[index(core.registry->id_of(*copyable[i]))] = copies[i];
    }
    std::vector<Construct> copiers;
    for (const Column& column : table.columns()) {
        const Component& component = *column.component;
        if (!component.is_trivial() && by_id[index(component.id)] == nullptr) {
            throw Error("weft: cannot clone " + component.name + ", which is not trivially " +
                        "copyable; name it, as in clone<" + type_name(component) + ">");
        }
        copiers.push_back(component.is_trivial() ? nullptr : by_id[index(component.id)]);
    }
    return copiers;
}

void copy_row(const Table& table, std::span<const Construct> copiers, Row to, Row from) {
    const std::span<const Column> columns = table.columns();
    std::size_t i = 0;
    try {
        for (; i < columns.size(); ++i) {
            copiers[i] != nullptr
                ? copiers[i](columns[i].at(to), columns[i].at(from))
                : columns[i].component->relocate(columns[i].at(to), columns[i].at(from));
        }
    } catch (...) {
        while (i-- > 0) {
            columns[i].component->drop(columns[i].at(to));
        }
        throw;
    }
}

} // namespace

std::size_t common_size(ComponentTypes types, std::initializer_list<std::size_t> sizes) {
    const std::size_t first = *sizes.begin();
    for (std::size_t i = 0; const std::size_t size : sizes) {
        if (size != first) {
            throw Error("weft: spawn_from was given " + std::to_string(first) + " of " +
                        type_name(*types[0]) + ", but " + std::to_string(size) + " of " +
                        type_name(*types[i]));
        }
        ++i;
    }
    return first;
}

IdSet spawn_generated(World& world, const Shape& shape, std::size_t count, Closure generator) {
    Core& core = Core::of(world);
    PassCommands pass_commands;
    const StructuralCall call(core, "spawn_n");
    const ComponentMask mask = core.registry->mask_of(shape.types);
    if (count == 0) {
        return SetState::make(core, RowSet{});
    }
    Spawning spawning(core, mask, count);
    IdSet born = spawning.entities();
    const Table& table = spawning.table();
    std::vector<std::byte*> columns;
    for (const ComponentType* type : shape.types) {
        columns.push_back(table.column(core.component(*type)).at(table.end()));
    }

    const auto as_closure = [&](Range range, auto body) {
        run_as_closure({&core, generator.kernel, "spawn_n"},
                       {&pass_commands, OrderTag{range.begin}}, body);
    };
    const auto generate = [&](std::size_t first, std::size_t rows) {
        generator.kernel->dense(generator.object, {columns.data(), first, rows});
    };
    if (table.is_trivial()) {
        core.partitioner.run(*generator.kernel, count, [&](Range range) {
            as_closure(range, [&] { generate(range.begin, range.size()); });
        });
    } else {
        as_closure({0, count},
                   [&] { build_in_order(table, count, [&](std::size_t i) { generate(i, 1); }); });
    }
    pass_commands.post_after(call.thread().thread_commands());
    spawning.finish();
    return born;
}

IdSet spawn_clones(World& world, Entity original, std::size_t count, ComponentTypes copyable,
                   std::span<const Construct> copies) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "clone");
    const Location* const found = core.storage.entities.find(original);
    if (found == nullptr) {
        throw Error("weft: cannot clone " + name_of(original) + ": it is dead");
    }
    const Row row = found->row;
    const Table& table = core.storage.tables[found->table];
    const std::vector<Construct> copiers = find_copiers(core, table, copyable, copies);

    Spawning spawning(core, table.mask(), count);
    IdSet born = spawning.entities();
    const auto copy = [&](std::size_t i) { copy_row(table, copiers, table.end() + i, row); };
    if (table.is_trivial()) {
        core.workers.for_each_row_nothrow(count, table.row_bytes(), copy);
    } else {
        build_in_order(table, count, copy);
    }
    spawning.finish();
    return born;
}

std::size_t run_lookup(World& world, std::span<const Entity> handles, std::size_t room,
                       Closure closure) {
    Core& core = Core::of(world);
    const Component& component = core.component(*closure.kernel->parameters[0].type);
    if (room != handles.size()) {
        throw Error("weft: a lookup of " + component.name + " has " +
                    std::to_string(handles.size()) + " handles, but room for " +
                    std::to_string(room));
    }
    RunningPass pass(core, closure);
    pass.claim();
    std::atomic<std::size_t> found = 0;
    pass.parallel_for({0, handles.size()}, [&](Range range) {
        // Each handle costs two cache misses, the second of which depends on the first. Taking each
        // step for a whole batch lets the misses overlap.
        std::array<std::byte*, 128> values{};
        std::size_t hits = 0;
        for (std::size_t first = range.begin; first < range.end; first += values.size()) {
            const std::span batch =
                handles.subspan(first, std::min(values.size(), range.end - first));
            for (const Entity entity : batch) {
                core.storage.entities.prefetch(entity);
            }
            for (std::size_t i = 0; i < batch.size(); ++i) {
                values[i] = core.storage.find(batch[i], component);
                prefetch(values[i]);
                hits += values[i] != nullptr ? 1U : 0U;
            }
            closure.kernel->dense(closure.object, {values.data(), first, batch.size()});
        }
        found += hits;
    });
    pass.finish();
    return found;
}

std::byte* get_or_attach(World& world, Entity entity, const ComponentType& type, Value value) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "get_or_create");
    if (const Component& component = core.component(type);
        core.storage.find(entity, component) == nullptr) {
        attach_to_entity(core, entity, component, value);
    }
    return find_claimed(core, entity, {.type = &type, .writes = true, .required = true});
}

} // namespace weft::detail

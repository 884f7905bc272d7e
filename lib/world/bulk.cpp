// The calls that create many entities at once.

#include "world/pass.hpp"
#include "world/transaction.hpp"

#include <weft/bulk.hpp>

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
    std::vector<ComponentId> named;
    for (const ComponentType* type : copyable) {
        named.push_back(core.registry->id_of(*type));
    }
    std::vector<Construct> copiers;
    for (const Column& column : table.columns()) {
        const Component& component = *column.component;
        const auto place =
            static_cast<std::size_t>(std::ranges::find(named, component.id) - named.begin());
        if (!component.is_trivial() && place == named.size()) {
            throw Error("weft: cannot clone " + component.name + ", which is not trivially " +
                        "copyable; name it, as in clone<" + type_name(component) + ">");
        }
        copiers.push_back(component.is_trivial() ? nullptr : copies[place]);
    }
    return copiers;
}

void copy_row(const Table& table, std::span<const Construct> copiers, Row to, Row from) {
    const std::span<const Column> columns = table.columns();
    std::size_t i = 0;
    try {
        for (; i < columns.size(); ++i) {
            if (copiers[i] != nullptr) {
                copiers[i](columns[i].at(to), columns[i].at(from));
            } else {
                columns[i].component->relocate(columns[i].at(to), columns[i].at(from));
            }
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
    Pass pass(core, generator, Threading::parallel); // Before the lock, as in a ClaimedPass.
    const StructuralCall call(core, "spawn_n");
    const ComponentMask mask = core.registry->mask_of(shape.types);
    if (count == 0) {
        return core.no_entities;
    }
    Transaction transaction(core);
    const Table& table = transaction.table_for(mask);
    transaction.create(table, count, {});
    transaction.prepare();
    IdSet born = transaction.new_entities();

    std::vector<std::byte*> columns;
    for (const ComponentType* type : shape.types) {
        columns.push_back(table.column(core.component(*type)).at(table.end()));
    }
    const auto generate = [&](std::size_t first, std::size_t rows) {
        generator.kernel->dense(generator.object, {columns.data(), first, rows});
    };
    const PassContext context{.structural_call = "spawn_n"};
    if (table.is_trivial()) {
        pass.split(context, {0, count}, [&](Range range) { generate(range.begin, range.size()); });
    } else {
        pass.run_part(context, 0, [&] {
            build_in_order(table, count, [&](std::size_t i) { generate(i, 1); });
        });
    }
    pass.commands().post_after(call.thread().thread_commands());
    transaction.apply();
    transaction.finish();
    return born;
}

IdSet spawn_clones(World& world, Entity original, std::size_t count, ComponentTypes copyable,
                   std::span<const Construct> copies) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "clone");
    const Location* const found = core.storage().entities.find(original);
    if (found == nullptr) {
        throw Error("weft: cannot clone " + name_of(original) + ": it is dead");
    }
    const Row row = found->row;
    const Table& table = core.storage().tables[found->table];
    const std::vector<Construct> copiers = find_copiers(core, table, copyable, copies);
    Transaction transaction(core);
    transaction.create(table, count, {});
    transaction.prepare();
    IdSet born = transaction.new_entities();

    const auto copy = [&](std::size_t i) { copy_row(table, copiers, table.end() + i, row); };
    if (table.is_trivial()) {
        core.workers.for_each_row_nothrow(count, table.row_bytes(), copy);
    } else {
        build_in_order(table, count, copy);
    }
    transaction.apply();
    transaction.finish();
    return born;
}

} // namespace weft::detail

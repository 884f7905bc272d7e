// The calls that create many entities at once.

#include "change/transaction.hpp"
#include "pass/pass.hpp"

#include <weft/bulk.hpp>

namespace weft::detail {

namespace {

/// Where the values of new rows are built: at the end of their table, or for a toggled component
/// in an array from which the transaction moves them.
class NewRows : NonCopyable {
public:
    /// Describes the rows to the transaction, and prepares that.
    NewRows(const Core& core, Transaction& transaction, const ComponentMask& mask,
            std::size_t count)
        : columns_(make_columns(*core.registry, mask)),
          toggled_(make_columns(*core.registry, mask & core.registry->toggled())), count_(count) {
        const Table& table = transaction.table_for(mask);
        const Row first = transaction.create(table, count, {});
        transaction.add_toggled(table, first, count, mask, {toggled_});
        transaction.prepare();
        if (!toggled_.empty() && count > 0) {
            const ColumnLayout layout(toggled_, count, 0);
            memory_ =
                Allocation(*std::pmr::new_delete_resource(), layout.bytes(), layout.alignment());
            layout.place(toggled_, memory_.data());
        }

        auto next_toggled = toggled_.begin();
        for (Column& column : columns_) {
            column.data = column.component->is_toggled ? (next_toggled++)->data
                                                       : table.column(*column.component).at(first);
        }
    }

    /// In order of id. Their rows count from 0.
    [[nodiscard]] std::span<const Column> columns() const { return columns_; }
    /// Null for a tag.
    [[nodiscard]] std::byte* start_of(const Component& component) const {
        const auto found = std::ranges::find(columns_, &component, &Column::component);
        return found != columns_.end() ? found->data : nullptr;
    }
    [[nodiscard]] bool is_trivial() const {
        return std::ranges::all_of(columns_,
                                   [](const Column& c) { return c.component->is_trivial(); });
    }

    /// Calls `build(i)` for each row in turn, on this thread. If it throws, the rows built so far
    /// are destroyed.
    template <class Build>
    void build_in_order(Build build) const {
        std::size_t built = 0;
        try {
            for (; built < count_; ++built) {
                build(built);
            }
        } catch (...) {
            while (built-- > 0) {
                for (const Column& column : columns_) {
                    column.component->drop(column.at(Row{} + built));
                }
            }
            throw;
        }
    }

private:
    std::vector<Column> columns_;
    std::vector<Column> toggled_;
    Allocation memory_;
    std::size_t count_;
};

/// One value of the entity that is cloned.
struct Original {
    const Component* component;
    Construct copy; ///< Null if it is trivial.
    std::byte* value = nullptr;
};

/// For each of the components that is no tag, in order of id.
std::vector<Original> find_copiers(const Core& core, const ComponentMask& mask,
                                   ComponentTypes copyable, std::span<const Construct> copies) {
    std::vector<ComponentId> named;
    for (const ComponentType* type : copyable) {
        named.push_back(core.registry->id_of(*type));
    }
    std::vector<Original> originals;
    for (const Column& column : make_columns(*core.registry, mask)) {
        const Component& component = *column.component;
        const auto place =
            static_cast<std::size_t>(std::ranges::find(named, component.id) - named.begin());
        if (!component.is_trivial() && place == named.size()) {
            throw Error("weft: cannot clone " + component.name + ", which is not trivially " +
                        "copyable; name it, as in clone<" + type_name(component) + ">");
        }
        originals.push_back({&component, component.is_trivial() ? nullptr : copies[place]});
    }
    return originals;
}

void copy_row(std::span<const Column> columns, Row to, std::span<const Original> originals) {
    std::size_t i = 0;
    try {
        for (; i < columns.size(); ++i) {
            if (originals[i].copy != nullptr) {
                originals[i].copy(columns[i].at(to), originals[i].value);
            } else {
                columns[i].component->relocate_one(columns[i].at(to), originals[i].value);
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
    // The pass is destroyed after the lock is released, since it may drop staged values, whose
    // destructors may call the world.
    Pass pass(core, generator, Threading::parallel);
    const StructuralCall call(core, "spawn_n");
    const ComponentMask mask = core.registry->mask_of(shape.types);
    if (count == 0) {
        return core.no_entities;
    }
    Transaction transaction(core);
    const NewRows rows(core, transaction, mask, count);
    IdSet born = transaction.new_entities();

    std::vector<std::byte*> columns;
    for (const ComponentType* type : shape.types) {
        columns.push_back(rows.start_of(core.component(*type)));
    }
    pass.start_draws();
    columns.push_back(bytes_of(pass.bound().draws));
    const auto generate = [&](std::size_t first, std::size_t length) {
        generator({columns.data(), first, length});
    };
    const PassContext context{.structural_call = "spawn_n"};
    if (rows.is_trivial()) {
        pass.split(context, {0, count}, [&](Range range) { generate(range.begin, range.size()); });
    } else {
        pass.run_part(context, 0,
                      [&] { rows.build_in_order([&](std::size_t i) { generate(i, 1); }); });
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
    const Location* const found = core.storage().entities.find(core.real(original));
    if (found == nullptr) {
        throw Error("weft: cannot clone " + name_of(original) + ": it is dead");
    }
    const Row row = found->row;
    const Table& table = core.storage().tables[found->table];
    ComponentMask mask = table.mask_at(row) - core.registry->local();
    if (const std::optional<ComponentId> identity = core.registry->identity()) {
        mask.remove(*identity);
    }
    std::vector<Original> originals = find_copiers(core, mask, copyable, copies);
    Transaction transaction(core);
    const NewRows rows(core, transaction, mask, count);
    IdSet born = transaction.new_entities();

    std::size_t row_bytes = sizeof(Entity);
    for (Original& source : originals) { // Only now, since making room may have moved them.
        source.value = table.place(*source.component, row);
        row_bytes += source.component->size;
    }
    const auto copy = [&](std::size_t i) { copy_row(rows.columns(), Row{} + i, originals); };
    if (rows.is_trivial()) {
        core.workers.for_each_row_nothrow(count, row_bytes, copy);
    } else {
        rows.build_in_order(copy);
    }
    transaction.apply();
    transaction.finish();
    return born;
}

} // namespace weft::detail

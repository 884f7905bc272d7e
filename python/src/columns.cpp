// Reading a world: copies of its columns, links and resources, and the views of a `columns` block.

#include "values.hpp"

#include <weft/hierarchy.hpp>

#include <pybind11/stl.h>

#include <deque>

namespace weft::binding {

namespace {

using Names = std::vector<std::string>;

struct Selection {
    Selection(World& world, const Names& with_names, const Names& without_names)
        : with(components_named(world, with_names)),
          without(components_named(world, without_names)),
          query(world.query()
                    .with(dynamic::key_for(world, with))
                    .without(dynamic::key_for(world, without))
                    .serial()) {}

    std::vector<dynamic::Type> with;
    std::vector<dynamic::Type> without;
    SerialQuery query;
};

void add_once(std::vector<dynamic::Type>& types, const dynamic::Type& type) {
    if (std::ranges::count(types, type) == 0) {
        types.push_back(type);
    }
}

/// The same bytes of each value of a component: all of them, or one member.
struct Piece {
    void copy(const dynamic::Run& run, std::byte* to) const {
        const std::byte* const from = run.read_bytes(type).data() + offset;
        const std::size_t stride = type.size();
        const auto copy_each = [&, count = run.size()](auto bytes) {
            for (std::size_t i = 0; i < count; ++i) {
                std::memcpy(to + i * bytes, from + i * stride, bytes);
            }
        };
        if (size == stride) {
            std::memcpy(to, from, run.size() * size);
        } else if (size == 4) {
            copy_each(std::integral_constant<std::size_t, 4>());
        } else if (size == 8) {
            copy_each(std::integral_constant<std::size_t, 8>());
        } else {
            copy_each(size);
        }
    }

    dynamic::Type type;
    std::size_t offset;
    std::size_t size;
};

/// Returns an array of the handles, and then one for each piece.
py::list gather(SharedWorld& shared, const Names& with, const Names& without,
                const std::vector<std::tuple<std::string, std::size_t, std::size_t>>& wanted) {
    const Selection selection(shared.world, with, without);
    std::vector<Piece> pieces;
    dynamic::Uses uses;
    for (const auto& [name, offset, size] : wanted) {
        const dynamic::Type type(shared.world, name);
        if (size > type.size() || offset > type.size() - size) {
            throw Error("weft: those bytes lie outside " + name);
        }
        pieces.push_back({type, offset, size});
        add_once(uses.reads, type);
    }

    const SharedWorld::Turn turn(shared);
    std::size_t count = 0;
    without_gil([&] { count = selection.query.count(); });
    py::list arrays;
    std::deque<BorrowedBytes> places;
    for (std::size_t i = 0; i <= pieces.size(); ++i) {
        const py::buffer array = allocate(count * (i == 0 ? sizeof(Entity) : pieces[i - 1].size));
        arrays.append(array);
        places.emplace_back(array, true);
    }
    std::size_t row = 0;
    without_gil([&] {
        dynamic::each(selection.query, uses, [&](const dynamic::Run& run) {
            if (row + run.size() <= count) {
                std::memcpy(&places[0].bytes()[row * sizeof(Entity)], run.entities().data(),
                            run.entities().size_bytes());
                for (std::size_t i = 0; i < pieces.size(); ++i) {
                    pieces[i].copy(run, &places[i + 1].bytes()[row * pieces[i].size]);
                }
            }
            row += run.size();
        });
    });
    if (row != count) {
        throw Error(
            "weft: a thread of the model has changed the world while Python was reading it");
    }
    return arrays;
}

/// Bytes for NumPy to look at. They are not freed while this lives.
struct Memory {
    WorldPointer world; ///< First, since its memory resource must outlive the rest.
    std::shared_ptr<const void> owner;
    std::span<const std::byte> bytes;
    bool is_writable;
};

/// One `columns` block. Its views are of the tables themselves, unless it names a toggled
/// component: the rows would then lie in many short runs, so it copies them together, and later
/// back.
class Block {
public:
    Block(WorldPointer shared, const Names& with, const Names& without, const Names& written)
        : shared_(std::move(shared)), selection_(shared_->world, with, without) {
        for (std::size_t i = 0; i < with.size(); ++i) {
            if (selection_.with[i].size() > 0) {
                add_once(std::ranges::count(written, with[i]) > 0 ? uses_.writes : uses_.reads,
                         selection_.with[i]);
            }
        }
        types_ = uses_.writes;
        types_.insert(types_.end(), uses_.reads.begin(), uses_.reads.end());
        turn_.emplace(*shared_, SharedWorld::Holder::block);
        without_gil([&] { shared_->world.edit([&](World& /*same*/) { open(); }); });
    }

    /// For each table, its handles, and its columns by name.
    [[nodiscard]] auto tables() const {
        std::vector<std::pair<Memory, std::map<std::string, Memory>>> all;
        for (const auto& [owner, columns] : tables_) {
            all.push_back({{shared_, owner, columns[0], false}, {}});
            for (std::size_t i = 0; i < types_.size(); ++i) {
                all.back().second[types_[i].name()] = {shared_, owner, columns[i + 1],
                                                       i < uses_.writes.size()};
            }
        }
        return all;
    }

    void close() {
        if (std::exchange(is_closed_, true)) {
            return;
        }
        std::exception_ptr failure;
        try {
            without_gil([&] { write_back(); });
        } catch (const std::exception&) {
            failure = std::current_exception();
        }
        turn_.reset();
        if (failure) {
            std::rethrow_exception(failure);
        }
    }

private:
    /// The handles, and then a column for each of `types_`.
    using Columns = std::vector<std::span<const std::byte>>;

    struct Table {
        std::shared_ptr<const void> owner;
        Columns columns;
    };

    void open() {
        const auto is_toggled = [](const auto& types) {
            return std::ranges::any_of(types, &dynamic::Type::is_toggled);
        };
        if (types_.empty() || is_toggled(selection_.with) || is_toggled(selection_.without)) {
            copies_ = std::make_shared<std::vector<std::vector<std::byte>>>(types_.size() + 1);
        }
        Columns columns;
        dynamic::each(selection_.query, uses_, [&](const dynamic::Run& run) {
            columns.assign(1, std::as_bytes(run.entities()));
            for (const dynamic::Type& type : types_) {
                columns.push_back(run.read_bytes(type));
            }
            copies_ != nullptr ? copy(columns) : extend(columns);
        });
        for (Table& table : tables_) {
            table.owner = dynamic::keep_memory(
                shared_->world, *reinterpret_cast<const Entity*>(table.columns[0].data()));
        }
        if (copies_ != nullptr && !copies_->front().empty()) {
            tables_.push_back({copies_, Columns(copies_->begin(), copies_->end())});
        }
    }

    void copy(const Columns& run) {
        for (std::size_t i = 0; i < run.size(); ++i) {
            (*copies_)[i].insert((*copies_)[i].end(), run[i].begin(), run[i].end());
        }
    }

    /// A pass cuts a table into runs. Those of two tables could adjoin only if they had just
    /// handles.
    void extend(const Columns& run) {
        const auto adjoin = [](auto before, auto after) {
            return before.data() + before.size() == after.data();
        };
        if (tables_.empty() || !std::ranges::equal(tables_.back().columns, run, adjoin)) {
            return tables_.push_back({nullptr, run});
        }
        for (std::size_t i = 0; std::span<const std::byte> & column : tables_.back().columns) {
            column = {column.data(), column.size() + run[i++].size()};
        }
    }

    void write_back() const {
        if (copies_ == nullptr || uses_.writes.empty()) {
            return;
        }
        std::size_t row = 0;
        dynamic::each(selection_.query, uses_, [&](const dynamic::Run& run) {
            const auto rest =
                std::span<const std::byte>(copies_->front()).subspan(row * sizeof(Entity));
            const auto handles = std::as_bytes(run.entities());
            if (rest.size() < handles.size() ||
                std::memcmp(rest.data(), handles.data(), handles.size()) != 0) {
                throw Error("weft: the model has added or moved entities during a 'columns' block");
            }
            for (std::size_t i = 0; i < uses_.writes.size(); ++i) {
                const std::span<std::byte> to = run.write_bytes(types_[i]);
                std::memcpy(to.data(), &(*copies_)[i + 1][row * types_[i].size()], to.size());
            }
            row += run.size();
        });
    }

    WorldPointer shared_;
    Selection selection_;
    dynamic::Uses uses_;
    std::vector<dynamic::Type> types_; ///< Those that it writes come first.
    std::vector<Table> tables_;
    std::shared_ptr<std::vector<std::vector<std::byte>>> copies_;
    std::optional<SharedWorld::Turn> turn_;
    bool is_closed_ = false;
};

py::bytearray bytes_of_handles(const std::vector<Entity>& handles) {
    return to_python(std::as_bytes(std::span(handles)));
}

/// Returns the pairs and their values.
py::tuple list_links(SharedWorld& shared, const std::string& name) {
    const dynamic::Type relation(shared.world, name, dynamic::Role::relation);
    std::vector<Entity> ends;
    Outgoing values(relation);
    shared.use([&] {
        shared.world.edit([&](World& held) {
            for (const Entity source : held.query()) {
                for (const auto& [target, value] : dynamic::links_from(held, source, relation)) {
                    if (!relation.options().symmetric || source <= target) {
                        ends.insert(ends.end(), {source, target});
                        values.add(value);
                    }
                }
            }
        });
    });
    return py::make_tuple(bytes_of_handles(ends), values.to_python());
}

} // namespace

void bind_columns(py::module_& module, WorldClass& world) {
    py::class_<Memory>(module, "Memory", py::buffer_protocol())
        .def_buffer([](const Memory& memory) {
            return py::buffer_info(
                reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(memory.bytes.data())),
                std::ssize(memory.bytes), !memory.is_writable);
        });
    py::class_<Block>(module, "Block")
        .def(py::init<WorldPointer, const Names&, const Names&, const Names&>())
        .def("tables", &Block::tables)
        .def("close", &Block::close);

    world.def("gather", &gather).def("links", &list_links);
    // A glance, so it needs no turn, and works inside a block.
    world.def("count", [](SharedWorld& shared, const Names& with, const Names& without) {
        const Selection selection(shared.world, with, without);
        std::size_t count = 0;
        without_gil([&] { count = selection.query.count(); });
        return count;
    });
    world.def("values_of",
              [](SharedWorld& shared, const std::string& name, const py::buffer& given) {
                  const std::vector<Entity> handles = handles_in(given);
                  const dynamic::Type type(shared.world, name);
                  Outgoing values(type);
                  shared.use([&] {
                      for (const Entity entity : handles) {
                          values.add(dynamic::get(shared.world, entity, type));
                      }
                  });
                  return values.to_python();
              });
    world.def("resource", [](SharedWorld& shared, const std::string& name) {
        const dynamic::Type type(shared.world, name, dynamic::Role::resource);
        Outgoing value(type);
        shared.use([&] { value.add(dynamic::resource(shared.world, type)); });
        return value.to_python();
    });
    world.def("hierarchy", [](SharedWorld& shared) {
        std::vector<Entity> ends;
        shared.use([&] {
            const Hierarchy hierarchy(shared.world);
            for (const Entity child : shared.world.query()) {
                if (const Entity parent = hierarchy.parent(child)) {
                    ends.insert(ends.end(), {child, parent});
                }
            }
        });
        return bytes_of_handles(ends);
    });
}

} // namespace weft::binding

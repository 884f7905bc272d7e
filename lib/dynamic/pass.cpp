// A pass by name is an ordinary pass, whose Kernel lists its parameters at run time: the handles,
// a Stage, a View of `views`, and then the components in `writes` and in `reads`.

#include "dynamic/by_name.hpp"
#include "world/core.hpp"

namespace weft {

namespace detail {

namespace {

enum RunColumn : std::uint8_t { handles_column, stage_column, view_column, first_value_column };

struct RunLoop {
    static void run(std::byte* erased, const Rows& rows) {
        const RunLoop& loop = *typed<const RunLoop>(erased);
        for_each_run(rows, [&](std::size_t first, std::size_t count) {
            loop.call(loop.closure, ByName::make_run(*loop.uses, rows.columns, first, count));
        });
    }

    RunCall call; ///< It comes first, and so tells the plans of two closures apart.
    std::byte* closure;
    const dynamic::Uses* uses;
};

} // namespace

void run_by_name(const QueryTerms& query, Threading threading, const dynamic::Uses& uses,
                 RunCall call, std::byte* closure) {
    Core& core = query.core();
    const auto component_of = [&](const dynamic::Type& type) -> const Component& {
        return core.component(ByName::description(type, dynamic::Role::component));
    };
    const auto parameter = [](Role role, bool writes, const Component& type) {
        return Parameter{role, writes, type.description, index(type.id)};
    };

    InlineVector<Parameter, 16> parameters(first_value_column);
    ComponentMask own;
    for (const std::vector<dynamic::Type>* types : {&uses.writes, &uses.reads}) {
        for (const dynamic::Type& type : *types) {
            const Component& component = component_of(type);
            if (own.has(component.id)) {
                throw Error("weft: a pass takes " + type.name() + " twice; name it once, in " +
                            "writes if it is written");
            }
            own.add(component.id);
            parameters.push_back(parameter(Role::required, types == &uses.writes, component));
        }
    }
    InlineVector<Parameter, 8> viewed;
    for (const dynamic::Type& type : uses.views) {
        if (threading == Threading::parallel && std::ranges::count(uses.writes, type) > 0) {
            throw Error("weft: workers would race, reading through a view the " + type.name() +
                        " that the pass writes; write another type, or use a serial query");
        }
        viewed.push_back(parameter(Role::view, false, component_of(type)));
    }
    parameters[handles_column] = {Role::entity};
    parameters[stage_column] = {Role::stage};
    parameters[view_column] = {
        .role = Role::view, .members = viewed.data(), .member_count = viewed.size()};

    const Kernel kernel{.parameters = {parameters.begin(), parameters.end()},
                        .dense = &RunLoop::run,
                        .cuts = SplitPolicy::fixed_blocks,
                        .prepare = [](std::byte*, std::size_t, std::size_t) {},
                        .finish = [](std::byte*) {},
                        .calls_pointer = true};
    RunLoop loop{call, closure, &uses};
    run_pass(core, query.arguments(threading), {&kernel, bytes_of(loop)});
}

} // namespace detail

namespace dynamic {

namespace {

[[noreturn]] void refuse_use(const Type& type, const char* list) {
    throw Error("weft: this pass has not claimed " + type.name() + "; add it to the " + list +
                " of its Uses");
}

} // namespace

std::span<const Entity> Run::entities() const {
    return {detail::typed<const Entity>(columns_[detail::handles_column]) + first_, count_};
}

Stage Run::stage() const {
    return detail::ParameterTraits<Stage>::at(
        detail::typed<detail::Core* const>(columns_[detail::stage_column]), 0);
}

Run::Column Run::column_of(const Type& type, bool writes) const {
    std::byte* const* column = columns_ + detail::first_value_column;
    for (const std::vector<Type>* types : {&uses_->writes, &uses_->reads}) {
        for (const Type& used : *types) {
            if ((!writes || types == &uses_->writes) && used == type) {
                return {*column + first_ * type.size(), type.size()};
            }
            ++column;
        }
    }
    refuse_use(type, writes ? "writes" : "reads");
}

std::byte* Run::value_of(const Type& type, Entity entity) const {
    const auto viewed = std::ranges::find(uses_->views, type);
    if (viewed == uses_->views.end()) {
        refuse_use(type, "views");
    }
    const auto& view = *detail::typed<const detail::ViewBinding>(columns_[detail::view_column]);
    return view.directory->find(view.directory->real(entity),
                                view.ids[viewed - uses_->views.begin()], type.size());
}

std::span<const std::byte> Run::read_bytes(const Type& type) const {
    detail::require_trivial(type);
    return {column_of(type, false).first, count_ * type.size()};
}

std::span<std::byte> Run::write_bytes(const Type& type) const {
    detail::require_trivial(type);
    return {column_of(type, true).first, count_ * type.size()};
}

} // namespace dynamic

} // namespace weft

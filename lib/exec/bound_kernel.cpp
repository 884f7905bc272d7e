#include "exec/bound_kernel.hpp"

#include "storage/type_name.hpp"

namespace weft::detail {

BoundKernel::BoundKernel(const Registry& registry, const Kernel& kernel, std::byte* closure)
    : kernel_(&kernel), closure_(closure) {
    for (const Parameter& parameter : kernel.parameters) {
        ids_.push_back(parameter.type != nullptr ? registry.id_of(*parameter.type) : ComponentId{});
    }
}

void BoundKernel::declare(Access& access) const {
    for (std::size_t i = 0; i < ids_.size(); ++i) {
        const Parameter& parameter = kernel_->parameters[i];
        if (parameter.role != Role::entity) {
            (parameter.writes ? access.writes : access.reads).add(ids_[i]);
        }
        if (parameter.role == Role::required) {
            access.with.add(ids_[i]);
        }
    }
}

void BoundKernel::prefetch(const Rows& rows, const Table& table) const {
    const std::size_t next_block = rows.first + block_rows;
    for (std::size_t i = 0; i < ids_.size(); ++i) {
        const ComponentType* const type = kernel_->parameters[i].type;
        const std::size_t size = type != nullptr ? type->size : sizeof(Entity);
        const std::byte* const column = rows.columns[i];
        if (column == nullptr || size == 0) {
            continue;
        }
        const std::size_t lines = block_rows * size / cache_line;
        if (4 * rows.count < lines) {
            for (std::size_t n = 0; n < rows.count; ++n) {
                __builtin_prefetch(column + (rows.first + rows.picks[n]) * size);
            }
        } else if (next_block + block_rows <= table.size()) {
            // The picks touch so many lines that it pays to stream them all, one block ahead.
            for (std::size_t line = 0; line < lines; ++line) {
                __builtin_prefetch(column + next_block * size + line * cache_line, 0, 2);
            }
        }
    }
}

std::string describe(const Kernel& kernel) {
    std::string list;
    for (const Parameter& parameter : kernel.parameters) {
        list += list.empty() ? "" : ", ";
        if (parameter.role == Role::entity) {
            list += "Entity";
        } else {
            list += (parameter.writes ? "" : "const ") + type_name(*parameter.type) +
                    (parameter.role == Role::optional ? "*" : "&");
        }
    }
    return "(" + list + ")";
}

} // namespace weft::detail

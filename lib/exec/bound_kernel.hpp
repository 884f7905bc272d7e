#pragma once

#include "exec/access.hpp"
#include "storage/table.hpp"
#include "support/inline_vector.hpp"

#include <weft/detail/row_loop.hpp>

namespace weft::detail {

/// A closure whose parameters have been looked up in one world.
class BoundKernel {
public:
    using Columns = InlineVector<std::byte*, 16>;

    /// Throws Error if a parameter's type is not registered.
    BoundKernel(const Registry& registry, const Kernel& kernel, std::byte* closure);

    [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
    [[nodiscard]] std::byte* closure() const { return closure_; }

    /// Adds what the closure reads and writes, and puts what it requires in the positive key.
    void declare(Access& access) const;

    /// Finds each parameter's column.
    void find_columns(const Table& table, Columns& columns) const {
        columns.resize(ids_.size());
        for (std::size_t i = 0; i < ids_.size(); ++i) {
            columns[i] = kernel_->parameters[i].role == Role::entity ? bytes_of(*table.entities())
                                                                     : table.data(ids_[i]);
        }
    }

    /// Asks for the picked rows all at once, so that the closure does not wait for each in turn.
    void prefetch(const Rows& rows, const Table& table) const;

private:
    const Kernel* kernel_;
    std::byte* closure_;
    InlineVector<ComponentId, 16> ids_;
};

/// For messages: "(Health&, const Regen&)".
std::string describe(const Kernel& kernel);

} // namespace weft::detail

#pragma once

#include "exec/bound_kernel.hpp"
#include "exec/pacer.hpp"
#include "storage/storage.hpp"

#include <span>
#include <vector>

namespace weft::detail {

/// Runs a closure for one row at a time, in an order of the caller's choosing.
class Tour {
public:
    Tour(const BoundKernel& kernel, const Storage& storage, std::span<const Location> stops);

    /// Unless the closure captures, several threads may call this at once.
    void run(Range range);

    RowSet take_capture(std::size_t n) { return std::move(captures_[n]).finish(); }

private:
    const BoundKernel* kernel_;
    const Storage* storage_;
    std::span<const Location> stops_;
    bool wants_parent_;
    std::vector<RowSetBuilder> captures_;
};

} // namespace weft::detail

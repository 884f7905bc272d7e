#pragma once

#include "exec/bound_kernel.hpp"
#include "exec/itinerary.hpp"

#include <vector>

namespace weft::detail {

/// Runs a closure along an itinerary, range by range, and gathers what it captures.
class Sweep {
public:
    Sweep(const BoundKernel& kernel, Itinerary& itinerary);

    /// Several threads may call this at once, with ranges that do not overlap.
    void run(Range range);

    /// Once every range has run: the rows for which the closure's `n`-th bool was true.
    RowSet take_capture(std::size_t n) { return RowSet(std::move(captures_[n])); }

private:
    [[nodiscard]] Rows dense_rows(std::byte* const* columns, std::size_t first,
                                  std::size_t count) const;
    void run_rows(const Itinerary::Stretch& stretch, std::byte* const* columns);
    void run_pieces(const Itinerary::Stretch& stretch, std::byte* const* columns) const;
    void run_members(const Itinerary::Stretch& stretch, std::byte* const* columns);
    void run_block(Rows rows, std::size_t block, bool shared);

    const BoundKernel* kernel_;
    const Itinerary* itinerary_;
    std::vector<std::vector<RowBlock>> captures_;
    bool uses_groups_ = true;
    std::size_t step_ = 1; ///< Each leg is cut only at multiples of this.
};

} // namespace weft::detail

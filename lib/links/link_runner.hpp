#pragma once

#include "pass/kernel_call.hpp"

#include <weft/detail/link_loop.hpp>

namespace weft::detail {

/// Goes over a relation's links. It numbers the ends that the sources list, so that a pass can cut
/// them anywhere, also within the list of one entity.
class LinkRunner {
public:
    LinkRunner(const LinkTable& table, const Border& border, MemoryPool& pool);

    [[nodiscard]] const LinkTable& table() const { return *table_; }
    [[nodiscard]] std::size_t size() const { return size_; }

    /// Calls the closure for these ends. `chosen` gets each link for which that returns true.
    void run(
        const BoundClosure& bound, Range range,
        FunctionRef<void(LinkPair)> chosen = [](LinkPair) {}) const;

    /// Calls `visit(LinkVisit)` for each link among these ends.
    template <class Visit>
    void for_each_link(Range range, Visit visit) const;

private:
    /// The first list with any ends among `LinkLists::page_slots` consecutive slots.
    struct Start {
        std::size_t number; ///< Of its first end.
        Slot slot;
    };

    /// Whether this rank visits the link, and this way round.
    [[nodiscard]] bool visits(LinkPair link) const {
        if (!needs_border_) [[likely]] {
            return table_->graph().is_forward(link);
        }
        return !border_->is_ghost(link.source) &&
               (!table_->options().symmetric || border_->is_source(link.source, link.target));
    }

    const LinkTable* table_;
    const Border* border_;
    bool needs_border_;
    PoolVector<Start> starts_;
    std::size_t size_ = 0;
};

/// At the end of its scope, copies each link's value to its target's end, also after an exception.
///
/// One by one, that would take several cache misses for each link. So workers first sort the values
/// into buckets of neighbouring targets, and then take a bucket each.
class LinkMirror : NonCopyable {
public:
    LinkMirror(const LinkRunner& links, const Workers& workers, MemoryPool& pool);
    ~LinkMirror();

private:
    static constexpr int bucket_bits = 8;
    void copy_out(Range records) const noexcept;

    const LinkRunner* links_;
    const Workers* workers_;
    std::size_t record_size_; ///< A LinkPair, and the value.
    PoolVector<std::byte> records_;
    std::size_t parts_;
    PoolVector<std::uint32_t> counters_; ///< For the sort.
};

} // namespace weft::detail

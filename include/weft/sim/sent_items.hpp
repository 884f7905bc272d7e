#pragma once

#include <weft/sim/sender.hpp>

#include <vector>

namespace weft {

/// What Events, Mailbox and Contest share: all that has been sent, in serial order.
template <class Sent>
class SentItems {
public:
    using Item = Sent; ///< What `send` takes.

    /// For whoever may write the resource. It arrives at once.
    void send(Item item) { items_.push_back(std::move(item)); }

    /// For range-for. Good until the next send or clear.
    [[nodiscard]] auto begin() const { return items_.begin(); }
    /// The end of that.
    [[nodiscard]] auto end() const { return items_.end(); }
    /// How many items it has.
    [[nodiscard]] std::size_t size() const { return items_.size(); }
    /// Whether it has none.
    [[nodiscard]] bool empty() const { return items_.empty(); }

private:
    friend detail::ChannelAccess;

    std::vector<Item> items_;
};

} // namespace weft

#pragma once

#include "storage/table.hpp"
#include "support/arithmetic.hpp"
#include "support/inline_vector.hpp"
#include "support/prefetch.hpp"

namespace weft::detail {

/// Asks for rows of a table before they are needed.
class Lookahead {
public:
    /// Leaves out components longer than a cache line, of which a closure may read only a part.
    Lookahead(const Table& table, const ComponentMask& used) {
        for (const auto& [component, data] : table.columns()) {
            if (used.has(component->id) && component->size <= cache_line) {
                streams_.push_back({data, component->size});
                row_bytes_ += component->size;
            }
        }
    }

    [[nodiscard]] std::size_t row_bytes() const { return row_bytes_; }

    /// Asks for the lines that begin in these rows, so that adjoining calls ask for each once.
    void ask(std::size_t first, std::size_t end) const {
        for (const auto [data, size] : streams_) {
            const std::size_t stop = end * size;
            for (std::size_t at = round_up(first * size, cache_line); at < stop; at += cache_line) {
                prefetch(data + at);
            }
        }
    }

private:
    struct Stream {
        const std::byte* data;
        std::size_t size;
    };

    InlineVector<Stream, 16> streams_;
    std::size_t row_bytes_ = 0;
};

} // namespace weft::detail

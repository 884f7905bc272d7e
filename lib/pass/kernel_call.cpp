#include "pass/kernel_call.hpp"

#include <weft/error.hpp>

namespace weft::detail {

namespace {

std::size_t stride_in(const Binding::TableSource& source) {
    return source.component != nullptr ? source.component->size : sizeof(Entity);
}

/// A source's values in the block that starts at `first`.
BlockValues values_in(const Table& table, const Binding::TableSource& source, Row first) {
    return source.component != nullptr ? table.values_in_block(*source.component, first)
                                       : BlockValues{bytes_of(table.entity(first))};
}

} // namespace

// An Error of a user's own class stays as it is, so that it is still caught as that class.

void rethrow_at(const Error& error, const std::byte* handles, std::size_t row) {
    if (handles == nullptr || typeid(error) != typeid(Error)) {
        throw;
    }
    throw Error(error.what() + ("; at " + name_of(reinterpret_cast<const Entity*>(handles)[row])));
}

void rethrow_in(const Error& error, const StepScope* step) {
    if (step == nullptr || typeid(error) != typeid(Error)) {
        throw;
    }
    throw Error(error.what() + ("; in " + step->title));
}

KernelCall::KernelCall(const BoundClosure& bound) : closure_(bound.closure) {
    const Binding& binding = bound.plan->binding();
    const StepScope* const step = bound.step;
    sources_ = binding.table_sources;
    if (step == nullptr) { // Only an Error in a step names its entity.
        sources_ = sources_.first(sources_.size() - 1);
    }
    columns_.resize(binding.columns.size());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        columns_[i] = binding.columns[i];
    }

    using Source = Binding::LateSource::Kind;
    for (const auto [kind, column, first_row_column] : binding.late_sources) {
        if (kind == Source::row_columns) {
            columns_[column] = bytes_of(columns_[first_row_column]);
        } else if (kind == Source::draws) {
            columns_[column] = bytes_of(bound.draws);
        } else if (kind == Source::since_last_run && step != nullptr) {
            columns_[column] = bytes_of(step->since_last_run);
        } else if (kind == Source::time && step != nullptr && step->own_time) {
            columns_[column] = bytes_of(*step->own_time);
        }
    }
    for (ResourceWrites* const writes : binding.written_resources) {
        writes->note();
    }
}

void KernelCall::enter(const Table& table, Row first) {
    presence_.resize(0);
    for (const Binding::TableSource& source : sources_) {
        const auto [values, members] = values_in(table, source, first);
        columns_[source.column] = values;
        if (source.is_optional && members != nullptr) {
            while (presence_.size() < closure_.kernel->parameters.size()) {
                presence_.push_back(nullptr);
            }
            presence_[source.column] = members->words.data();
        }
    }
}

void KernelCall::run_row(const Table& table, Row row, Rows rows) {
    presence_.resize(0);
    for (const Binding::TableSource& source : sources_) {
        columns_[source.column] = source.component != nullptr ? table.find(*source.component, row)
                                                              : bytes_of(table.entity(row));
    }
    rows.count = 1;
    run(rows);
}

bool KernelCall::run_alone(Entity entity) {
    for (const Binding::TableSource& source : sources_) {
        columns_[source.column] = source.component == nullptr ? bytes_of(entity) : nullptr;
    }
    if (!entity) { // An Error then has no entity to name.
        columns_[closure_.kernel->parameters.size()] = nullptr;
    }
    std::uint8_t flag = 0;
    run({.count = 1, .flags = &flag});
    return flag != 0;
}

void KernelCall::prefetch(const Table& table, Row first,
                          std::span<const std::uint16_t> indices) const {
    for (const Binding::TableSource& source : sources_) {
        const std::size_t stride = stride_in(source);
        const bool is_only_for_errors = source.column == closure_.kernel->parameters.size();
        // The processor itself follows indices that touch nearly every line.
        if (is_only_for_errors || indices.size() * cache_line >= block_rows * stride) {
            continue;
        }
        if (const std::byte* const values = values_in(table, source, first).values) {
            for (const std::size_t offset : indices) {
                detail::prefetch(values + offset * stride);
            }
        }
    }
}

} // namespace weft::detail

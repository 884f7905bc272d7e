#include "pass/pass_plan.hpp"

#include <weft/detail/piece_loops.hpp>
#include <weft/error.hpp>

#include <cstring>

namespace weft::detail {

namespace {

Access least_access(const BindingScope& scope, std::span<const Parameter> parameters,
                    const QueryDescription* query) {
    if (query != nullptr && query->is_foreign) {
        throw Error("weft: the pass over " + signature_of(parameters) +
                    " was given a Key of another world");
    }
    Access access;
    declare(parameters, scope, access);
    declare(query, scope, access);
    if (query != nullptr && query->is_complete && access.with != query->with) {
        throw Error("weft: the closure " + signature_of(parameters) + " requires " +
                    scope.components.names(access.with - query->with) +
                    ", which the positive key lacks; add it to the key, or take a pointer to make "
                    "it optional");
    }
    return access;
}

/// Whose plans are counted together. It is only compared, since its code may have been unloaded.
inline std::uintptr_t owner_of(Closure closure, const QueryDescription* query) {
    auto owner = reinterpret_cast<std::uintptr_t>(closure.kernel);
    if (closure.kernel->calls_pointer) [[unlikely]] {
        // Functions of one signature share a kernel, but each has a cost of its own.
        std::memcpy(&owner, closure.object, sizeof owner);
    } else if (query != nullptr && closure.kernel->dense == nullptr) [[unlikely]] {
        // All queries that only count or list their matches share one kernel, which has no loop.
        const ComponentMask::Hash hash;
        owner += (hash(query->with) + 3 * hash(query->without)) % sizeof(Kernel);
    }
    return owner;
}

/// Of the parameters of a closure and of its query's helpers. When a plug-in is replaced, an
/// address alone can come to mean another closure.
inline std::uint64_t fingerprint_of(Closure closure, const QueryDescription* query) {
    // A linker may fold two functions into one, though their parameters are different types.
    Fingerprint all{closure.kernel->fingerprint ^
                    reinterpret_cast<std::uintptr_t>(closure.kernel->parameters.data())};
    const auto add = [&](std::span<const Parameter> parameters) {
        all.add(reinterpret_cast<std::uintptr_t>(parameters.data()));
        all.add(fingerprint_of(parameters));
    };
    if (query != nullptr) [[unlikely]] {
        for (const OwnedClosure& filter : query->filters) {
            add(filter.serial->parameters);
        }
        if (query->sorter != nullptr) {
            all.add(query->filters.size()); // Or a key would count as one more filter.
            add(query->sorter->parameters());
        }
    }
    return all.value;
}

} // namespace

void declare(const QueryDescription* query, const BindingScope& scope, Access& access) {
    const Registry& registry = scope.components;
    if (query != nullptr) {
        for (const OwnedClosure& filter : query->filters) {
            declare(filter.serial->parameters, scope, access);
        }
        if (query->sorter != nullptr) {
            declare(query->sorter->parameters(), scope, access);
        }
        access.with = access.with | query->with;
        access.without = query->without;
    }
    if (registry.toggled().intersects(access.with | access.without | access.rows.touched())) {
        access.toggled = &registry.toggled();
    }

    const std::optional<ComponentId> ghost = registry.hidden();
    if (!ghost) {
        return;
    }
    if ((query == nullptr || query->hidden == Hidden::left_out) && !access.with.has(*ghost)) {
        access.without.add(*ghost);
    } else if (!access.without.has(*ghost) && !access.rows.writes.empty()) {
        throw Error("weft: a closure that visits ghosts cannot write " +
                    registry.names(access.rows.writes) +
                    ", since they are read-only; take it as const, or leave them out");
    }
}

// NOLINTNEXTLINE(misc-no-recursion): a helper has no helpers.
PassPlan::PassPlan(const BindingScope& scope, std::span<const Parameter> parameters,
                   const QueryDescription* query, const Access& access)
    : access_(access), required_of_tables_(access.with - scope.components.toggled()),
      binding_(scope, parameters), takes_rng_(binding_.takes_rng),
      all_tables_(&scope.storage.tables) {
    if (query == nullptr) {
        return;
    }
    for (const OwnedClosure& filter : query->filters) {
        helpers_.emplace_back(scope, filter.serial->parameters, nullptr, access);
    }
    if (query->sorter != nullptr) {
        helpers_.emplace_back(scope, query->sorter->parameters(), nullptr, access);
    }
    takes_rng_ |= std::ranges::any_of(helpers_, &PassPlan::takes_rng);
}

PassPlan::PassPlan(const BindingScope& scope, std::span<const Parameter> parameters,
                   const QueryDescription* query)
    : PassPlan(scope, parameters, query, least_access(scope, parameters, query)) {
    is_plain_ = !takes_rng_ && helpers_.empty() && access_.toggled == nullptr;
}

void PassPlan::list_tables() const {
    const std::lock_guard lock(mutex_);
    if (listed_version_ == all_tables_->layout_version()) {
        return;
    }
    tables_.resize(0);
    for (const Table* table : all_tables_->candidates(required_of_tables_)) {
        if (visits(*table)) {
            tables_.push_back(table);
        }
    }
    if (is_plain_) {
        const std::size_t width = binding_.columns.size();
        columns_.resize(tables_.size() * width);
        for (std::size_t i = 0; i < tables_.size(); ++i) {
            binding_.list_columns(*tables_[i], &columns_[i * width]);
        }
    }
    // Pairs with nothing: it is only counted.
    table_bytes_.store(tables_.allocated_bytes() + columns_.allocated_bytes(),
                       std::memory_order_relaxed);
    // Pairs with the load in `tables`.
    listed_version_.store(all_tables_->layout_version(), std::memory_order_release);
}

struct PlanCache::Entry {
    Entry(const BindingScope& scope, Closure closure, const QueryDescription* query)
        : owner(owner_of(closure, query)), fingerprint(fingerprint_of(closure, query)),
          keys(query != nullptr ? std::optional<Keys>(*query) : std::nullopt),
          plan(scope, closure.kernel->parameters, query) {}

    [[nodiscard]] bool is_for(std::uintptr_t other_owner, std::uint64_t other_fingerprint,
                              const Keys* query) const {
        return owner == other_owner && fingerprint == other_fingerprint &&
               (query != nullptr ? keys == *query : !keys);
    }

    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = sizeof(Entry) - sizeof(PassPlan) + plan.bytes();
        for (const PassPlan& helper : plan.helpers()) {
            total += helper.bytes();
        }
        return total;
    }

    std::uintptr_t owner;
    std::uint64_t fingerprint;
    Entry* next = nullptr;
    Entry* next_retired = nullptr;
    std::optional<Keys> keys;
    PassPlan plan;
};

PlanCache::~PlanCache() {
    retire_all();
    free_retired();
}

void PlanCache::retire_all() noexcept {
    for (std::atomic<Entry*>& bucket : buckets_) {
        for (Entry* entry = bucket.exchange(nullptr); entry != nullptr; entry = entry->next) {
            entry->next_retired = std::exchange(retired_, entry);
            --size_;
        }
    }
}

void PlanCache::free_retired() noexcept {
    while (retired_ != nullptr) {
        delete std::exchange(retired_, retired_->next_retired);
    }
}

void PlanCache::trim() noexcept {
    if ((size_ == 0 && retired_ == nullptr) || !users_.is_zero()) {
        return;
    }
    free_retired();
    // A pass counts itself and then reads a bucket; this empties the buckets and then reads the
    // count. So a pass that it does not see can find none of these plans.
    retire_all();
    if (users_.is_zero()) {
        free_retired();
    }
}

const PassPlan* PlanCache::find(Closure closure, const QueryDescription* query) const {
    const std::uintptr_t owner = owner_of(closure, query);
    const std::uint64_t fingerprint = fingerprint_of(closure, query);
    for (const Entry* entry = buckets_[hash_address(owner) % buckets_.size()]; entry != nullptr;
         entry = entry->next) {
        if (entry->is_for(owner, fingerprint, query)) [[likely]] {
            return &entry->plan;
        }
    }
    return nullptr;
}

const PassPlan* PlanCache::find_or_add(const BindingScope& scope, Closure closure,
                                       const QueryDescription* query) {
    const std::uintptr_t owner = owner_of(closure, query);
    const std::uint64_t fingerprint = fingerprint_of(closure, query);
    std::atomic<Entry*>& bucket = buckets_[hash_address(owner) % buckets_.size()];
    std::unique_ptr<Entry> added;
    for (Entry* first = bucket;;) {
        std::size_t queries = 0;
        for (const Entry* entry = first; entry != nullptr; entry = entry->next) {
            if (entry->is_for(owner, fingerprint, query)) {
                return &entry->plan;
            }
            queries += entry->owner == owner ? 1U : 0U;
        }
        if (queries >= tuning::most_plans_per_closure || size_ >= tuning::most_plans) {
            return nullptr;
        }
        if (added == nullptr) {
            added = std::make_unique<Entry>(scope, closure, query);
        }
        added->next = first;
        if (bucket.compare_exchange_strong(first, added.get())) {
            ++size_;
            return &added.release()->plan;
        }
    }
}

std::size_t PlanCache::bytes() const {
    std::size_t total = 0;
    for (const Entry* entry : buckets_) {
        for (; entry != nullptr; entry = entry->next) {
            total += entry->bytes();
        }
    }
    for (const Entry* entry = retired_; entry != nullptr; entry = entry->next_retired) {
        total += entry->bytes();
    }
    return total;
}

} // namespace weft::detail

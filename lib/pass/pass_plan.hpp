#pragma once

// All that is the same each time one closure runs with one query: what it touches, where its
// columns are, which tables it visits, and what a row has cost so far. A world keeps the plans of
// its passes in a PlanCache. A step of a schedule and a hook each own theirs.

#include "exec/bias.hpp"
#include "exec/partitioner.hpp"
#include "pass/binding.hpp"

#include <array>
#include <atomic>
#include <list>
#include <memory>
#include <mutex>

namespace weft::detail {

/// Adds what a query's keys, filters and sorter touch, and leaves the ghosts out unless the query
/// asks for them. Call it after declaring the closures. `query` may be null.
/// Throws Error if a type is not registered, or if ghosts could be written.
void declare(const QueryDescription* query, const BindingScope& scope, Access& access);

/// Any number of threads may run one plan at once.
class PassPlan : NonCopyable {
public:
    /// `access` must cover the parameters and the query, which may be null.
    PassPlan(const BindingScope& scope, std::span<const Parameter> parameters,
             const QueryDescription* query, const Access& access);

    /// With just the access that it needs. Throws as `declare` does, and if the query's positive
    /// key should be complete and is not.
    PassPlan(const BindingScope& scope, std::span<const Parameter> parameters,
             const QueryDescription* query);

    [[nodiscard]] const Access& access() const { return access_; }
    [[nodiscard]] const Binding& binding() const { return binding_; }
    /// The plans of the query's filters, and last that of its sorter's key, if it has one.
    [[nodiscard]] const std::list<PassPlan>& helpers() const { return helpers_; }
    /// Whether the closure or one of those helpers takes an Rng.
    [[nodiscard]] bool takes_rng() const { return takes_rng_; }

    /// Whether it visits whole tables in storage order, and needs no random numbers.
    [[nodiscard]] bool is_plain() const { return is_plain_; }

    [[nodiscard]] const Tables& all_tables() const { return *all_tables_; }
    /// Whether the table has the components of the keys, apart from toggled ones.
    [[nodiscard]] bool visits(const Table& table) const {
        return table.mask().matches(required_of_tables_, access_.without,
                                    all_tables_->type_count());
    }
    /// For a thread that keeps rows from moving: the tables that it visits, in storage order. Some
    /// may be empty.
    [[nodiscard]] std::span<const Table* const> tables() const {
        // Pairs with the store in `list_tables`.
        if (listed_version_.load(std::memory_order_acquire) != all_tables_->layout_version())
            [[unlikely]] {
            list_tables();
        }
        return tables_;
    }

    /// After `tables`, for a plain plan outside a step: the kernel's columns in each of those.
    [[nodiscard]] std::byte* const* columns() const { return columns_.data(); }

    /// For any thread.
    [[nodiscard]] std::size_t bytes() const { return sizeof(PassPlan) + table_bytes_; }

    mutable AdaptivePartitioner::Estimate estimate;

private:
    WEFT_NOINLINE void list_tables() const;

    Access access_;
    ComponentMask required_of_tables_;
    Binding binding_;
    std::list<PassPlan> helpers_;
    bool takes_rng_;
    bool is_plain_ = false;

    // Tables come and move only while no pass runs, so all threads that run the plan want one
    // version of the list. The first of them makes it, under the mutex.
    const Tables* all_tables_;
    mutable std::mutex mutex_;
    mutable std::atomic<std::uint64_t> listed_version_ = 0;
    mutable InlineVector<const Table*, 8> tables_;
    mutable InlineVector<std::byte*, 32> columns_;
    mutable std::atomic<std::size_t> table_bytes_ = 0;
};

/// A world's plans, by closure and query. A pass needs its plan before it has a claim, so any
/// thread may look one up at any time.
class PlanCache : NonCopyable {
public:
    /// The plans that it finds stay for as long as it does.
    class User {
    public:
        /// The seat is the calling thread's, or null.
        User(PlanCache& cache, Seat* seat) : cache_(&cache), counted_(cache.users_, seat) {}

        /// Null if no pass has added it.
        [[nodiscard]] const PassPlan* find(Closure closure, const QueryDescription* query) const {
            return cache_->find(closure, query);
        }
        /// Null if there is no room for another plan. Throws as the constructor of a plan does.
        [[nodiscard]] const PassPlan* find_or_add(const BindingScope& scope, Closure closure,
                                                  const QueryDescription* query) const {
            return cache_->find_or_add(scope, closure, query);
        }

    private:
        PlanCache* cache_;
        UserCount::User counted_;
    };

    explicit PlanCache(const Seats& seats) : users_(seats) {}

    ~PlanCache();

    /// For a structural call: forgets all plans, unless a pass is waiting for its claim with one.
    void trim() noexcept;

    /// For a glance.
    [[nodiscard]] std::size_t bytes() const;

private:
    struct Entry;

    [[nodiscard]] const PassPlan* find(Closure closure, const QueryDescription* query) const;
    const PassPlan* find_or_add(const BindingScope& scope, Closure closure,
                                const QueryDescription* query);
    void retire_all() noexcept;
    void free_retired() noexcept;

    std::array<std::atomic<Entry*>, 128> buckets_{};
    std::atomic<std::size_t> size_ = 0;
    UserCount users_;
    Entry* retired_ = nullptr; ///< What a pass may have found just as `trim` began.
};

} // namespace weft::detail

#include "world/commit.hpp"

#include "world/core.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// The rows that a commit takes from one segment, and where they go.
struct Arrival {
    Segment* segment;
    Table* table;
    Row to{};
    std::size_t number = 0; ///< That of its first entity, among all that the commit creates.

    [[nodiscard]] Row from() const { return Row{segment->taken}; }
    [[nodiscard]] std::size_t count() const { return segment->cut - segment->taken; }
    [[nodiscard]] Column target(const Column& staged) const {
        return {staged.component, table->data(staged.component->id)};
    }
};

/// The constructor does all that can fail, and changes nothing that shows. `apply` does the rest.
class Commit {
public:
    Commit(Core& core, std::span<Segment* const> segments)
        : core_(&core), new_tables_(core.storage.tables) {
        route(segments);
        reserve();
    }

    IdSet apply() && noexcept;

private:
    void route(std::span<Segment* const> segments);
    void reserve();
    void land_trivial(const Arrival& arrival, const Grant& grant) const noexcept;
    static void land_nontrivial(const Arrival& arrival) noexcept;

    Core* core_;
    Tables::Transaction new_tables_;
    std::vector<Arrival> arrivals_;
    std::vector<Births::Run> runs_;
    IdSet born_;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

/// Handles go out table by table, and in order of staging within each. Unlike the order of the
/// segments, that does not depend on where a pass was split.
void Commit::route(std::span<Segment* const> segments) {
    arrivals_.reserve(segments.size());
    for (Segment* segment : segments) {
        arrivals_.push_back({segment, &new_tables_.table_for(segment->mask)});
    }
    std::stable_sort(arrivals_.begin(), arrivals_.end(), [](const Arrival& a, const Arrival& b) {
        return a.table->id() < b.table->id();
    });

    runs_.reserve(arrivals_.size());
    for (const Arrival* before = nullptr; Arrival & arrival : arrivals_) {
        const bool follows = before != nullptr && before->table == arrival.table;
        arrival.to = follows ? before->to + before->count() : arrival.table->end();
        arrival.number = count_;
        runs_.push_back({arrival.segment->first_serial + index(arrival.from()), arrival.count(),
                         arrival.number});
        count_ += arrival.count();
        bytes_ += arrival.count() * arrival.table->row_bytes();
        before = &arrival;
    }
    std::sort(runs_.begin(), runs_.end(),
              [](const Births::Run& a, const Births::Run& b) { return a.serial < b.serial; });
}

void Commit::reserve() {
    EntityIndex& entities = core_->storage.entities;
    entities.reserve_births(count_);
    core_->births.reserve(entities.next_handles(count_));

    RowSetBuilder rows;
    for (std::size_t i = 0; i < arrivals_.size(); ++i) {
        Table& table = *arrivals_[i].table;
        if (i + 1 == arrivals_.size() || arrivals_[i + 1].table != &table) {
            const std::size_t more = index(arrivals_[i].to) + arrivals_[i].count() - table.size();
            table.reserve_more(more, core_->parallel_copy());
            rows.add_range({table.id(), table.end()}, more);
        }
    }
    born_ = SetState::make(*core_, std::move(rows).finish());
}

IdSet Commit::apply() && noexcept {
    new_tables_.keep();
    EntityIndex& entities = core_->storage.entities;
    core_->births.record(std::move(runs_), entities.next_handles(count_), core_->parallel_copy());
    entities.begin_births(count_);

    const Grant grant = core_->births.grant();
    core_->workers.complete(arrivals_.size(), 2 * bytes_,
                            [&](std::size_t i) { land_trivial(arrivals_[i], grant); });
    for (const Arrival& arrival : arrivals_) {
        if (!arrival.table->is_trivial()) {
            land_nontrivial(arrival);
        }
        arrival.table->set_size(arrival.table->size() + arrival.count());
        arrival.segment->taken = arrival.segment->cut;
    }
    return std::move(born_);
}

void Commit::land_trivial(const Arrival& arrival, const Grant& grant) const noexcept {
    const std::span<Entity> handles(&arrival.table->entity(arrival.to), arrival.count());
    grant.copy(arrival.number, handles);
    EntityIndex& entities = core_->storage.entities;
    for (Location at{arrival.table->id(), arrival.to}; const Entity entity : handles) {
        entities.place(entity, at);
        at.row = at.row + 1;
    }
    for (const Column& staged : arrival.segment->columns) {
        if (staged.component->is_trivial()) {
            staged.component->relocate(arrival.target(staged).at(arrival.to),
                                       staged.at(arrival.from()), arrival.count());
        }
    }
}

/// Row by row, so that the order of the user's moves does not depend on where segments end.
void Commit::land_nontrivial(const Arrival& arrival) noexcept {
    for (std::size_t i = 0; i < arrival.count(); ++i) {
        for (const Column& staged : arrival.segment->columns) {
            if (!staged.component->is_trivial()) {
                staged.component->relocate(arrival.target(staged).at(arrival.to + i),
                                           staged.at(arrival.from() + i));
            }
        }
    }
}

} // namespace

IdSet commit(Core& core) {
    const std::vector<Segment*> segments = core.inbox->cut();
    IdSet born = segments.empty() ? SetState::make(core, {}) : Commit(core, segments).apply();
    core.inbox->sweep();
    return born;
}

} // namespace weft::detail

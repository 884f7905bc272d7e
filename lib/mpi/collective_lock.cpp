#include "mpi/collective_lock.hpp"

#include "io/encoding.hpp"

#include <weft/ghost.hpp>

#include <algorithm>

namespace weft::detail {

CollectiveLock::CollectiveLock(Communicator& comm, Core& core, const char* call)
    : comm_(&comm), core_(&core), call_(call), hold_(core, require_outside(core, call)) {
    if (!core.registry->hidden()) {
        throw Error(std::string("weft: ") + call +
                    " needs a world whose Builder came from weft::mpi::builder()");
    }
}

std::string CollectiveLock::purpose() const {
    std::vector<std::string> lines;
    for (const Component& component : core_->registry->all()) {
        const StoredType type = stored_type(component);
        lines.push_back("\nthe component '" + type.name + "' (" + way_of(type) + ")");
    }
    std::ranges::sort(lines);
    std::string text = std::string("calling ") + call_;
    for (const std::string& line : lines) {
        text += line;
    }
    return text;
}

std::vector<IdSet> CollectiveLock::route(const Router& router) const {
    assign_global_ids(comm_->rank(), world());
    std::vector<std::vector<Entity>> lists(comm_->size());
    for (const std::vector<Address>& piece : router(comm_->rank())) {
        for (const auto [entity, rank] : piece) {
            if (rank < 0 || rank >= std::ssize(lists)) {
                throw Error(std::string("weft: ") + call_ + " cannot send " + name_of(entity) +
                            " to rank " + std::to_string(rank) + ": the ranks are 0 to " +
                            std::to_string(lists.size() - 1));
            }
            lists[static_cast<std::size_t>(rank)].push_back(entity);
        }
    }
    std::vector<IdSet> sets;
    const Query ghosts = world().query().with<Ghost>();
    for (const std::vector<Entity>& list : lists) {
        sets.push_back(list.empty() ? IdSet{} : world().select(list));
        if (!list.empty() && ghosts.in(sets.back()).count() > 0) {
            throw Error(std::string("weft: ") + call_ +
                        " cannot send a ghost; leave ghosts out of its query");
        }
    }
    return sets;
}

} // namespace weft::detail

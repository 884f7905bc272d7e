#include "mpi/collective_lock.hpp"

#include "commit/commit.hpp"
#include "io/encoding.hpp"

#include <algorithm>

namespace weft::detail {

CollectiveLock::CollectiveLock(Communicator& comm, Core& core, const char* call)
    : comm_(&comm), core_(&core), call_(call), hold_(core, require_outside(core, call)) {
    if (!core.registry->hidden()) {
        throw Error(std::string("weft: ") + call +
                    " needs a world whose Builder came from weft::mpi::builder()");
    }
}

void CollectiveLock::commit() const {
    commit_until_settled(*core_, [&] { return std::string(call_); });
}

void CollectiveLock::require_mail_delivered(const RowSet& emigrants) const {
    const Storage& storage = core_->storage();
    for (ChannelLog& channel : core_->channels.all()) {
        if (channel.type().target == nullptr || channel.resource().is_local()) {
            continue;
        }
        if (channel.type().tick != nullptr) {
            throw Error(std::string("weft: ") + call_ + " cannot move the letters that wait in " +
                        channel.resource().name +
                        "; under MPI, keep the tick that is due in a component");
        }
        const MessageNumber first_unread = core_->channels.first_unread(channel);
        for (MessageNumber letter = channel.window().first_kept; letter < channel.total();
             ++letter) {
            const Entity target = channel.type().target(channel.value(), letter);
            const Location* const at = storage.entities.find(target);
            const bool is_ghost = at != nullptr && storage.tables[at->table].is_read_only();
            if (is_ghost || (at != nullptr && letter >= first_unread && emigrants.contains(*at))) {
                throw Error(std::string("weft: ") + call_ + " would lose a letter in " +
                            channel.resource().name + " for " + name_of(target) +
                            (is_ghost ? ", which is a ghost; call forward_mail first"
                                      : ", which leaves; let the steps read their mail first, or "
                                        "outside a schedule clear the mailbox"));
            }
        }
    }
}

std::string CollectiveLock::purpose() const {
    std::vector<std::string> lines;
    const auto describe = [](const Component& component) {
        const StoredType type = stored_type(component);
        return "'" + type.name + "' (" + way_of(type) + ", layout " +
               std::to_string(hash_of_layout(type) % 1'000'000) + ")";
    };
    for (const Component& component : core_->registry->all()) {
        lines.push_back("\nthe component " + describe(component));
    }
    for (const Component& relation : core_->registry->relations().all()) {
        const RelationOptions& is = relation.options;
        lines.push_back("\nthe relation " + describe(relation) +
                        (is.exclusive ? ", exclusive" : "") + (is.symmetric ? ", symmetric" : "") +
                        (is.acyclic ? ", acyclic" : "") +
                        (is.remove_with_target ? ", remove_with_target" : ""));
    }
    std::ranges::sort(lines);
    std::string text = std::string("calling ") + call_;
    for (const std::string& line : lines) {
        text += line;
    }
    return text;
}

std::vector<RowSet> CollectiveLock::route(const Router& router) const {
    assign_global_ids(comm_->rank(), world());
    const Addresses pieces = router(comm_->rank());
    const StructureReadLock read_lock(*core_, call_);
    const Storage& storage = core_->storage();
    std::vector<RowSetBuilder> rows;
    rows.reserve(comm_->size());
    std::generate_n(std::back_inserter(rows), comm_->size(),
                    [&] { return RowSetBuilder(*core_->pool); });
    for (const auto& [first, addresses] : pieces) {
        if (addresses.empty()) {
            continue;
        }
        const Location start = *storage.entities.find(first);
        const Table& table = storage.tables[start.table];
        if (table.is_read_only()) {
            throw Error(std::string("weft: ") + call_ +
                        " cannot send a ghost; leave ghosts out of its query");
        }
        for (const auto [offset, rank] : addresses) {
            if (rank < 0 || rank >= std::ssize(rows)) {
                throw Error(std::string("weft: ") + call_ + " cannot send " +
                            name_of(table.entity(start.row + offset)) + " to rank " +
                            std::to_string(rank) + ": the ranks are 0 to " +
                            std::to_string(rows.size() - 1));
            }
            rows[static_cast<std::size_t>(rank)].add({start.table, start.row + offset});
        }
    }
    std::vector<RowSet> sets;
    sets.reserve(rows.size());
    for (RowSetBuilder& of_rank : rows) {
        sets.push_back(std::move(of_rank).finish());
    }
    return sets;
}

} // namespace weft::detail

#include "schedule/bound_step.hpp"
#include "schedule/schedule_state.hpp"

#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/schedule/capture.hpp>
#include <weft/schedule/step.hpp>
#include <weft/schedule/step_list.hpp>

#include <algorithm>
#include <cmath>

namespace weft {

Capture::Capture(const Capture& a, const Capture& b, detail::SetOperation operation)
    : terms_(a.terms_) {
    terms_.insert(terms_.end(), b.terms_.begin(), b.terms_.end());
    terms_.emplace_back(operation);
}

Capture operator|(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::unite};
}

Capture operator&(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::intersect};
}

Capture operator-(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::subtract};
}

using namespace detail;
using Lock = ScheduleState::Lock;

namespace {

const ComponentMask& mask_of(const Lock& lock, const Key& key) {
    return lock.core().own_mask(key, lock.step()->title());
}

/// A step that is refused is destroyed by the caller, so that this happens outside the mutex.
StepLink append(const StepLink& group, std::unique_ptr<StepRecord>& step,
                const Capture* input = nullptr) {
    const Lock lock(group);
    if (input != nullptr) {
        lock.confine(*step, *input, &Lock::would_follow);
    }
    return lock.append(step);
}

} // namespace

Step Step::after(const Step& earlier) const {
    const Lock lock(link_);
    StepRecord& step = lock.edit();
    const StepRecord& other = lock.find(earlier.link_, step);
    if (!lock.follows(other)) {
        throw Error("weft: " + step.title() + " cannot run after " + other.title() +
                    ", which does not come before it; steps run in the order they were added");
    }
    step.after.push_back(other.id);
    return *this;
}

void Step::add_condition(OwnedClosure condition) const {
    const Lock lock(link_);
    require_registered(lock.core(), condition.serial->parameters);
    lock.edit().conditions.push_back(std::move(condition));
    lock.join_channels();
}

Step Step::every(std::uint64_t frames) const {
    const Lock lock(link_);
    if (frames == 0) {
        throw Error("weft: " + lock.step()->title() + " cannot run every 0 frames");
    }
    lock.edit().period = frames;
    return *this;
}

Step Step::independent() const {
    Lock(link_).edit().independent = true;
    return *this;
}

Step Step::on_main_thread() const {
    Lock(link_).edit().on_main_thread = true;
    return *this;
}

Step Step::serial() const {
    Lock(link_).edit().serial = true;
    return *this;
}

void Step::enable(bool on) const {
    Lock(link_).step()->enabled = on;
}

bool Step::enabled() const {
    return Lock(link_).step()->enabled;
}

void Step::remove() const {
    Lock(link_).remove_step();
}

std::string Step::name() const {
    return Lock(link_).step()->name;
}

Key System::key_for(ComponentTypes types) const {
    return Lock(link()).core().key_for(types);
}

System System::with(const Key& key) const {
    const Lock lock(link());
    StepRecord& step = lock.edit();
    step.query.with = step.query.with | mask_of(lock, key);
    return *this;
}

System System::without(const Key& key) const {
    const Lock lock(link());
    StepRecord& step = lock.edit();
    step.query.without = step.query.without | mask_of(lock, key);
    return *this;
}

System System::with_ghosts() const {
    Lock(link()).edit().query.hidden = Hidden::included;
    return *this;
}

System System::in(const Capture& ids) const {
    const Lock lock(link());
    lock.confine(lock.edit(), ids, &Lock::follows);
    return *this;
}

System System::add_filter(OwnedClosure predicate) const {
    const Lock lock(link());
    require_registered(lock.core(), predicate.serial->parameters);
    lock.edit().query.filters.push_back(std::move(predicate));
    lock.join_channels();
    return *this;
}

System System::make_local() const {
    const Lock lock(link());
    StepRecord& step = lock.edit();
    if (step.cursor != nullptr && !step.is_local) {
        throw Error("weft: " + step.title() + " cannot become local, since its schedule has run");
    }
    step.is_local = true;
    return *this;
}

System System::confine_to_mail(const ComponentType& mailbox) const {
    const Lock lock(link());
    const ChannelLog* const channel =
        lock.core().channels.find(lock.core().resources.id_of(mailbox));
    StepRecord& step = lock.edit();
    const auto reading = std::ranges::find(step.readings, channel, &Reading::channel);
    if (reading == step.readings.end() || reading->by_conditions_only ||
        channel->type().target == nullptr) {
        throw Error("weft: with_mail needs a Mailbox or a Timers that " + step.title() +
                    " takes as a Res");
    }
    step.mailboxes.push_back(channel);
    return *this;
}

System System::watch(const ComponentType& type) const {
    const Lock lock(link());
    require_tracked(lock.core(), type);
    lock.edit().watched.add(lock.core().registry->id_of(type));
    return *this;
}

void System::set_sorter(std::shared_ptr<const Sorter> sorter) const {
    const Lock lock(link());
    require_registered(lock.core(), sorter->parameters());
    lock.edit().query.sorter.swap(sorter); // The old one is the user's code, so it goes unlocked.
    lock.join_channels();
}

std::shared_ptr<const Sorter> System::sorter() const {
    return Lock(link()).step()->query.sorter;
}

System System::shuffled() const {
    set_sorter(make_shuffler());
    return *this;
}

Capture System::capture(std::size_t number) const {
    const Lock lock(link());
    StepRecord& step = *lock.step();
    if (const std::size_t count = step.parts.update.serial->captures; number >= count) {
        throw Error("weft: " + step.title() + " has no capture number " + std::to_string(number) +
                    ": it returns " + (count == 0 ? "no" : std::to_string(count)) +
                    (count > 1 ? " bools" : " bool"));
    }
    step.is_captured = true;
    return Capture(CaptureSource{link(), number});
}

System StepList::add_system(std::string name, SystemParts parts) const {
    Lock(group_).require_idle();
    Core& core = Lock(group_).core();
    auto step = std::make_unique<StepRecord>(StepKind::system, std::move(name));
    step->parts = std::move(parts);
    if (step->parts.filter) {
        step->query.filters.push_back(std::move(step->parts.filter));
    }
    static_cast<void>(access_of(core, *step));
    if (!step->parts.on_attach) {
        return System(append(group_, step));
    }
    run_exclusive(core, step->parts.on_attach);
    try {
        return System(append(group_, step));
    } catch (...) { // A frame has begun meanwhile, the group has gone, or there is no memory.
        if (step->parts.on_detach) {
            FirstError().attempt([&] { run_exclusive(core, step->parts.on_detach); });
        }
        throw;
    }
}

Step StepList::add_job(std::string name, JobBody body, const Capture* ids,
                       std::shared_ptr<IdSet> argument) const {
    const StepKind kind = body.owned ? StepKind::job : StepKind::world_job;
    auto step = std::make_unique<StepRecord>(kind, std::move(name));
    step->job = std::move(body);
    step->input_place = std::move(argument);
    static_cast<void>(access_of(Lock(group_).core(), *step));
    return Step(append(group_, step, ids));
}

Step StepList::remove_entities(const Capture& ids) const {
    auto step = std::make_unique<StepRecord>(StepKind::removal, "remove entities");
    step->set_edit = [](World& world, const IdSet& members) { world.remove(members); };
    return Step(append(group_, step, &ids));
}

Step StepList::remove_subtrees(const Capture& ids) const {
    auto step = std::make_unique<StepRecord>(StepKind::subtree_removal, "remove subtrees");
    step->set_edit = [](World& world, const IdSet& roots) {
        Hierarchy(world).remove_subtrees(roots);
    };
    return Step(append(group_, step, &ids));
}

Step StepList::add_set_edit(const ComponentType& type, bool attaches, const Capture& ids,
                            SetEdit edit) const {
    // Files hold a hash of the steps' names, so this one should not depend on the compiler.
    const Component& component = Lock(group_).core().component(type);
    const std::string& name =
        component.stable_name.empty() ? component.name : component.stable_name;
    auto step = attaches ? std::make_unique<StepRecord>(StepKind::attachment, "attach " + name)
                         : std::make_unique<StepRecord>(StepKind::detachment, "detach " + name);
    step->set_edit = std::move(edit);
    return Step(append(group_, step, &ids));
}

Step StepList::commit() const {
    auto step = std::make_unique<StepRecord>(StepKind::commit, "commit");
    return Step(append(group_, step));
}

Group StepList::group(std::string name) const {
    auto step = std::make_unique<StepRecord>(StepKind::group, std::move(name));
    return Group(append(group_, step));
}

Group StepList::fixed_step(std::string name, double dt) const {
    return add_fixed_group(std::move(name), dt, std::nullopt);
}

Group StepList::fixed_step(std::string name, double dt, int most_runs) const {
    return add_fixed_group(std::move(name), dt, most_runs);
}

Group StepList::add_fixed_group(std::string name, double dt, std::optional<int> most_runs) const {
    auto group = std::make_unique<StepRecord>(StepKind::fixed_group, std::move(name));
    group->fixed_dt = dt;
    group->most_fixed_steps = most_runs;
    if (!std::isfinite(dt) || dt <= 0) {
        throw Error("weft: " + group->title() + " needs a finite dt above 0, but dt is " +
                    std::to_string(dt));
    }
    if (most_runs.value_or(1) < 1) {
        throw Error("weft: " + group->title() + " needs a most_runs above 0, but most_runs is " +
                    std::to_string(*most_runs));
    }

    const Lock lock(group_);
    group->group = lock.step();
    if (const StepRecord* const outer = group->loop()) {
        throw Error("weft: " + group->title() + " cannot have a fixed step inside " +
                    outer->title() + ", which has one; use 'every' for a slower pace");
    }
    return Group(lock.append(group));
}

double Group::dropped_time() const {
    return Lock(link()).step()->dropped_time;
}

} // namespace weft

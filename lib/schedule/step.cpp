#include "schedule/agenda.hpp"
#include "schedule/bound_step.hpp"

#include <weft/changes.hpp>
#include <weft/schedule/step.hpp>

namespace weft {

using namespace detail;
using Visit = Agenda::Visit;

namespace {

const ComponentMask& mask_of(const Visit& visit, const Key& key) {
    return visit.core().own_mask(key, [&] { return visit.step()->title(); });
}

} // namespace

Step Step::after(const Step& earlier) const {
    const Visit visit(link_);
    StepRecord& step = visit.edit();
    const StepRecord& other = visit.find(earlier.link_, step);
    if (!visit.follows(other)) {
        throw Error("weft: " + step.title() + " cannot run after " + other.title() +
                    ", which does not come before it; steps run in the order they were added");
    }
    step.after.push_back(other.id);
    return *this;
}

void Step::add_condition(Routine condition) const {
    const Visit visit(link_);
    require_registered(visit.core(), condition.serial->parameters);
    visit.edit().conditions.push_back(std::move(condition));
}

Step Step::every(std::uint64_t frames) const {
    const Visit visit(link_);
    if (frames == 0) {
        throw Error("weft: " + visit.step()->title() + " cannot run every 0 frames");
    }
    visit.edit().period = frames;
    return *this;
}

Step Step::on_main_thread() const {
    Visit(link_).edit().on_main_thread = true;
    return *this;
}

Step Step::serial() const {
    Visit(link_).edit().serial = true;
    return *this;
}

void Step::enable(bool on) const {
    Visit(link_).step()->enabled = on;
}

bool Step::enabled() const {
    return Visit(link_).step()->enabled;
}

void Step::remove() const {
    Visit(link_).remove_step();
}

std::string Step::name() const {
    return Visit(link_).step()->name;
}

Key System::key_for(ComponentTypes types) const {
    return Visit(link()).core().key_for(types);
}

System System::with(const Key& key) const {
    const Visit visit(link());
    StepRecord& step = visit.edit();
    step.with = step.with | mask_of(visit, key);
    return *this;
}

System System::without(const Key& key) const {
    const Visit visit(link());
    StepRecord& step = visit.edit();
    step.without = step.without | mask_of(visit, key);
    return *this;
}

System System::with_ghosts() const {
    Visit(link()).edit().ghosts = Ghosts::included;
    return *this;
}

System System::in(const Capture& ids) const {
    const Visit visit(link());
    visit.confine(visit.edit(), ids, &Visit::follows);
    return *this;
}

System System::add_filter(Routine predicate) const {
    const Visit visit(link());
    require_registered(visit.core(), predicate.serial->parameters);
    visit.edit().filters.push_back(std::move(predicate));
    return *this;
}

System System::watch(const ComponentType& type) const {
    const Visit visit(link());
    require_tracked(visit.core(), type);
    visit.edit().watched.add(visit.core().registry->id_of(type));
    return *this;
}

void System::set_sorter(std::shared_ptr<const Sorter> sorter) const {
    const Visit visit(link());
    require_registered(visit.core(), sorter->parameters());
    visit.edit().sorter.swap(sorter); // The old one is the user's code, so it goes unlocked.
}

Capture System::capture(std::size_t number) const {
    const Visit visit(link());
    const StepRecord& step = *visit.step();
    if (const std::size_t count = step.parts.update.serial->captures; number >= count) {
        throw Error("weft: " + step.title() + " has no capture number " + std::to_string(number) +
                    ": it returns " + (count == 0 ? "no" : std::to_string(count)) +
                    (count > 1 ? " bools" : " bool"));
    }
    return Capture(CaptureSource{link(), number});
}

} // namespace weft

#include "inspector/recorders.hpp"

#include <weft/json.hpp>

namespace weft::inspection {

namespace {

constexpr std::chrono::seconds plot_lease{10};
constexpr std::chrono::seconds timing_lease{3};
constexpr std::chrono::milliseconds timing_period{200};

/// Null for a component that is absent.
Json watched_value(const std::string& text) {
    return text.empty() ? Json() : Json(shortened(text, 200));
}

} // namespace

bool Watches::Watch::refresh(const World& world) {
    const std::optional<dynamic::Value> value = place.read(world);
    std::string text = value ? json::text_of(*value) : "";
    if (text == whole) {
        return false;
    }
    whole = text;
    if (value && place.path.field != nullptr) {
        text = to_text(Json::parse(whole).at(Json::json_pointer(place.path.field->pointer)));
    }
    return std::exchange(member, text) != text;
}

std::vector<Watches::Watch>::iterator Watches::find(const Place& place) {
    return std::ranges::find_if(all_, [&](const Watch& watch) {
        return watch.place.entity == place.entity && watch.place.path.type == place.path.type &&
               watch.place.path.field == place.path.field;
    });
}

Json Watches::follow(const World& world, const Place& place, Clock::time_point end) {
    if (find(place) == all_.end()) {
        if (all_.size() == most_watches) {
            throw Refusal(Status::conflict, "at most " + std::to_string(most_watches) +
                                                " members can be watched at once");
        }
        Watch fresh{place, end};
        fresh.refresh(world);
        all_.push_back(std::move(fresh));
    }
    Watch& watch = *find(place);
    watch.end = end;
    return {
        {"text", watched_value(watch.member)}, {"total", watch.total}, {"changes", watch.changes}};
}

void Watches::stop(const Place& place) {
    if (const auto watch = find(place); watch != all_.end()) {
        all_.erase(watch);
    }
}

void Watches::stop_ended(Clock::time_point now) {
    std::erase_if(all_, [&](const Watch& watch) { return watch.end <= now; });
}

void Watches::check(const World& world, const Writer& writer) {
    constexpr std::array writers{"step", "program", "inspector"};
    for (Watch& watch : all_) {
        const std::string old = watch.member;
        try {
            if (!watch.refresh(world)) {
                continue;
            }
        } catch (
            const std::exception&) { // It has no JSON now, which the page's next request will say.
            watch.end = {};
            continue;
        }
        ++watch.total;
        watch.changes.push_front({{"tick", writer.tick ? Json(*writer.tick) : Json()},
                                  {"by", writers[static_cast<std::size_t>(writer.is)]},
                                  {"schedule", writer.schedule},
                                  {"step", writer.step},
                                  {"old", watched_value(old)},
                                  {"new", watched_value(watch.member)}});
        if (watch.changes.size() > most_changes) {
            watch.changes.pop_back();
        }
    }
}

Measure::Measure(const Catalogue& catalogue, const Request& request)
    : key(request.text("filter") + '\n' + request.text("member")),
      filter(catalogue, request.text("filter")) {
    if (const std::string member = request.text("member"); !member.empty()) {
        members.emplace_back(catalogue.path(member, dynamic::Role::component));
    }
}

Json Measure::take(World& world) const {
    std::size_t count = 0;
    Number sum = 0;
    std::vector<Number> values;
    filter.scan(world, members, [&](const dynamic::Run& run, auto rows) {
        count += rows.size();
        for (const NumberMember& member : members) {
            member.read(run, values);
            for (const std::size_t row : rows) {
                sum += values[row];
            }
        }
    });
    if (members.empty()) {
        return count;
    }
    return count > 0 ? Json(static_cast<double>(sum / static_cast<Number>(count))) : Json();
}

void Plots::Plot::add_sample(World& world, std::optional<std::uint64_t> tick) {
    samples.push_back(Json::array({tick ? Json(*tick) : Json(), measure.take(world)}));
    if (samples.size() > most_samples) {
        samples.pop_front();
    }
}

Json Plots::follow(World& world, const Measure& measure, std::optional<std::uint64_t> tick) {
    auto plot =
        std::ranges::find_if(all_, [&](const Plot& p) { return p.measure.key == measure.key; });
    if (plot == all_.end()) {
        Plot fresh{measure, {}};
        fresh.add_sample(world, tick);
        if (all_.size() == most_plots) {
            all_.erase(std::ranges::min_element(all_, {}, &Plot::end));
        }
        plot = all_.insert(all_.end(), std::move(fresh));
    }
    plot->end = Clock::now() + plot_lease;
    return {{"samples", plot->samples}};
}

void Plots::stop_ended(Clock::time_point now) {
    std::erase_if(all_, [&](const Plot& plot) { return plot.end <= now; });
}

void Plots::sample(World& world, std::uint64_t tick) {
    if (all_.empty() || !share_.is_due()) {
        return;
    }
    const Clock::time_point start = Clock::now();
    for (Plot& plot : all_) {
        plot.add_sample(world, tick);
    }
    share_.note_work_since(start);
}

Json Timings::follow(const Schedule* current) {
    end_ = Clock::now() + timing_lease;
    if (current != nullptr) {
        by_name_.erase(current->name());
        refresh(*current, Clock::now());
    }
    Json schedules = Json::array();
    for (const auto& [name, entry] : by_name_) {
        schedules.push_back({{"name", name}, {"steps", entry.steps}});
    }
    return {{"schedules", std::move(schedules)}};
}

void Timings::refresh(const Schedule& schedule, Clock::time_point now) {
    Entry& entry = by_name_[schedule.name()];
    if (now < entry.stale_at) {
        return;
    }
    Json steps = Json::array();
    for (const StepTiming& step : schedule.timings()) {
        steps.push_back({{"name", step.name},
                         {"depth", step.depth},
                         {"is_group", step.is_group},
                         {"runs", step.runs},
                         {"seconds", step.seconds},
                         {"waits_for", Json::array()}});
    }
    for (const StepEdge& edge : schedule.edges()) {
        if (edge.later < steps.size()) { // Another thread may have added a step meanwhile.
            steps[edge.later]["waits_for"].push_back(
                {{"step", edge.earlier}, {"reasons", edge.reasons}});
        }
    }
    entry.stale_at = now + timing_period;
    entry.steps = std::move(steps);
}

} // namespace weft::inspection

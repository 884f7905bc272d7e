#include "inspector/session.hpp"

namespace weft::inspection {

Session::Session(const World& world, InspectorOptions options)
    : world_(world), options_(std::move(options)), catalogue_(world),
      desk_(is_awake, options_.patience), history_(options_.history_bytes) {
    is_awake = false;
}

// The requests.

Json Session::answer(const Request& request) {
    desk_.note_request();
    return request.is_post ? answer_post(request) : answer_get(request);
}

Json Session::answer_get(const Request& request) {
    using View = Errand (*)(const Catalogue&, const Request&);
    static const std::map<std::string, View> views{{"entities", list_entities},
                                                   {"entity", show_entity},
                                                   {"resource", show_resource},
                                                   {"tables", list_tables},
                                                   {"map", draw_map}};
    const std::string& name = request.name;
    if (const auto view = views.find(name); view != views.end()) {
        return look(request, view->second(catalogue_, request));
    }
    if (name == "status") {
        return status();
    }
    if (name == "types") {
        return catalogue_.to_json();
    }
    if (name == "history") {
        history_.keep_until(Clock::now() + options_.patience);
        return history_.status();
    }
    if (name == "watch") {
        return desk_.ask([this, place = Place(catalogue_, request)](const Visit& visit) {
            return watches_.follow(visit.world, place, Clock::now() + options_.patience);
        });
    }
    if (name == "plot") {
        return desk_.ask([this, measure = Measure(catalogue_, request)](const Visit& visit) {
            return plots_.follow(visit.world, measure, tick());
        });
    }
    if (name == "schedules") {
        return desk_.ask([this](const Visit& /*visit*/) { return timings_.follow(current_); });
    }
    throw Refusal(Status::not_found, "there is no request GET /api/" + name);
}

Json Session::answer_post(const Request& request) {
    static const std::map<std::string, Desk::Pace> paces{{"pause", Desk::Pace::paused},
                                                         {"resume", Desk::Pace::running},
                                                         {"frame", Desk::Pace::one_frame},
                                                         {"step", Desk::Pace::one_step}};
    const std::string& name = request.name;
    if (const auto pace = paces.find(name); pace != paces.end()) {
        desk_.set_pace(pace->second);
        desk_.await_stop();
        return status();
    }
    if (name == "edit") {
        if (options_.read_only || request.number("frame")) {
            throw Refusal(Status::forbidden, options_.read_only ? "this inspector is read-only"
                                                                : "the past cannot be edited");
        }
        return desk_.ask(edit_member(catalogue_, request));
    }
    if (name == "unwatch") {
        return desk_.ask([this, place = Place(catalogue_, request)](const Visit& /*visit*/) {
            watches_.stop(place);
            return Json::object();
        });
    }
    if (name == "forget") {
        history_.stop();
        return history_.status();
    }
    throw Refusal(Status::not_found, "there is no request POST /api/" + name);
}

Json Session::look(const Request& request, const Errand& errand) {
    const std::optional<std::uint64_t> frame = request.number("frame");
    return frame ? history_.look(*frame, errand) : desk_.ask(errand);
}

Json Session::status() {
    Json status = desk_.status();
    const std::optional<std::uint64_t> latest = tick();
    status["tick"] = latest ? Json(*latest) : Json();
    status["title"] = options_.title;
    status["has_frames"] = has_frames_.load();
    status["read_only"] = options_.read_only;
    status["history"] = history_.status();
    return status;
}

std::optional<std::uint64_t> Session::tick() const {
    const std::uint64_t latest = tick_;
    return latest != no_tick ? std::optional(latest) : std::nullopt;
}

// The program's calls.

void Session::watch(Schedule& schedule, std::shared_ptr<Session> self) {
    if (&schedule.world() != &world()) {
        throw Error("weft: Inspector::watch was given a Schedule of another world");
    }
    schedule.observe(std::move(self));
    has_frames_ = true;
}

void Session::poll() {
    has_frames_ = true;
    const std::uint64_t turn = polls_++;
    if (is_awake) {
        end_frame(turn);
        start_frame(nullptr);
    }
}

void Session::serve_for(Clock::duration time) {
    world().edit([&](World& held) { watches_.check(held, {Writer::Is::program, tick()}); });
    desk_.serve_until(Clock::now() + time, runner_between_frames(nullptr));
}

void Session::pause() {
    desk_.note_request();
    desk_.set_pace(Desk::Pace::paused);
}

void Session::close() {
    desk_.close();
    history_.stop();
}

// The frames.

Desk::Runner Session::runner_between_frames(const Schedule* schedule) {
    return [this, schedule](const Errand& errand) {
        return world().edit([&](World& held) {
            current_ = schedule;
            // Another thread of the program may have had the world during a pause.
            watches_.check(held, {Writer::Is::program, tick()});
            history_.begin(held, tick());
            Json answer = errand({held});
            watches_.check(held, {Writer::Is::inspector, tick()});
            return answer;
        });
    };
}

FrameObserver::Wishes Session::start_frame(const Schedule* schedule) {
    const bool stops_at_step = desk_.attend({schedule != nullptr ? schedule->name() : ""},
                                            runner_between_frames(schedule));
    const bool is_asleep = desk_.try_sleep();
    if (is_asleep) {
        history_.stop();
        tick_ = no_tick;
    }
    return world().edit([&](World& held) {
        const Clock::time_point now = is_asleep ? Clock::time_point::max() : Clock::now();
        watches_.stop_ended(now);
        plots_.stop_ended(now);
        watches_.check(held, {Writer::Is::program, tick()});
        const bool is_timed = schedule != nullptr && timings_.are_wanted(now);
        if (is_timed) {
            timings_.refresh(*schedule, now);
        }
        return Wishes{stops_at_step || !watches_.empty(), is_timed};
    });
}

void Session::end_frame(std::uint64_t ended) {
    if (!is_awake) {
        return;
    }
    tick_ = ended;
    world().edit([&](World& held) {
        history_.record(held, ended);
        plots_.sample(held, ended);
    });
}

FrameObserver::Wishes Session::before_frame(const Schedule& schedule) {
    return start_frame(&schedule);
}

void Session::after_step(const Schedule& schedule, std::size_t step, const std::string& name) {
    World& held = schedule.world();
    const std::uint64_t own_tick = std::as_const(held).resource<Time>().tick;
    watches_.check(held, {Writer::Is::step, own_tick, schedule.name(), name});
    desk_.attend({schedule.name(), step, name}, [&](const Errand& errand) {
        current_ = &schedule;
        return errand({.world = held, .is_mid_frame = true});
    });
}

void Session::after_frame(const Schedule& /*schedule*/, const Time& time) {
    end_frame(time.tick);
}

} // namespace weft::inspection

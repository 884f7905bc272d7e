#include "schedule/trace.hpp"

#include "schedule/quoting.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

/// From whole numbers, so that no locale has a say.
std::string microseconds(Nanoseconds time) {
    return std::to_string(time.count() / 1000) + '.' +
           std::to_string(1000 + time.count() % 1000).substr(1);
}

} // namespace

void Trace::learn_names(std::span<const std::unique_ptr<StepRecord>> steps) {
    for (const auto& step : steps) {
        names_.try_emplace(step->id, step->name);
    }
}

std::string Trace::to_json(const std::string& closing) const {
    const std::size_t kept = std::min<std::size_t>(count_, events_.size());
    std::vector<Event> events(events_.data(), events_.data() + kept);
    // A viewer wants a slice before those that it contains.
    std::ranges::stable_sort(events, {},
                             [](const Event& e) { return std::pair(e.start, -e.length); });

    std::string json = R"({"displayTimeUnit":"ms","otherData":{"dropped_events":)" +
                       std::to_string(count_ - kept) + "},\"traceEvents\":[\n" +
                       R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Weft"}})";
    std::map<std::thread::id, std::string> tracks;
    for (const Event& event : events) {
        const auto [track, is_new] =
            tracks.try_emplace(event.thread, std::to_string(tracks.size() + 1));
        const std::string place = R"("pid":1,"tid":)" + track->second;
        if (is_new) {
            json += ",\n{\"ph\":\"M\"," + place + R"(,"name":"thread_name","args":{"name":")" +
                    (event.slice == Slice::frame ? "main" : "worker") + "\"}}";
        }
        const bool is_frame = event.slice == Slice::frame;
        const std::string name = is_frame                     ? "frame"
                                 : event.step == StepId::none ? closing
                                                              : names_.at(event.step);
        const char* const category = is_frame                      ? "frame"
                                     : event.slice == Slice::fused ? "fused"
                                                                   : "step";
        json += ",\n{\"ph\":\"X\"," + place + ",\"name\":" + json_string(name) + R"(,"cat":")" +
                category + R"(","ts":)" + microseconds(event.start) +
                ",\"dur\":" + microseconds(event.length) + '}';
    }
    return json + "\n]}\n";
}

} // namespace weft::detail

// A model's schedules, and the inspector.

#include "shared_world.hpp"

#include <weft/python.hpp>

#include <pybind11/stl.h>

#ifdef WEFT_PYTHON_INSPECTOR
#include <weft/inspector.hpp>
#endif

namespace weft::binding {

namespace {

struct SharedSchedule {
    /// It comes back for the GIL now and then, to look for a Ctrl-C.
    void run(double dt, std::uint64_t frames) const {
        using Clock = std::chrono::steady_clock;
        const SharedWorld::Turn turn(*world);
        for (; frames > 0; check_signals()) {
            without_gil([&] {
                const auto end =
                    frames > 1 ? Clock::now() + std::chrono::milliseconds(50) : Clock::time_point();
                do {
                    schedule->run(dt);
                } while (--frames > 0 && Clock::now() < end);
            });
        }
    }

    WorldPointer world;
    Schedule* schedule;
};

std::pair<WorldPointer, std::vector<SharedSchedule>> adopt(const py::capsule& capsule) {
    using detail::Handover;
    if (PyCapsule_IsValid(capsule.ptr(), Handover::capsule_name) == 0) {
        throw Error(std::string("weft: this package is ") + Handover::capsule_name +
                    ", and the model was built with another release; rebuild it");
    }
    const auto& given =
        *static_cast<Handover*>(PyCapsule_GetPointer(capsule.ptr(), Handover::capsule_name));
    const auto world = std::make_shared<SharedWorld>(given.owner, *given.world);
    std::vector<SharedSchedule> schedules;
    for (Schedule* schedule : given.schedules) {
        schedules.push_back({world, schedule});
    }
    return {world, schedules};
}

#ifdef WEFT_PYTHON_INSPECTOR

/// While a schedule runs, its frames answer the page. Between Python's calls, a thread of this
/// class does.
class OpenInspector {
public:
    OpenInspector(WorldPointer world, const std::vector<SharedSchedule>& schedules, int port)
        : world_(std::move(world)), inspector_(world_->world, {.port = port, .title = "Python"}) {
        for (const SharedSchedule& shared : schedules) {
            inspector_.watch(*shared.schedule);
        }
        thread_ = std::thread([this] {
            for (; !is_over_; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
                try {
                    world_->use_if_free([&] { inspector_.serve_for({}); });
                } catch (const std::exception&) { // Out of memory. The page will ask again.
                }
            }
        });
    }
    OpenInspector(const OpenInspector&) = delete;
    OpenInspector& operator=(const OpenInspector&) = delete;
    ~OpenInspector() {
        is_over_ = true;
        thread_.join();
    }

    [[nodiscard]] std::string url() const { return inspector_.url(); }

private:
    WorldPointer world_;
    Inspector inspector_;
    std::atomic<bool> is_over_ = false;
    std::thread thread_;
};

#endif

} // namespace

void bind_running(py::module_& module) {
    py::class_<SharedSchedule>(module, "Schedule")
        .def("run", &SharedSchedule::run)
        .def("name", [](const SharedSchedule& shared) { return shared.schedule->name(); })
        .def("steps", [](const SharedSchedule& shared) {
            std::vector<std::string> names;
            for (const StepTiming& step : shared.schedule->timings()) {
                names.push_back(step.name);
            }
            names.pop_back(); // The commit at the end of each frame.
            return names;
        });
    module.def("adopt", &adopt);
#ifdef WEFT_PYTHON_INSPECTOR
    py::class_<OpenInspector>(module, "Inspector")
        .def(py::init<WorldPointer, const std::vector<SharedSchedule>&, int>())
        .def("url", &OpenInspector::url);
#endif
}

} // namespace weft::binding

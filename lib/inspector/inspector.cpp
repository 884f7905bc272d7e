#include "inspector/server.hpp"
#include "inspector/session.hpp"

namespace weft {

namespace {

InspectorOptions checked(InspectorOptions options) {
    if (options.port < 0 || options.port > 65535) {
        throw Error("weft: an Inspector's port is from 0 to 65535, not " +
                    std::to_string(options.port));
    }
    if (options.patience.count() <= 0 || options.patience > std::chrono::days(365) ||
        !(options.requests_per_second >= 1)) {
        throw Error("weft: an Inspector's patience is from a millisecond to a year, and its "
                    "requests_per_second at least 1");
    }
    return options;
}

} // namespace

struct Inspector::Parts {
    Parts(const World& world, const InspectorOptions& options)
        : session(std::make_shared<inspection::Session>(world, options)) {
        server.emplace(options, [this](const auto& request) { return session->answer(request); });
    }
    Parts(const Parts&) = delete;
    Parts& operator=(const Parts&) = delete;

    /// The first call lets the waiting requests go, and the second drops what they have begun.
    ~Parts() {
        session->close();
        server.reset();
        session->close();
    }

    std::shared_ptr<inspection::Session> session;
    std::optional<inspection::Server> server;
};

Inspector::Inspector(World& world, InspectorOptions options)
    : parts_(std::make_unique<Parts>(world, checked(std::move(options)))) {}

Inspector::Inspector(Inspector&& other) noexcept = default;
Inspector& Inspector::operator=(Inspector&& other) noexcept = default;
Inspector::~Inspector() = default;

Inspector::Parts& Inspector::parts() const {
    if (parts_ == nullptr) {
        throw Error("weft: this Inspector has been moved from");
    }
    return *parts_;
}

const std::string& Inspector::url() const {
    return parts().server->url();
}

void Inspector::watch(Schedule& schedule) {
    parts().session->watch(schedule, parts().session);
}

// These two may wait while another thread ends the inspector, so they share in owning the session.

void Inspector::poll() {
    std::shared_ptr(parts().session)->poll();
}

void Inspector::serve_for(std::chrono::milliseconds time) {
    std::shared_ptr(parts().session)
        ->serve_for(std::min<std::chrono::milliseconds>(time, std::chrono::days(36'500)));
}

void Inspector::pause() {
    parts().session->pause();
}

} // namespace weft

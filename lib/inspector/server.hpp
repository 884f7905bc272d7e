#pragma once

// HTTP, on the loopback interface. A request must have the token, so that other users of the
// machine stay out. It must name a loopback Host, and no other Origin, so that other sites in the
// user's browser stay out even if they get their name resolved to this machine.

#include "inspector/request.hpp"

#include <weft/inspector.hpp>

#include <functional>

namespace weft::inspection {

class Server {
public:
    using Answer = std::function<Json(const Request&)>;

    /// Throws Error if it cannot have the port.
    Server(const InspectorOptions& options, Answer answer);
    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;
    /// Waits for the requests that have begun.
    ~Server();

    [[nodiscard]] const std::string& url() const;

private:
    class Listener;

    std::unique_ptr<Listener> listener_;
};

} // namespace weft::inspection

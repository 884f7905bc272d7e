#include "inspector/server.hpp"

#include "inspector/views.hpp"

#include <httplib.h>

#include <random>
#include <regex>
#include <thread>

namespace weft::inspection {

namespace {

constexpr std::size_t most_body_bytes = std::size_t{64} << 10;
constexpr std::size_t server_threads = 8;

std::string random_token() {
    std::random_device entropy;
    std::string token;
    while (token.size() < 32) {
        token += "0123456789abcdef"[entropy() % 16];
    }
    return token;
}

/// It takes as long wherever the two differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
    int differences = given.size() == secret.size() ? 0 : 1;
    for (std::size_t i = 0; i < std::min(given.size(), secret.size()); ++i) {
        differences |= given[i] ^ secret[i];
    }
    return differences == 0;
}

/// On any port, since a tunnel has one of its own.
bool is_loopback(const std::string& host) {
    static const std::regex pattern(R"((127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?)");
    return host.size() < 32 && std::regex_match(host, pattern);
}

std::string page_with(const std::string& nonce) {
    constexpr std::string_view markup =
#include "page.html.inc"
        ;
    constexpr std::string_view style =
#include "page.css.inc"
        ;
    constexpr std::array<std::string_view, 7> scripts{
#include "dom.js.inc"
        ,
#include "state.js.inc"
        ,
#include "values.js.inc"
        ,
#include "lists.js.inc"
        ,
#include "charts.js.inc"
        ,
#include "frames.js.inc"
        ,
#include "main.js.inc"
    };
    std::string page(markup);
    page += "<style nonce=\"" + nonce + "\">" + std::string(style) + "</style>\n";
    page += R"(<script type="module" nonce=")" + nonce + "\">\n";
    for (const std::string_view script : scripts) {
        page += script;
    }
    return page + "</script>\n";
}

void send_json(httplib::Response& response, const Json& json) {
    // httplib would compress plain "application/json", which costs far more than it saves here.
    response.set_content(to_text(json), "application/json; charset=utf-8");
}

/// Runs `respond`, and turns what it throws into the response.
void with_refusals(httplib::Response& response, const std::function<void()>& respond) {
    try {
        respond();
    } catch (const std::exception& error) {
        response.status = static_cast<int>(status_of(error));
        send_json(response, {{"error", cause_of(error)}});
    }
}

} // namespace

/// Lets requests through at a rate, and a second's worth at once.
class RateLimit {
public:
    explicit RateLimit(double per_second) : per_second_(per_second) {}

    bool admits() {
        const std::lock_guard lock(mutex_);
        const Clock::time_point now = Clock::now();
        const std::chrono::duration<double> passed = now - std::exchange(latest_, now);
        debt_ = std::max(0.0, debt_ - passed.count() * per_second_);
        if (debt_ >= per_second_) {
            return false;
        }
        debt_ += 1;
        return true;
    }

private:
    const double per_second_;
    std::mutex mutex_;
    Clock::time_point latest_;
    double debt_ = 0;
};

class Server::Listener {
public:
    Listener(const InspectorOptions& options, Answer answer)
        : answer_(std::move(answer)), rate_(options.requests_per_second) {
        configure();
        const int port = options.port == 0 ? http_.bind_to_any_port(address)
                         : http_.bind_to_port(address, options.port) ? options.port
                                                                     : -1;
        if (port < 0) {
            throw Error("weft: the Inspector cannot listen on port " +
                        std::to_string(options.port) + " of " + address + "; it may be in use");
        }
        url = std::string("http://") + address + ':' + std::to_string(port) + "/?token=" + token_;
        thread_ = std::thread([this] {
            http_.listen_after_bind();
            has_ended_ = true;
        });
    }
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    ~Listener() {
        while (!http_.is_running() && !has_ended_) { // Until then, `stop` would do nothing.
            std::this_thread::yield();
        }
        http_.stop();
        thread_.join();
    }

    std::string url;

private:
    static constexpr const char* address = "127.0.0.1";

    void configure() {
        http_.new_task_queue = [] { return new httplib::ThreadPool(server_threads); };
        // By default it would share its port with any other program that asks for the same.
        http_.set_socket_options([](socket_t socket) {
            const int yes = 1;
            setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, reinterpret_cast<const char*>(&yes),
                       sizeof yes);
        });
        // One request to a connection: none keeps a thread, or goes on after a body left unread.
        http_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_tcp_nodelay(true);
        http_.set_read_timeout(2).set_write_timeout(2).set_payload_max_length(most_body_bytes);
        http_.set_default_headers({{"Cache-Control", "no-store"},
                                   {"Referrer-Policy", "no-referrer"},
                                   {"X-Content-Type-Options", "nosniff"}});

        // This comes before the body is read, so only a request that has a body gets beyond it.
        http_.set_pre_routing_handler([this](const auto& request, httplib::Response& response) {
            bool awaits_body = false;
            with_refusals(response, [&] {
                awaits_body = admit(request) > 0;
                if (!awaits_body) {
                    respond(request, "", response);
                }
            });
            return awaits_body ? httplib::Server::HandlerResponse::Unhandled
                               : httplib::Server::HandlerResponse::Handled;
        });
        http_.Post(".*", [this](const httplib::Request& request, httplib::Response& response,
                                const httplib::ContentReader& read) {
            with_refusals(response, [&] {
                std::string body;
                const bool is_whole = read([&](const char* data, std::size_t length) {
                    body.append(data, length);
                    return true;
                });
                if (!is_whole) {
                    throw Error("the body is shorter than its Content-Length");
                }
                respond(request, std::move(body), response);
            });
        });
    }

    /// Returns the length of the body. Throws Refusal.
    std::uint64_t admit(const httplib::Request& request) {
        const std::string host = request.get_header_value("Host");
        if (request.get_header_value_count("Host") != 1 || !is_loopback(host)) {
            throw Refusal(Status::forbidden, "the Host must be 127.0.0.1 or localhost");
        }
        if (request.has_header("Origin") &&
            request.get_header_value("Origin") != "http://" + host) {
            throw Refusal(Status::forbidden, "a page of another Origin may not ask");
        }
        if (!is_same_secret(request.get_param_value("token"), token_) &&
            !is_same_secret(request.get_header_value("Authorization"), "Bearer " + token_)) {
            throw Refusal(
                Status::forbidden,
                "the token is missing or wrong; open the address that the program printed");
        }
        if (!rate_.admits()) {
            throw Refusal(Status::too_many, "there are more requests than requests_per_second");
        }
        if (request.method != "GET" && request.method != "POST") {
            throw Refusal(Status::wrong_method, "only GET and POST are served");
        }
        const std::optional<std::uint64_t> length =
            request.has_header("Content-Length")
                ? number_in<std::uint64_t>(request.get_header_value("Content-Length"))
                : 0;
        if (!length || *length > (request.method == "POST" ? most_body_bytes : 0) ||
            request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
            request.is_multipart_form_data()) {
            throw Refusal(Status::too_large,
                          "only a POST has a body: plain text with a Content-Length of at most " +
                              std::to_string(most_body_bytes));
        }
        return *length;
    }

    void respond(const httplib::Request& request, std::string body, httplib::Response& response) {
        constexpr std::string_view api = "/api/";
        if (request.path.starts_with(api)) {
            return send_json(response,
                             answer_({request.method == "POST", request.path.substr(api.size()),
                                      request.params, std::move(body)}));
        }
        if (request.path != "/") {
            throw Refusal(Status::not_found, "there is nothing at " + request.path);
        }
        const std::string nonce = random_token();
        response.set_header(
            "Content-Security-Policy",
            "default-src 'none'; connect-src 'self'; img-src data:; base-uri 'none'; "
            "form-action 'none'; frame-ancestors 'none'; script-src 'nonce-" +
                nonce + "'; style-src 'nonce-" + nonce + "'");
        response.set_content(page_with(nonce), "text/html; charset=utf-8");
    }

    const Answer answer_;
    const std::string token_ = random_token();
    RateLimit rate_;
    httplib::Server http_;
    std::atomic<bool> has_ended_ = false;
    std::thread thread_;
};

Server::Server(const InspectorOptions& options, Answer answer)
    : listener_(std::make_unique<Listener>(options, std::move(answer))) {}

Server::~Server() = default;

const std::string& Server::url() const {
    return listener_->url;
}

} // namespace weft::inspection

#pragma once

// Makes an inspector's requests, for the tests and benchmarks.

#include <httplib.h>
#include <nlohmann/json.hpp>

namespace example {

class InspectorClient {
public:
    struct Reply {
        int status; ///< 0 if there was none.
        std::string text;

        [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(text); }
    };

    explicit InspectorClient(const std::string& url)
        : origin(url.substr(0, url.find("/?"))), token(url.substr(url.find('=') + 1)),
          http(origin) {
        http.set_read_timeout(300);
    }

    Reply get(const std::string& name, const httplib::Params& query = {}) {
        return reply_of(http.Get(path_of(name, query)));
    }

    Reply post(const std::string& name, const httplib::Params& query = {},
               const std::string& body = "") {
        return reply_of(http.Post(path_of(name, query), body, "text/plain"));
    }

    static Reply reply_of(const httplib::Result& result) {
        return result ? Reply{result->status, result->body} : Reply{0, ""};
    }

    std::string origin;
    std::string token;
    httplib::Client http;

private:
    [[nodiscard]] std::string path_of(const std::string& name, httplib::Params query) const {
        query.emplace("token", token);
        return httplib::append_query_params(("/api/" + name), query);
    }
};

} // namespace example

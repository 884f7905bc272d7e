#pragma once

// This room owns the inspector, whose requests docs/inspector.md lists. It is a client of the
// public interface, and includes no other room.
//
// A server thread checks and parses a request, and leaves an errand at the Desk. A thread of the
// program runs that between two frames. Only a look at the past runs on the server thread, since it
// reads a copy of the world.

#include <weft/error.hpp>

#include <nlohmann/json.hpp>

#include <charconv>
#include <chrono>
#include <map>
#include <optional>
#include <string>

namespace weft::inspection {

using Json = nlohmann::ordered_json;
using Clock = std::chrono::steady_clock;

enum class Status : int {
    bad_request = 400,
    forbidden = 403,
    not_found = 404,
    wrong_method = 405,
    conflict = 409,
    gone = 410,
    too_large = 413,
    too_many = 429,
    failed = 500,
    unavailable = 503
};

/// Why a request gets no answer.
struct Refusal : Error {
    Refusal(Status why, const std::string& message) : Error(message), status(why) {}

    Status status;
};

inline Status status_of(const std::exception& error) {
    if (const auto* const refusal = dynamic_cast<const Refusal*>(&error)) {
        return refusal->status;
    }
    return dynamic_cast<const Error*>(&error) != nullptr ? Status::bad_request : Status::failed;
}

/// An error's message, without the library's prefix.
inline std::string cause_of(const std::exception& error) {
    const std::string_view text = error.what();
    return std::string(text.substr(text.starts_with("weft: ") ? 6 : 0));
}

/// Nothing unless all of the text is such a number.
template <class T>
std::optional<T> number_in(std::string_view text) {
    T number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const bool is_whole = error == std::errc() && end == text.data() + text.size();
    return is_whole ? std::optional(number) : std::nullopt;
}

struct Request {
    /// Empty if it was not given.
    [[nodiscard]] std::string text(const std::string& key) const {
        const auto found = parameters.find(key);
        return found != parameters.end() ? found->second : "";
    }

    /// Nothing if it was not given.
    [[nodiscard]] std::optional<std::uint64_t> number(const std::string& key) const {
        const std::string given = text(key);
        const auto result = number_in<std::uint64_t>(given);
        if (!result && !given.empty()) {
            throw Error("'" + key + "' takes a whole number, not '" + given + "'");
        }
        return result;
    }

    bool is_post = false;
    std::string name; ///< What follows "/api/".
    std::multimap<std::string, std::string> parameters;
    std::string body;
};

/// Keeps some work on the program's thread to a quarter of its time. It never puts the work off for
/// long, so that no request times out for that reason.
class TimeShare {
public:
    [[nodiscard]] bool is_due() const { return Clock::now() >= next_; }

    void note_work_since(Clock::time_point start) {
        const Clock::time_point end = Clock::now();
        next_ = end + std::min<Clock::duration>(3 * (end - start), std::chrono::milliseconds(500));
    }

private:
    Clock::time_point next_;
};

} // namespace weft::inspection

#include "program.hpp"

#include <weft/limits.hpp>

#include <CLI/CLI.hpp>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>

#if defined(_WIN32)
#include <io.h>
#else
#include <unistd.h>
#endif

namespace example {

namespace {

// CLI11's own checks let NaN through, and read -1 as a huge unsigned number.
template <class Number>
CLI::Validator decimal_from(Number low, Number high) {
    const auto check = [=](std::string& text) -> std::string {
        Number given{};
        std::istringstream in(text);
        const bool is_number = in >> std::noskipws >> given && in.eof() &&
                               (std::is_signed_v<Number> || !text.starts_with('-'));
        if (!is_number || given < low || given > high) {
            std::ostringstream message;
            message << "'" << text << "' is not a " << (std::is_integral_v<Number> ? "whole " : "")
                    << "number from " << low << " to " << high;
            return message.str();
        }
        if constexpr (std::is_integral_v<Number>) {
            text = std::to_string(given); // CLI11 would read a leading zero as octal.
        }
        return {};
    };
    return {check, ""};
}

} // namespace

void write_file(const std::string& path, const std::string& text) {
    if (!path.empty() && !(std::ofstream(path) << text << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

bool errors_go_to_terminal() {
    return isatty(fileno(stderr)) != 0;
}

Program::Program(const std::string& name, const std::string& description, ThreadCounts counts)
    : app_(std::make_unique<CLI::App>(description, name)),
      threads_{tbb::info::default_concurrency()} {
    app_->option_defaults()->always_capture_default();
    if (counts == ThreadCounts::one) {
        number("--threads", threads_[0], "Threads", 1, weft::max_threads);
    } else {
        app_->add_option("--threads", threads_, "Thread counts, with commas between")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->transform(decimal_from(1, weft::max_threads));
    }
}

Program::~Program() = default;

template <class Number>
void Program::number(const std::string& name, Number& value, const std::string& meaning,
                     std::type_identity_t<Number> low, std::type_identity_t<Number> high) {
    app_->add_option(name, value, meaning)->transform(decimal_from(low, high));
}

using Text = const std::string&;
template void Program::number(Text, int&, Text, int, int);
// Between them, these two are `size_t` and `uint64_t` on every system.
template void Program::number(Text, unsigned long&, Text, unsigned long, unsigned long);
template void Program::number(Text, unsigned long long&, Text, unsigned long long,
                              unsigned long long);
template void Program::number(Text, float&, Text, float, float);
template void Program::number(Text, double&, Text, double, double);

void Program::file(const std::string& name, std::string& path, const std::string& meaning) {
    app_->add_option(name, path, meaning)->type_name("FILE");
}

void Program::text(const std::string& name, std::string& value, const std::string& meaning) {
    app_->add_option(name, value, meaning);
}

void Program::flag(const std::string& name, bool& value, const std::string& meaning) {
    app_->add_flag(name, value, meaning);
}

void Program::words(const std::string& name, std::vector<std::string>& values,
                    const std::vector<std::string>& allowed, const std::string& meaning) {
    app_->add_option(name, values, meaning)->check(CLI::IsMember(allowed));
}

std::string Program::name() const {
    return app_->get_name();
}

int Program::threads() const {
    return std::ranges::max(threads_);
}

bool Program::was_given(const std::string& name) const {
    return app_->count(name) > 0;
}

int Program::run(int argc, char** argv, const std::function<void()>& body) {
    try {
        app_->parse(argc, argv);
        const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                        static_cast<std::size_t>(threads()));
        tbb::task_arena(threads()).execute(body);
        return 0;
    } catch (const CLI::ParseError& error) {
        return quiet_ ? error.get_exit_code() : app_->exit(error);
    } catch (const std::exception& error) {
        if (!quiet_) {
            std::fprintf(stderr, "%s: %s\n", app_->get_name().c_str(), error.what());
        }
        return 1;
    }
}

} // namespace example

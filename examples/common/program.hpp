#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace example {

/// Whether `stderr` is a terminal, where a line can be written over.
bool errors_go_to_terminal();

/// Does nothing if the path is empty. Throws if the file cannot be written.
void write_file(const std::string& path, const std::string& text);

/// The command line of one of this project's programs, and its way of running and failing. Each has
/// `--threads`. An option's variable holds its default, and must last until `run`.
class Program {
public:
    /// Whether `--threads` takes a list, such as 1,2,4. The body then gets the most of them.
    enum class ThreadCounts : bool { one, several };

    Program(const std::string& name, const std::string& description,
            ThreadCounts counts = ThreadCounts::one);
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program();

    [[nodiscard]] std::string name() const;

    /// Takes only a plain decimal number in the range. For int, std::size_t, float and double.
    template <class Number>
    void number(const std::string& name, Number& value, const std::string& meaning,
                std::type_identity_t<Number> low = 0,
                std::type_identity_t<Number> high = std::numeric_limits<Number>::max());
    void file(const std::string& name, std::string& path, const std::string& meaning);
    void text(const std::string& name, std::string& value, const std::string& meaning);
    void flag(const std::string& name, bool& value, const std::string& meaning);
    /// The arguments that are no options. Each must be one of `allowed`.
    void words(const std::string& name, std::vector<std::string>& values,
               const std::vector<std::string>& allowed, const std::string& meaning);

    /// Reads the arguments, and calls `body` on this thread, with as many threads for TBB as were
    /// asked for, even on fewer cores. Returns the exit status, once any error has been printed.
    int run(int argc, char** argv, const std::function<void()>& body);

    /// For all but one of several processes that have the same to say.
    void keep_quiet() { quiet_ = true; }

    // For the body.

    [[nodiscard]] int threads() const;
    [[nodiscard]] const std::vector<int>& thread_counts() const { return threads_; }
    [[nodiscard]] bool was_given(const std::string& name) const;

private:
    std::unique_ptr<CLI::App> app_;
    std::vector<int> threads_;
    bool quiet_ = false;
};

} // namespace example

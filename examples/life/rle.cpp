#include "life/rle.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace life {

namespace {

constexpr std::int64_t longest_run = 1'000'000'000;
constexpr std::size_t most_cells = 100'000'000;

/// In lower case, and without white space, which means nothing anywhere in the format.
std::string squeezed(std::string_view line) {
    std::string text;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const auto c = static_cast<unsigned char>(line[i]);
        if (line.substr(i, 2) == "\xc2\xa0") { // A no-break space, as web pages have them.
            ++i;
        } else if (std::isspace(c) == 0) {
            text += static_cast<char>(std::tolower(c));
        }
    }
    return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
        throw std::runtime_error("the file is not UTF-8 text; save it as that");
    }
    return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

class Parser {
public:
    std::vector<Cell> parse(std::string_view text) && {
        for (; !text.empty() && !ended_; ++line_) {
            const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
            read_line(squeezed(text.substr(0, end)));
            text.remove_prefix(
                std::min(text.size(), end + (text.substr(end, 2) == "\r\n" ? 2 : 1)));
        }
        line_ = std::max<std::size_t>(line_ - 1, 1);
        if (!ended_) {
            fail(has_body_ ? "the pattern does not end with '!'; the file may be cut short"
                           : "there is no pattern");
        }
        return std::move(cells_);
    }

private:
    [[noreturn]] void fail(const std::string& problem) const {
        throw std::runtime_error("line " + std::to_string(line_) + ": " + problem);
    }

    void read_line(const std::string& line) {
        if (line.starts_with("#life1.")) {
            fail("this is the Life 1.0x format, not RLE");
        } else if (line.starts_with("#r") &&
                   line.find_first_not_of("bs012345678/", 2) == std::string::npos &&
                   line.find('/') != std::string::npos) {
            check_rule(line.substr(2)); // Otherwise it is a position.
        } else if (line.starts_with('#')) {
            return;
        } else if (!has_body_ && line.find('=') < line.find_first_of("!#")) {
            read_header(line.substr(0, line.find('#')));
        } else {
            read_body(line.substr(0, line.find('#')));
        }
    }

    /// The sizes must be numbers, and are not otherwise needed on an unbounded plane.
    void read_header(std::string_view header) const {
        while (!header.empty()) {
            if (header.starts_with("rule=")) {
                const std::size_t end =
                    header.find(':') == std::string::npos ? header.find(',') : header.size();
                check_rule(std::string(header.substr(5, end - 5)));
                header.remove_prefix(std::min(end, header.size()));
            } else {
                const std::size_t end =
                    std::min(header.find_first_not_of("0123456789", 2), header.size());
                if ((!header.starts_with("x=") && !header.starts_with("y=")) || end == 2) {
                    fail("cannot read '" + std::string(header) +
                         "'; a header is like 'x = 3, y = 3, rule = B3/S23'");
                }
                header.remove_prefix(end);
            }
            header.remove_prefix(header.starts_with(',') ? 1 : 0);
        }
    }

    void check_rule(const std::string& rule) const {
        constexpr std::array life{"",       "b3/s23", "b3/s32", "b3s23",
                                  "s23/b3", "23/3",   "life",   "conway"};
        if (std::ranges::find(life, rule) == life.end()) {
            fail("the rule is '" + rule + "', and this plays only B3/S23 on an unbounded plane");
        }
    }

    void read_body(const std::string& line) {
        for (std::size_t i = 0; i < line.size() && !ended_; ++i) {
            has_body_ = true;
            if (const char c = line[i]; c >= '0' && c <= '9') {
                run_ = 10 * std::max<std::int64_t>(run_, 0) + (c - '0');
                if (run_ > longest_run) {
                    fail("a run is longer than " + std::to_string(longest_run));
                }
            } else {
                read_tag(c, run_);
                run_ = -1;
            }
        }
    }

    void read_tag(char tag, std::int64_t run) {
        if (run == 0 || (run > 0 && tag == '!')) {
            fail(run == 0 ? "a run has a length of 0" : "a number stands before the '!'");
        }
        run = std::max<std::int64_t>(run, 1);
        switch (tag) {
        case 'b':
        case '.': at_.x += run; break;
        case 'o':
        case 'a':
            if (cells_.size() + static_cast<std::size_t>(run) > most_cells) {
                fail("there are more than " + std::to_string(most_cells) + " live cells");
            }
            for (; run > 0; --run, ++at_.x) {
                cells_.push_back(at_);
            }
            break;
        case '$': at_ = {0, at_.y + run}; break;
        case '!': ended_ = true; break;
        default:
            const auto byte = static_cast<unsigned char>(tag);
            fail((std::isprint(byte) != 0 ? std::string{'\'', tag, '\''}
                                          : "the byte " + std::to_string(byte)) +
                 " is not b (dead), o (alive), $ (next row) or ! (end); comments start with #");
        }
    }

    std::vector<Cell> cells_;
    Cell at_{};
    std::int64_t run_ = -1; ///< -1 until a digit has come. A number may be wrapped over lines.
    std::size_t line_ = 1;
    bool has_body_ = false;
    bool ended_ = false;
};

} // namespace

std::vector<Cell> parse_rle(std::string_view text) {
    return Parser().parse(without_byte_order_mark(text));
}

std::vector<Cell> read_rle(const std::string& path) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                               std::fclose);
    std::string text;
    for (int c = 0; file != nullptr && (c = std::getc(file.get())) != EOF;) {
        text += static_cast<char>(c);
    }
    if (file == nullptr || std::ferror(file.get()) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot read " + path);
    }
    try {
        return parse_rle(text);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(path + ", " + error.what());
    }
}

} // namespace life

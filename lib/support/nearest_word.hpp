#pragma once

// For messages about a word that somebody has typed.

#include "support/utf8.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

/// Cut short if it is long, and with no byte that could upset a terminal.
inline std::string in_quotes(std::string_view word) {
    constexpr std::size_t longest = 80;
    std::string text = "\"";
    while (!word.empty() && text.size() < longest) {
        const std::size_t length = utf8_length(word);
        const bool is_plain = length > 0 && static_cast<unsigned char>(word[0]) >= ' ';
        text += is_plain ? word.substr(0, length) : "?";
        word.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return text + (word.empty() ? "\"" : "...\"");
}

/// Whether `typed` looks like a slip for `right`: it has other capitals; or, in a word of three
/// small letters or more, one is added, missing or wrong, or two are swapped. So "arm_l" is no slip
/// for "arm_r", nor "gun2" for "gun".
inline bool is_slip(std::string_view typed, std::string_view right) {
    const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
    const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
    if (std::ranges::equal(typed, right, {}, lower, lower)) {
        return typed != right;
    }
    std::size_t before = 0; // The small letters on each side of the difference.
    std::size_t after = 0;
    while (!typed.empty() && right.starts_with(typed.front())) {
        before = is_small(typed.front()) ? before + 1 : 0;
        typed.remove_prefix(1);
        right.remove_prefix(1);
    }
    while (!typed.empty() && right.ends_with(typed.back())) {
        after = is_small(typed.back()) ? after + 1 : 0;
        typed.remove_suffix(1);
        right.remove_suffix(1);
    }
    const bool is_swap =
        typed.size() == 2 && right.size() == 2 && typed[0] == right[1] && typed[1] == right[0];
    return (is_swap || (typed.size() <= 1 && right.size() <= 1)) &&
           std::ranges::all_of(typed, is_small) && std::ranges::all_of(right, is_small) &&
           before + right.size() + after >= 3;
}

/// Finds, among the right words that it is offered, the one that takes the fewest edits to reach
/// from a wrong one. Case makes no difference.
class NearestWord {
public:
    explicit NearestWord(std::string_view wrong) : wrong_(wrong.substr(0, longest)) {}

    void offer(std::string_view right) {
        if (++offered_ <= most_listed) {
            list_ += (offered_ > 1 ? ", " : "") + in_quotes(right);
        }
        if (const std::size_t edits = edits_to(right.substr(0, longest)); edits < fewest_edits_) {
            fewest_edits_ = edits;
            nearest_ = right;
        }
    }

    /// The end of a message: the nearest word if it is near, or else the first few that were
    /// offered.
    [[nodiscard]] std::string hint() const {
        if (!nearest_.empty() &&
            2 * fewest_edits_ <= std::max(wrong_.size(), nearest_.size()) + 1) {
            return "; did you mean " + in_quotes(nearest_) + '?';
        }
        return offered_ == 0 ? ""
                             : "; it can be " + list_ + (offered_ > most_listed ? ", ..." : "");
    }

private:
    static constexpr std::size_t longest = 64;
    static constexpr std::size_t most_listed = 12;

    /// Levenshtein's distance, row by row.
    [[nodiscard]] std::size_t edits_to(std::string_view right) const {
        const auto lower = [](char c) { return std::tolower(static_cast<unsigned char>(c)); };
        std::vector<std::size_t> row(wrong_.size() + 1);
        std::iota(row.begin(), row.end(), std::size_t{0});
        for (const char letter : right) {
            std::size_t diagonal = row[0]++;
            for (std::size_t i = 1; i < row.size(); ++i) {
                const std::size_t replaced =
                    diagonal + (lower(letter) != lower(wrong_[i - 1]) ? 1 : 0);
                diagonal = row[i];
                row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
            }
        }
        return row.back();
    }

    std::string_view wrong_;
    std::string nearest_;
    std::string list_;
    std::size_t offered_ = 0;
    std::size_t fewest_edits_ = 2 * longest;
};

} // namespace weft::detail

#pragma once

// How values that were stored with one layout are read into another. Members, enumerators and
// alternatives are matched by name, once for a type; the result is a list of steps for each value.

#include "types/layout.hpp"

#include <optional>
#include <span>

namespace weft::detail {

/// A `rename` or `drop` of Conversions, with paths that start after the type's name: ".at.x".
struct MemberRule {
    std::string from;
    std::optional<std::string> to; ///< Nothing drops it.
};

/// What the rules, in order, make of a path. Nothing if one drops it.
std::optional<std::string> apply_rules(std::span<const MemberRule> rules, std::string path);

struct ReadStep;
using ReadPlan = std::vector<ReadStep>;

struct ReadStep {
    enum class Action : std::uint8_t {
        // These go on in the stream.
        take,     ///< The next `size` bytes are the *block*, which the steps below read.
        take_to,  ///< The next `size` bytes are copied as they are.
        skip,     ///< A value that is dropped.
        verbatim, ///< A string or vector, whose elements of `size` bytes are copied all at once.
        elements, ///< Any container but a variant.
        variant,
        // These read the block, at `from`.
        copy,
        number,
        enumerator,
        // These do neither themselves.
        repeat, ///< For each element of an array.
        check
    };

    /// What becomes of one stored enumerator or alternative.
    struct Choice {
        enum class Fate : std::uint8_t { kept, dropped, gone };

        Fate fate = Fate::gone;
        std::size_t number = 0; ///< Its value or index here.
    };

    Action action;
    std::size_t from = 0;
    std::size_t to = 0; ///< Within the value that the plan is for.
    std::size_t size = 0;
    const Layout* stored = nullptr;
    const Layout* target = nullptr;
    std::vector<const ReadPlan*> inner = {}; ///< For each stored part.
    std::vector<Choice> choices = {};
    std::string path = {}; ///< For messages.
};

/// The first is that of the whole type.
using ReadPlans = std::deque<ReadPlan>;

/// Throws Error, with no prefix, which names the member that does not fit. `name` is the type's.
/// Unless `has_defaults`, the target has no value for a member that was not stored.
ReadPlans plan_reading(const Layout& stored, const Layout& target, const std::string& name,
                       std::span<const MemberRule> rules, bool has_defaults);

} // namespace weft::detail

#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace bench {

enum class Work {
    move,
    insert,
    insert_parallel,
    insert_cold,
    insert_alternating, ///< The peers create one entity at a time.
    bulk,
    cull,
    sets,
    churn,
    churn_string,
    churn_hooks,
    retag,
    staged,
    staged_random,
    lookup,
    lookup_singly,
    heavy,
    seven,
    overlap,
    memory,
    compile,
    propagate,
    retag_toggled,
    toggled_pass,
    toggled_pass_packed, ///< The peers move the members together, as an ordinary component would.
    // The everyday calls, on one thread.
    spawn_singly,
    remove_singly,
    reshape_singly,
    get_singly,
    get_in_order,
    has_singly,
    view_get,
    view_write,
    small_commit,
    empty_frame,
    toggle_singly,
    statuses,
};

/// How many entities each `small_commit` creates.
inline constexpr std::size_t small_commit_size = 10;

/// The least that each ratio may be; 0 for no bar.
struct Bars {
    double peer = 0; ///< The best peer's time over Weft's.
    double goal = 0; ///< What that aims at.
    double arrays = 0;
    double one_thread = 0.95; ///< With two threads or more.
};

struct Case {
    [[nodiscard]] bool is_everyday() const { return work >= Work::spawn_singly; }
    [[nodiscard]] bool is_churn() const { return work >= Work::churn && work <= Work::churn_hooks; }
    [[nodiscard]] bool is_toggled_pass() const {
        return work == Work::toggled_pass || work == Work::toggled_pass_packed;
    }
    [[nodiscard]] bool toggles() const {
        return work == Work::retag_toggled || is_toggled_pass() || work >= Work::toggle_singly;
    }

    /// How many calls of its kind one run makes. A run of a whole-world case counts as one.
    [[nodiscard]] std::size_t calls() const {
        switch (work) {
        case Work::reshape_singly:
        case Work::toggle_singly: return entities / 10 * 2;
        case Work::small_commit: return entities / small_commit_size;
        case Work::empty_frame:
        case Work::statuses: return 1;
        default: return is_everyday() ? entities : 1;
        }
    }

    std::string name;
    Work work;
    std::size_t entities;
    int samples; ///< In each round.
    int runs;    ///< In each sample: enough to outweigh the clock.
    Bars bars;
    std::size_t tables = 1;
    std::size_t steps = 0; ///< For `toil`.
    bool in_edit = false;  ///< Whether Weft's calls are made inside one `edit`.
};

std::vector<Case> all_cases();

} // namespace bench

#include "resuming.hpp"

#include "random.hpp"
#include "random_program.hpp"

#include <weft/io.hpp>

#include <optional>

namespace stress {

namespace {

weft::Builder shaken_at_times(int threads, Random& random) {
    weft::Builder builder = weft::Builder().threads(threads);
    return random.one_in(8) ? builder.shake(random.next()) : builder;
}

/// Runs all frames, and calls `visit(next_frame)` before them, with work staged, then at each point
/// in a frame, and just after it.
template <class Visit>
void play(RandomProgram& program, std::span<const double> frames, Visit visit) {
    program.populate();
    program.run_frame(RandomProgram::step_length, 0);
    program.stage_from_outside();
    std::size_t next = 0;
    visit(next);
    program.at_point = [&] { visit(next); };
    for (const double dt : frames) {
        ++next;
        program.run_frame(dt, next % 2);
        visit(next);
    }
    program.at_point = nullptr;
    program.settle();
}

} // namespace

std::string check_resuming(std::uint64_t seed, int threads, const std::filesystem::path& file) {
    Random random(~seed);
    const bool is_saved = random.one_in(3) && !file.empty();
    const bool is_same_world = random.one_in(3);
    const bool is_restored_in_job = random.one_in(3);
    const Recipe recipe{.seed = seed,
                        .counts_changes = is_same_world || is_saved,
                        .has_own_state = is_same_world || is_saved,
                        .has_opaque_state = is_same_world && !is_saved,
                        .has_agents = mix(seed) % 2 == 0};
    std::vector<double> frames(3 + random.below(4));
    std::ranges::generate(frames, [&] { return 0.013 * random.below(20); });

    // A run that nothing disturbs, which also counts the points before the last frame.
    RandomProgram undisturbed(weft::Builder().threads(1), recipe);
    std::uint32_t points = 0;
    play(undisturbed, frames, [&](std::size_t next) { points += next < frames.size(); });

    RandomProgram original(shaken_at_times(random.one_in(2) ? threads : 1, random), recipe);
    weft::Snapshot snapshot;
    std::size_t next_frame = 0;
    play(original, frames,
         [&,
          countdown = 1 + random.below(random.one_in(10) ? 1 : points)](std::size_t next) mutable {
             if (--countdown != 0) {
                 return;
             }
             next_frame = next;
             if (is_saved) {
                 weft::save(original.world, file);
             } else {
                 weft::snapshot(original.world, snapshot);
             }
         });
    if (const auto difference = weft::diff(undisturbed.world, original.world)) {
        return "a run that takes a snapshot differs: " + difference->message;
    }

    std::optional<RandomProgram> other;
    RandomProgram& resumed =
        is_same_world ? original : other.emplace(shaken_at_times(threads, random), recipe);
    bool is_restored = false;
    resumed.at_start = [&] {
        if (std::exchange(is_restored, true)) {
            return;
        }
        if (is_saved) {
            weft::load(resumed.world, file);
        } else {
            weft::restore(resumed.world, snapshot);
        }
    };
    if (!is_restored_in_job) {
        resumed.at_start();
    }
    for (const double dt : std::span(frames).subspan(next_frame)) {
        resumed.run_frame(dt, random.below(3));
    }
    resumed.at_start = nullptr;
    resumed.settle();

    const std::string how = std::string(is_saved ? "after a load" : "after a restore") +
                            (is_restored_in_job ? " in a job" : "") +
                            (is_same_world ? "" : " into another world");
    if (const auto difference = weft::diff(undisturbed.world, resumed.world)) {
        return how + ": " + difference->message;
    }
    if (weft::hash(resumed.world) != weft::hash(undisturbed.world) ||
        resumed.digest() != undisturbed.digest()) {
        return how + ": the worlds differ, though diff finds nothing";
    }
    return {};
}

std::string check_frame_cuts(std::uint64_t seed, int threads) {
    Random random(~seed);
    const Recipe recipe{.seed = seed,
                        .is_all_fixed = true,
                        .counts_changes = true,
                        .has_agents = mix(seed) % 2 == 0};
    const std::uint32_t quarter_steps = 4 * (2 + random.below(8));

    const auto digest_after = [&](weft::Builder builder, std::uint32_t longest_frame) {
        std::vector<double> frames;
        for (std::uint32_t left = quarter_steps; left > 0;) {
            const std::uint32_t quarters = std::min(left, random.below(longest_frame + 1));
            frames.push_back(quarters * RandomProgram::step_length / 4);
            left -= quarters;
        }
        RandomProgram program(std::move(builder), recipe);
        play(program, frames, [](std::size_t /*next*/) {});
        return program.digest();
    };
    const std::uint64_t in_short_frames = digest_after(weft::Builder().threads(1), 4);
    const std::uint64_t in_long_frames = digest_after(shaken_at_times(threads, random), 24);
    return in_short_frames == in_long_frames ? "" : "fixed steps depend on the frames they fall in";
}

} // namespace stress

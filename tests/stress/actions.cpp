#include "episode.hpp"

#include <weft/schedule.hpp>
#include <weft/sim/reorder.hpp>

#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <thread>

namespace stress {

namespace {

using weft::Entity;
using weft::IdSet;

void stage_token(const Episode& episode, std::uint32_t number) {
    const Token token(number);
    switch (number % 4) {
    case 0: episode.world.insert(token, Fate{}, Left{}, Right{}); break;
    case 1: episode.world.insert(Right{}, Left{}, Fate{}, token); break;
    case 2: episode.world.insert(token, Fate{}, Left{}, Right{}, Red{}); break;
    default: episode.world.insert(token, Fate{}, Left{}, Right{}, Owner{number, episode.census});
    }
}

/// Returns the last number, if it staged any.
std::optional<std::uint32_t> stage_tokens(const Episode& episode, std::uint32_t count) {
    const std::optional<std::uint32_t> first = episode.ledger.issue(count);
    for (std::uint32_t i = 0; first && i < count; ++i) {
        stage_token(episode, *first + i);
        episode.ledger.lines[*first + i].promised.store(true, relaxed);
    }
    return first ? std::optional(*first + count - 1) : std::nullopt;
}

void insert(const Episode& episode, Actor& actor) {
    stage_tokens(episode, 1 + actor.random.below(actor.random.one_in(30) ? 20'000 : 200));
}

void insert_and_exit(const Episode& episode, Actor& actor) {
    test::JoiningThread([&] { insert(episode, actor); }).join();
}

void insert_from_pass(const Episode& episode, Actor& actor) {
    episode.world.iterate([&, chosen = Choice{actor.random.next(), 50}](const Token& token) {
        if (chosen(token)) {
            stage_tokens(episode, 1);
        }
    });
}

void spawn(const Episode& episode, Actor& /*actor*/) {
    if (const std::optional<std::uint32_t> number = episode.ledger.issue(1)) {
        episode.world.spawn(Token(*number), Fate{}, Left{}, Right{});
        episode.ledger.lines[*number].promised.store(true, relaxed);
    }
}

void commit(const Episode& episode, Actor& /*actor*/) {
    const std::optional<std::uint32_t> number = stage_tokens(episode, 3);
    episode.world.insert_all();
    std::atomic<bool> found = false;
    episode.world.iterate([&](const Token& token) {
        if (token.number == number) {
            found.store(true, relaxed);
        }
    });
    episode.monitor.check(!number || found ||
                              episode.ledger.lines[*number].condemned.load(relaxed) > 0,
                          "conservation: a commit missed what was staged before it");
}

void write(const Episode& episode, Actor& actor) {
    const auto raise = [&](std::uint32_t& first, std::uint32_t& second, const Fate& fate) {
        if (!fate.condemned) {
            ++first;
            episode.ledger.raises.fetch_add(1, relaxed);
            ++second;
        }
    };
    // The two sides of the tag do not conflict; either does with the whole.
    const weft::Key all = episode.world.get_key_for<Left, Right, Fate>();
    const weft::Key red = episode.world.get_key_for<Red>();
    if (actor.random.one_in(2)) {
        episode.world.iterate(
            actor.random.one_in(2) ? all + red : all, {},
            [&](Left& l, Right& r, const Fate& f) { raise(l.value, r.value, f); });
    } else {
        episode.world.iterate(
            all, red, [&](Right& r, Left& l, const Fate& f) { raise(r.value, l.value, f); });
    }
}

void read(const Episode& episode, Actor& /*actor*/) {
    const auto [half_written, torn] = episode.world.iterate(
        [](const Left& left, const Right& right, const Token& token, const Owner* owner) {
            return std::pair{left.value != right.value,
                             !token.whole() || (owner != nullptr && owner->number != token.number)};
        });
    episode.monitor.check(half_written.empty(), "exclusion: a reader saw half a write");
    episode.monitor.check(torn.empty(), "conservation: an entity is torn");
}

void visit_pillars(const Episode& episode, Actor& /*actor*/) {
    episode.world.iterate([](Pillar& pillar) {
        const std::uint32_t before = pillar.visits;
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(6);
        while (std::chrono::steady_clock::now() < end) {
        }
        pillar.visits = before + 1;
    });
    episode.ledger.pillar_passes.fetch_add(1, relaxed);
}

void visit_pillars_when_cancelled(const Episode& episode, Actor& actor) {
    tbb::task_group group;
    group.run_and_wait([&] {
        group.cancel();
        visit_pillars(episode, actor);
    });
}

void throw_from_pass(const Episode& episode, Actor& actor) {
    struct Planted {};
    const bool misuse = actor.random.one_in(2);
    std::atomic<std::size_t> calls = 0;
    const std::size_t fatal_call = actor.random.below(pillar_count);
    try {
        episode.world.iterate([&](const Pillar&) {
            if (const std::optional<std::uint32_t> number = episode.ledger.issue(1)) {
                stage_token(episode, *number); // Never promised, so it must never show.
            }
            if (calls.fetch_add(1, relaxed) >= fatal_call) {
                if (misuse) {
                    episode.world.trim();
                } else {
                    throw Planted{};
                }
            }
        });
        episode.monitor.fail("failure: a pass swallowed an exception");
    } catch (const Planted&) {
    } catch (const weft::Error& error) {
        episode.monitor.check(misuse, error.what());
    }
}

void combine_sets(const Episode& episode, Actor& actor) {
    const Choice in_a{actor.random.next(), 2};
    const Choice in_b{actor.random.next(), 1 + actor.random.below(500)};
    const auto [a, b, either, both, only_a] = episode.world.iterate([=](const Token& t) {
        return std::array{in_a(t), in_b(t), in_a(t) || in_b(t), in_a(t) && in_b(t),
                          in_a(t) && !in_b(t)};
    });
    episode.monitor.check((a | b) == either && (a & b) == both && a - b == only_a,
                          "sets: the algebra is wrong");
}

/// Checks the set that it has held since last time, and now and then takes another.
void hold_set(const Episode& episode, Actor& actor) {
    const IdSet& set = actor.held.set;
    std::vector<Entity>& members = actor.held.first_members;
    const IdSet strangers = episode.world.iterate_ids(set, [&](Entity e) {
        return !std::binary_search(members.begin(), members.end(), e) || !set.contains(e);
    });
    episode.monitor.check(strangers.empty(), "sets: a stranger got into a held set");
    episode.monitor.check(episode.world.select(members) == set, "sets: a held set lost a member");

    if (members.empty() || actor.random.one_in(8)) {
        const Choice chosen{actor.random.next(), 1 + actor.random.below(20)};
        actor.held.set = episode.world.iterate(chosen);
        members.assign(set.begin(), set.end());
        std::sort(members.begin(), members.end());
    }
}

void remove(const Episode& episode, Actor& actor) {
    Ledger& ledger = episode.ledger;
    const Choice chosen{actor.random.next(), 2 + actor.random.below(10)};
    // This takes in what others have condemned too, so that their sets and this one overlap.
    const IdSet condemned =
        episode.world.iterate([&](const Token& token, Fate& fate, const Left& left) {
            if (!fate.condemned && chosen(token)) {
                fate.condemned = true;
                ledger.lines.at(token.number).condemned.fetch_add(1, relaxed);
                ledger.raises_taken.fetch_add(left.value, relaxed);
            }
            return fate.condemned;
        });
    std::uint32_t singly = actor.random.below(4);
    for (auto at = condemned.begin(); singly > 0 && at != condemned.end(); --singly, ++at) {
        ledger.removed.fetch_add(episode.world.remove(*at), relaxed);
    }
    ledger.removed.fetch_add(episode.world.remove(condemned), relaxed);
    episode.monitor.check(condemned.empty(), "sets: a removed set still has members");
}

/// Raises Left and Right in separate systems, which only the frame's claim keeps others from
/// seeing.
void run_frame(const Episode& episode, Actor& actor) {
    const Choice chosen{actor.random.next(), 100};
    const auto raise = [](std::uint32_t& value, const Fate& fate) {
        return !fate.condemned && ++value > 0;
    };
    weft::Schedule frame(episode.world);
    const weft::Capture raised =
        frame.system("left", [=](Left& l, const Fate& f) { return raise(l.value, f); }).capture();
    const auto right = [=](Right& r, const Fate& f) { raise(r.value, f); };
    frame.system("red right", right).with<Red>().serial();
    frame.system("other right", right).without<Red>();
    frame
        .job("count", raised,
             [&](const IdSet& ids) { episode.ledger.raises.fetch_add(ids.size(), relaxed); })
        .on_main_thread();
    frame.system("breed", [&](const Token&) { stage_tokens(episode, 1); }).filter(chosen);
    frame.job("read", [&](weft::World&) { read(episode, actor); });
    frame.run(1);
}

/// Other threads' frames send and read meanwhile, on the same channel.
void exchange_news(const Episode& episode, Actor& actor) {
    const std::uint64_t sender = actor.random.next();
    std::size_t heard = 0;
    weft::Schedule frame = actor.random.one_in(2) ? weft::Schedule(episode.world)
                                                  : weft::Schedule(episode.world, weft::local);
    frame.job("hear", [&](weft::Res<const News> news) {
        heard += static_cast<std::size_t>(std::ranges::count(*news, sender));
    });
    const weft::Step tell =
        frame.system("tell", [=](const Pillar&, weft::Sender<News> news, weft::Rng rng) {
            news.send(sender);
            news.send(rng());
        });
    frame.run(1);
    tell.disable();
    frame.run(1);
    frame.run(1);
    episode.monitor.check(heard == pillar_count, "channels: a step did not see each message once");
}

/// Uses the handle from `insert` while other threads commit, and so may end it.
void follow_insert(const Episode& episode, Actor& /*actor*/) {
    const std::optional<std::uint32_t> number = episode.ledger.issue(1);
    if (!number) {
        return;
    }
    const Entity entity = episode.world.insert(Token(*number), Fate{}, Left{}, Right{});
    episode.ledger.lines[*number].promised.store(true, relaxed);
    episode.world.insert_all();
    try {
        const Token token = episode.world.read<Token>(entity);
        episode.monitor.check(token.number == *number && token.whole(),
                              "handles: one from insert leads to a stranger");
    } catch (const weft::Error& error) {
        const bool has_expired =
            std::string_view(error.what()).find("has expired") != std::string_view::npos;
        episode.monitor.check(
            has_expired || episode.ledger.lines[*number].condemned.load(relaxed) > 0, error.what());
    }
}

void reorder(const Episode& episode, Actor& actor) {
    weft::reorder(episode.world, [salt = actor.random.next()](const Token& token) {
        return mix(token.number + salt) % 100;
    });
}

/// Takes Left off and puts it back, which only the edit keeps others from seeing.
void edit(const Episode& episode, Actor& actor) {
    episode.world.edit([&](weft::World& world) {
        std::uint32_t left = actor.random.below(30);
        for (const Entity e : world.query().with<Left, Right>()) {
            if (left-- == 0) {
                break;
            }
            const auto [l, r] = world.get<const Left, const Right>(e);
            const std::pair values{l, r};
            episode.monitor.check(l.value == r.value, "exclusion: an edit saw half a write");
            world.detach<Left, Right>(e);
            world.attach(e, values.first, values.second);
        }
        if (actor.random.one_in(4)) {
            run_frame(episode, actor);
        } else {
            read(episode, actor);
        }
    });
}

void trim(const Episode& episode, Actor& actor) {
    episode.world.reserve<Token, Fate, Left, Right, Badge>(actor.random.below(1000));
    episode.world.trim();
    episode.monitor.check(episode.world.stats().entities >= pillar_count, "conservation: stats");
}

// clang-format off
constexpr std::array all_actions{
    insert, insert, insert_and_exit, insert_from_pass, spawn, commit, commit,
    write, write, read, read, visit_pillars, visit_pillars_when_cancelled, throw_from_pass,
    hold_set, combine_sets, remove, trim, run_frame, reorder, edit, exchange_news, follow_insert,
    reshape, reshape, reshape, reshape, reshape, use_links, use_links, use_links, use_links};
// clang-format on

} // namespace

void act(const Episode& episode, Actor& actor) {
    all_actions[actor.random.below(all_actions.size())](episode, actor);
}

} // namespace stress

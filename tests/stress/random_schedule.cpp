#include "random_schedule.hpp"

#include "toggling.hpp"

#include <weft/schedule.hpp>
#include <weft/sim/mailbox.hpp>

#include <bit>
#include <chrono>
#include <functional>
#include <map>
#include <optional>

namespace stress {

namespace {

using weft::Entity;
using weft::IdSet;
using weft::Res;
using weft::View;

template <int N>
struct Word {
    std::uint64_t bits;
};
using A = Word<0>;
using B = Word<1>;
using C = Word<2>;
using Sum = Word<3>;
using Log = Word<4>;
struct Point {
    float x, y;
};
struct Friend {
    Entity other;
};
using Mail = weft::Mailbox<std::uint64_t>;
struct Red {};
struct Blue {};

constexpr int frames = 6;

/// Now and then keeps the thread busy, so that steps end in another order than they began.
void dawdle(std::uint64_t luck, std::uint64_t one_in) {
    if (mix(luck) % one_in == 0) {
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(luck % 100);
        while (std::chrono::steady_clock::now() < end) {
        }
    }
}

struct Spec {
    enum class Kind { system, job, world_job, removal, commit };

    Kind kind = Kind::system;
    std::uint32_t closure = 0;
    std::uint64_t salt = 0;
    weft::Key with, without;
    bool serial = false, on_main_thread = false, conditional = false, opens_group = false;
    std::uint64_t period = 1;
    /// Earlier steps whose captures it combines, if there are any.
    std::optional<std::array<std::size_t, 2>> sources;
};

constexpr std::uint32_t capturing_closures = 2;
constexpr std::uint32_t mail_reader = 10;
constexpr std::uint32_t parallel_closures = 11;

template <class Use>
void with_closure(const Spec& spec, Use use) {
    const std::uint64_t salt = spec.salt;
    switch (spec.closure) {
    case 0: return use([=](const A& a) { return mix(a.bits + salt) % 9 == 0; });
    case 1: return use([=](B& b, const C* c) { return (b.bits += c ? c->bits : salt) % 7 == 0; });
    case 2: return use([=](A& a, const B& b) { dawdle(a.bits = mix(a.bits + b.bits), 500); });
    case 3: return use([=](C& c, Res<const Sum> sum) { c.bits = mix(c.bits ^ sum->bits); });
    case 4: return use([](Point& p) { p = {0.8F * p.x - 0.6F * p.y, 0.6F * p.x + 0.8F * p.y}; });
    case 5: return use([](B& b, const Point& p) { b.bits += std::bit_cast<std::uint64_t>(p); });
    case 6:
        return use([](A& a, const Friend& f, View<const B> view) {
            const B* const b = view.try_get<B>(f.other);
            a.bits += b != nullptr ? b->bits : 1;
        });
    case 7:
        return use([=](Entity e, const B& b, weft::Stage stage) {
            if (mix(b.bits + salt) % 23 == 0) {
                stage.insert(A{b.bits}, B{salt}, Point{1, 2}, Friend{e});
            }
        });
    case 8:
        return use([=](Entity e, const A& a, const Friend& f, weft::Stage stage) {
            switch (mix(a.bits + salt) % 40) {
            case 0: return stage.attach(f.other, C{a.bits});
            case 1: return stage.attach(e, Red{});
            case 2: return stage.detach<Red>(e);
            case 3: return stage.remove(f.other);
            default: return;
            }
        });
    case 9:
        return use([](const A& a, const Friend& f, weft::Sender<Mail> mail) {
            if (a.bits % 4 == 0) {
                mail.send({f.other, a.bits});
            }
        });
    case mail_reader:
        return use([](Entity e, A& a, Res<const Mail> mail) {
            for (const std::uint64_t message : (*mail)[e]) {
                a.bits = mix(a.bits + message);
            }
        });
    default: return use([](const A& a, Res<Log> log) { log->bits = mix(log->bits + a.bits); });
    }
}

auto job_of(const Spec& spec) {
    return [salt = spec.salt](Res<Sum> sum, Res<const Log> log, weft::Stage stage) {
        dawdle(salt, 2);
        sum->bits = mix(sum->bits + log->bits + salt);
        stage.insert(A{sum->bits}, B{salt}, C{1}, Blue{});
    };
}

auto world_job_of(const Spec& spec) {
    return [salt = spec.salt](weft::World& world) {
        world.insert(A{salt}, B{world.size()}, Point{3, 4});
        world.attach(world.iterate([=](const B& b) { return (b.bits + salt) % 31 == 0; }), Blue{});
        world.iterate([&](const C& c) {
            if (c.bits % 29 == 0) {
                world.insert(B{c.bits});
            }
        });
        if (salt % 2 == 0) {
            world.insert_all();
        }
    };
}

bool condition(Res<const Sum> sum) {
    return sum->bits % 3 != 0;
}

template <class Set>
Set combine(const Spec& spec, const std::vector<Set>& captures) {
    const Set& a = captures[(*spec.sources)[0]];
    const Set& b = captures[(*spec.sources)[1]];
    return spec.salt % 4 == 0 ? a | b : spec.salt % 4 == 1 ? a & b : spec.salt % 4 == 2 ? a - b : a;
}

std::vector<Spec> make_up_steps(const weft::World& world, Random& random) {
    const std::array keys{weft::Key{}, weft::Key{}, weft::Key{}, world.get_key_for<Red>(),
                          world.get_key_for<Blue>()};
    std::vector<Spec> specs(1 + random.below(20));
    std::vector<std::size_t> capturers;
    for (std::size_t i = 0; i < specs.size(); ++i) {
        using Kind = Spec::Kind;
        constexpr std::array others{Kind::job, Kind::job, Kind::world_job, Kind::removal,
                                    Kind::commit};
        Spec& spec = specs[i];
        spec.kind = random.one_in(4) ? others[random.below(others.size())] : Kind::system;
        spec.kind = spec.kind == Kind::removal && capturers.empty() ? Kind::commit : spec.kind;
        spec.closure = random.below(parallel_closures + 1);
        spec.salt = random.next();
        spec.with = keys[random.below(keys.size())];
        spec.without = keys[random.below(keys.size())] - spec.with;
        spec.serial = spec.closure == parallel_closures || random.one_in(6);
        spec.on_main_thread = random.one_in(10);
        spec.conditional = random.one_in(6);
        spec.opens_group = random.one_in(8);
        spec.period = random.one_in(8) ? 2 + random.below(2) : 1;
        if (!capturers.empty() && (spec.kind == Kind::removal || random.one_in(5))) {
            const auto pick = [&] { return capturers[random.next() % capturers.size()]; };
            spec.sources = {pick(), pick()};
        }
        if (spec.kind == Kind::system && spec.closure < capturing_closures) {
            capturers.push_back(i);
        }
    }
    return specs;
}

weft::Step add_step(const weft::StepList& list, const Spec& spec,
                    std::vector<weft::Capture>& captures) {
    captures.emplace_back();
    switch (spec.kind) {
    case Spec::Kind::job: return list.job("job", job_of(spec));
    case Spec::Kind::world_job: return list.job("world job", world_job_of(spec));
    case Spec::Kind::removal: return list.remove_entities(combine(spec, captures));
    case Spec::Kind::commit: return list.commit();
    case Spec::Kind::system: break;
    }
    weft::System system;
    with_closure(spec, [&](auto closure) { system = list.system("system", closure); });
    system.with(spec.with).without(spec.without);
    if (spec.sources) {
        system.in(combine(spec, captures));
    }
    if (spec.closure < capturing_closures) {
        captures.back() = system.capture();
    }
    return spec.serial ? system.serial() : system;
}

void play_scheduled(weft::World& world, const std::vector<Spec>& specs) {
    weft::Schedule schedule(world);
    weft::StepList list = schedule;
    std::vector<weft::Capture> captures;
    for (const Spec& spec : specs) {
        if (spec.opens_group) {
            list = spec.salt % 2 == 0 ? list.group("inner") : schedule.group("outer");
        }
        const weft::Step step = add_step(list, spec, captures).every(spec.period);
        if (spec.on_main_thread) {
            step.on_main_thread();
        }
        if (spec.conditional) {
            step.when(condition);
        }
    }
    for (int frame = 0; frame < frames; ++frame) {
        schedule.run(1);
    }
}

void call_system(weft::World& world, const Spec& spec, std::vector<IdSet>& captures) {
    weft::Query query = world.query().with(spec.with).without(spec.without);
    query = spec.sources ? query.in(combine(spec, captures)) : query;
    with_closure(spec, [&]<class Fn>(Fn closure) {
        const auto each = [&](const auto& chosen) {
            if constexpr (std::is_void_v<decltype(chosen.each(closure))>) {
                chosen.each(closure);
            } else {
                captures.back() = chosen.each(closure);
            }
        };
        if constexpr (!std::is_invocable_v<Fn, A, Res<Log>>) {
            if (!spec.serial && !spec.on_main_thread) {
                return each(query);
            }
        }
        each(query.serial());
    });
}

/// Does by hand what a schedule does for a channel: each reader gets each letter once.
class Post {
public:
    void around(weft::World& world, const Spec& spec, const std::function<void()>& system) {
        Mail& mail = world.resource<Mail>();
        if (spec.closure == mail_reader) {
            for (std::size_t& next = next_[&spec]; next < sent_.size(); ++next) {
                mail.send(sent_[next]);
            }
        }
        system();
        if (spec.closure != mail_reader) {
            sent_.insert(sent_.end(), mail.begin(), mail.end());
        }
        mail.clear();
    }

private:
    std::vector<Mail::Item> sent_;
    std::map<const Spec*, std::size_t> next_;
};

void play_one_by_one(weft::World& world, const std::vector<Spec>& specs) {
    Post post;
    for (std::uint64_t tick = 0; tick < frames; ++tick) {
        std::vector<IdSet> captures;
        for (const Spec& spec : specs) {
            captures.emplace_back();
            if (tick % spec.period != 0 || (spec.conditional && !world.access(condition))) {
                continue;
            }
            switch (spec.kind) {
            case Spec::Kind::system:
                post.around(world, spec, [&] { call_system(world, spec, captures); });
                break;
            case Spec::Kind::job: world.access(job_of(spec)); break;
            case Spec::Kind::world_job: world_job_of(spec)(world); break;
            case Spec::Kind::removal: world.remove(combine(spec, captures)); break;
            case Spec::Kind::commit: world.insert_all(); break;
            }
        }
        world.insert_all();
        world.insert_all(); // What the hook has staged.
    }
}

} // namespace

std::uint64_t play_random_steps(weft::Builder builder, std::uint64_t seed, Manner manner) {
    builder.with<A>().with<B>().with<C>().with<Point>().with<Friend>().with<Red>().with<Blue>();
    builder.on_remove<C>([](const C& c, weft::Stage stage) { stage.insert(B{c.bits}); });
    builder.resource<Mail>();
    toggle_some<B, C, Friend, Red, Blue>(builder, seed);
    weft::World world = builder.refs(&Friend::other).resource<Sum>().resource<Log>().build();

    Random random(seed);
    Entity previous;
    for (std::uint32_t i = random.below(random.one_in(4) ? 8'000 : 300); i > 0; --i) {
        const A a{random.next()};
        const Point p{static_cast<float>(i), 0.5F};
        previous = i % 3 == 0   ? world.insert(a, B{i}, p, Friend{previous})
                   : i % 3 == 1 ? world.insert(a, B{i}, C{i}, p, Red{})
                                : world.insert(a, C{i}, Friend{previous}, Blue{});
    }
    world.insert_all();

    const std::vector<Spec> specs = make_up_steps(world, random);
    if (manner == Manner::scheduled) {
        play_scheduled(world, specs);
    } else {
        play_one_by_one(world, specs);
    }

    std::uint64_t hash = mix(world.resource<Sum>().bits) + world.resource<Log>().bits;
    world.query().serial().each([&](Entity e, const A* a, const B* b, const C* c, const Point* p) {
        for (const std::uint64_t word :
             {e.bits(), a ? a->bits : 0, b ? b->bits : 0, c ? c->bits : 0,
              p ? std::bit_cast<std::uint64_t>(*p) : 0}) {
            hash = mix(hash + word);
        }
    });
    return hash;
}

} // namespace stress

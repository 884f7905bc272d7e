#pragma once

// The model that the files in this folder hold. Release 0.2.0 wrote them, apart from ranks-1, which
// is from 0.1.0. It also gave the digest of their future, so none of this may change.
//
// mid-frame-N.weft is from `play`, and the checkpoint in ranks-N from two ranks that each called
// `open_accounts` and gave the other ghosts of all. N is the format's version. For version 2, a
// schedule named "audit" first ran a frame of one second.

#include <weft/io.hpp>
#include <weft/schedule.hpp>
#include <weft/sim/mailbox.hpp>

#include <functional>

namespace bank {

struct Coins {
    std::int64_t count;
};
struct Heir {
    weft::Entity of;
};
using Gifts = weft::Mailbox<std::int64_t>;

inline weft::Builder with_types(weft::Builder builder) {
    builder.with<Coins>("coins", weft::plain).with<Heir>("heir", weft::plain).refs(&Heir::of);
    return builder.resource<Gifts>("gifts", weft::serialized);
}

inline void open_accounts(weft::World& world, std::int64_t first) {
    for (std::int64_t count = first; count < first + 10; ++count) {
        world.spawn(Coins{count});
    }
}

/// At `midway`, a fixed step has staged entities, sent letters and captured a set.
inline weft::Schedule make_frame(weft::World& world, std::function<void(weft::World&)> midway) {
    weft::Schedule frame(world);
    const weft::Group steps = frame.fixed_step("steps", 0.25);
    const auto earn = [](weft::Entity e, Coins& coins, weft::Stage stage,
                         weft::Sender<Gifts> gifts) {
        coins.count = (3 * coins.count + 1) % 1000;
        gifts.send({e, coins.count});
        if (coins.count % 4 == 0) {
            stage.insert(Coins{coins.count / 2}, Heir{e});
        }
        return coins.count % 5 == 0;
    };
    const weft::Capture ruined = steps.system("earn", earn).capture();
    steps.job("midway", [midway = std::move(midway)](weft::World& w) { midway(w); });
    steps.system("receive", [](weft::Entity e, Coins& coins, weft::Res<const Gifts> gifts) {
        for (const std::int64_t gift : (*gifts)[e]) {
            coins.count += gift % 7;
        }
    });
    steps.job("clear", [](weft::Res<Gifts> gifts) { gifts->clear(); });
    steps.remove_entities(ruined);
    return frame;
}

inline constexpr double frame_time = 0.625;

inline std::uint64_t digest(weft::World& world) {
    std::uint64_t sum = world.resource<weft::Time>().tick;
    world.query().serial().each([&](weft::Entity e, const Coins& coins, const Heir* heir) {
        for (const std::uint64_t word : {e.bits(), static_cast<std::uint64_t>(coins.count),
                                         heir != nullptr ? heir->of.bits() : 0}) {
            sum = sum * 1'000'003 + word;
        }
    });
    return sum;
}

/// Saves in the second step of the second frame, and gives the digest after two frames more.
inline std::uint64_t play(weft::World world, const std::filesystem::path& file) {
    open_accounts(world, 0);
    weft::Schedule frame = make_frame(world, [&](weft::World& w) {
        if (w.resource<weft::Time>().tick == 3) {
            weft::save(w, file);
        }
    });
    for (int i = 0; i < 4; ++i) {
        frame.run(frame_time);
    }
    return digest(world);
}

} // namespace bank

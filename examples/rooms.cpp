// Rooms on a game server: independent worlds, each with a schedule of its own, stepped at once.
// They share the program's TBB threads, so those that a quiet room leaves free help a busy one.

#include <weft/schedule.hpp>
#include <weft/sim/rng.hpp>

#include <oneapi/tbb/parallel_for_each.h>

#include <cstdio>
#include <functional>
#include <vector>

namespace {

struct Health {
    int now;
};
struct Score {
    std::size_t knocked_out = 0;
};

class Room {
public:
    Room(std::uint64_t seed, int players)
        : world_(weft::Builder().with<Health>().resource<Score>().seed(seed).build()),
          frame_(world_) {
        for (int i = 0; i < players; ++i) {
            join();
        }
        const weft::Capture out = frame_
                                      .system("fight",
                                              [](Health& health, weft::Rng rng) {
                                                  health.now -= rng.integer(0, 4);
                                                  return health.now <= 0;
                                              })
                                      .capture();
        frame_.job("score", out, [](const weft::IdSet& ids, weft::Res<Score> score) {
            score->knocked_out += ids.size();
        });
        frame_.remove_entities(out);
    }

    /// A network thread may call this at any time, even during a step.
    void join() const { world_.insert(Health{100}); }

    void step() { frame_.run(1.0 / 20); }

    [[nodiscard]] std::size_t players() const { return world_.size(); }
    [[nodiscard]] std::size_t knocked_out() const { return world_.resource<Score>().knocked_out; }

private:
    weft::World world_;
    weft::Schedule frame_; // It follows the world when the room moves.
};

std::vector<Room> open_rooms() {
    std::vector<Room> rooms;
    for (const int players : {8, 20'000, 64, 500, 2, 3000}) {
        rooms.emplace_back(rooms.size(), players);
    }
    return rooms;
}

} // namespace

int main() {
    std::vector<Room> together = open_rooms();
    std::vector<Room> in_turn = open_rooms();
    for (int tick = 0; tick < 50; ++tick) {
        tbb::parallel_for_each(together, [](Room& room) { room.step(); });
        for (Room& room : in_turn) {
            room.step();
        }
    }

    bool same = true;
    for (std::size_t i = 0; i < together.size(); ++i) {
        std::printf("room %zu: %zu playing, %zu knocked out\n", i, together[i].players(),
                    together[i].knocked_out());
        same &= together[i].knocked_out() == in_turn[i].knocked_out();
    }
    std::printf("rooms=%zu same_as_in_turn=%s\n", together.size(), same ? "yes" : "no");
}

#include <weft/python.hpp>
#include <weft/sim.hpp>

#include <chrono>

namespace model {

enum class Mood : std::uint8_t { calm, angry };

struct Pos {
    double x = 0;
    std::array<float, 2> drift{1, 2};
};
struct Name {
    std::string text = "nobody";
    Mood mood = Mood::calm;
    weft::Entity friend_of;
    std::vector<int> scores;
    float weight = 0;
};
struct Rules {
    double speed = 1;
    std::int8_t fail_at = -1;
    std::array<int, 2> limits{};
};
struct Seen {
    int added = 0;
    int changed = 0;
};

struct Model {
    Model() {
        frame.job("fail", [](weft::Res<const Rules> rules, weft::Res<const weft::Time> time) {
            if (static_cast<std::int64_t>(time->tick) == rules->fail_at) {
                throw std::runtime_error("as planned");
            }
        });
        frame.system("see", [](const Pos& /*pos*/, weft::Res<Seen> seen) { ++seen->changed; })
            .serial()
            .changed<Pos>();
        move.system("move",
                    [](Pos& pos, weft::Res<const Rules> rules, weft::Res<const weft::Time> time) {
                        pos.x += rules->speed * time->dt;
                    });
    }

    weft::World world = weft::Builder()
                            .with<Pos>("pos")
                            .with<Name>("name")
                            .with<double>("mass")
                            .track<Pos>()
                            .resource<Rules>("rules")
                            .resource<Seen>("seen")
                            .on_add<Pos>([](weft::Res<Seen> seen) { ++seen->added; })
                            .build();
    weft::Schedule frame{world};
    weft::Schedule move{world, "move"};
};

} // namespace model

PYBIND11_MODULE(model, module) {
    module.def("make", [] {
        const auto own = std::make_shared<model::Model>();
        return weft::python::hand_over(own, own->world, own->frame, own->move);
    });
    module.def("make_meadow", [] {
        const auto world = std::make_shared<weft::World>(
            weft::Builder()
                .resource(weft::CellSpace<2>({3, 2}), "meadow")
                .resource(weft::Field<2, float>({3, 2}), "grass")
                .resource(weft::Field<2, model::Mood>({1, 2}), "moods")
                .build());
        return weft::python::hand_over(world, *world);
    });
    module.def("seconds_for_frames", [](int frames) {
        model::Model own;
        own.world.spawn(model::Pos{});
        const auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < frames; ++i) {
            own.move.run(1);
        }
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    });
}

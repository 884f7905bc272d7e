// Usage: exporter FOLDER. Writes files for exporter.py and numpy_reader.py to read, and two for the
// fuzzer.

#include "io/sample.hpp"

#include <weft/field.hpp>

#include <cmath>
#include <cstdio>
#include <fstream>

using namespace sample;

namespace {

/// Types with no storage mode, saved and exported by their members.
void save_campaign() {
    const auto campaign = make_campaign(1, Toggles::all_but_point);
    weft::World& world = campaign->world;
    weft::save(world, "campaign.weft");
    world.get<Unit>(world.query().with<Unit>().first()).name = "=Zo\xc3\xab, \"Jr\"";
    weft::export_csv<weft::Entity, Unit, Body>(world.query(), "units.csv");
    weft::export_npy<weft::Entity, Unit, Body>(world.query(), "units.npy");
}

/// A saved world, and exports of its parts.
void save_model() {
    using Heat = weft::Field<2, float>;
    using Volume = weft::Field<3, std::int16_t>;
    weft::World world = builder(1, false, Toggles::all_but_point)
                            .resource(Heat({3, 2}), "heat", weft::serialized)
                            .resource(Volume({2, 3, 4}), "volume")
                            .build();
    weft::Entity previous = world.spawn(Name{"first", {}});
    for (int i = 0; i < 40'100; ++i) {
        const weft::Entity e = world.spawn(Point{float(i), -float(i)});
        if (i % 300 == 7) {
            world.attach(e, Target{previous});
            world.stage().link(previous, e, Point{float(i), 0});
            previous = e;
        }
    }
    world.insert_all();
    world.resource<Score>().points = 42;
    world.resource<Heat>()[{2, 1}] = 5;
    world.resource<Volume>()[{0, 1, 3}] = -7;
    weft::save(world, "model.weft");

    weft::export_npy(world.query(), "points.npy", {"id", "x", "y"},
                     [](weft::Entity e, const Point& p) {
                         return std::tuple{e, p.x, p.y};
                     });
    weft::export_npy(world.query(), "targets.npy", [](weft::Entity e, const Target& t) {
        return std::pair{e, t.entity};
    });
    weft::export_npy(world.query().with<Target>(), "offsets.npy", {"a", "b", "x"},
                     [](weft::Entity e, const Target& t, const Point& p) {
                         return std::tuple{t.entity, e, p.x};
                     });
    weft::export_npy(world.resource<Heat>(), "heat.npy");
    weft::export_npy(world.resource<Volume>(), "volume.npy");
    const std::array<std::array<int, 2>, 2> pairs{{{1, 2}, {3, 4}}};
    weft::export_npy(std::span(pairs), "shaped.npy", {2, 1});
}

} // namespace

int main(int argc, char** argv) {
    std::filesystem::current_path(argc > 1 ? argv[1] : ".");
    weft::World world = builder(1).build();
    for (float x = 0.1F; const char* text : {"plain", "a, \"b\"\nc", "=1+1", " @x", "-2", "é", "",
                                             "a;=1\t+2", "＝1"}) {
        world.spawn(Point{x++, -NAN}, Name{text, {}});
    }
    enum class Small : std::int8_t { low = -3 };
    const auto mixed = [](weft::Entity e, const Point& p) {
        return std::tuple{e, p.x, Small::low, p.x > 1, 0.1};
    };
    const weft::Query all = world.query();

    weft::export_npy(all, "one.npy", [](const Point& p) { return p.x > 1; });
    weft::export_npy(all, "none.npy", [](const Flag&) { return std::uint16_t{1}; });
    weft::export_npy(all.sorted_by([](const Point& p) { return -p.x; }), "two.npy",
                     [](const Point& p) {
                         return std::array{p.x, p.y};
                     });
    weft::export_npy(all, "records.npy", {"id", "it's \\", "é", "far", "d"}, mixed);
    weft::export_csv(all, "table.csv", {"=name", "x", "y", "n"}, [](const Name& n, const Point& p) {
        return std::tuple{n.text.c_str(), p.x, p.y, -5};
    });

    const auto print_error = [](auto action) {
        try {
            action();
        } catch (const weft::Error& error) {
            std::puts(error.what());
        }
    };
    print_error([&] { weft::export_npy(all, "bad", mixed); });
    print_error([&] { weft::export_npy(all, "bad", {"a", "a", "b", "c", "d"}, mixed); });
    print_error([&] { weft::export_npy(all, "bad", [](const Name& n) { return n.text; }); });
    print_error([&] { weft::export_csv(all, "bad", {"a"}, mixed); });
    print_error([&] { weft::export_npy(all, "bad", {"a", "\xe9", "c", "d", "e"}, mixed); });
    print_error([&] { weft::export_npy(std::array{1, 2, 3}, "bad", {2, 2}); });
    save_model();
    save_campaign();

    weft::World source = make_linked_sample(1, 12, 3);
    const std::vector<std::byte> packed = weft::pack(source, source.query().ids());
    std::ofstream("pack.weft", std::ios::binary)
        .write(reinterpret_cast<const char*>(packed.data()), std::ssize(packed));
    save_in_mid_frame(source, "mid-frame.weft");
    weft::save(builder(1).build(), "empty.weft");
    weft::export_npy(std::array{std::tuple{1.5, 2.5}}, "scalar.npy", {});
}

// Usage: exporter FOLDER. Writes files for exporter.py to read, and two for the fuzzer.

#include "io/sample.hpp"

#include <cmath>
#include <cstdio>
#include <fstream>

using namespace sample;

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

    weft::World source = make_linked_sample(1, 12, 3);
    const std::vector<std::byte> packed = weft::pack(source, source.query().ids());
    std::ofstream("pack.weft", std::ios::binary)
        .write(reinterpret_cast<const char*>(packed.data()), std::ssize(packed));
    save_in_mid_frame(source, "mid-frame.weft");
}

// Writes the files that viewers.py reads, in the current folder.

#include <weft/io.hpp>
#include <weft/trajectory.hpp>
#include <weft/weft.hpp>

namespace viewer_files {

enum class Element : std::uint8_t { H, O }; // NOLINT(readability-identifier-naming)

struct Spot {
    float x, y;
};
struct Atom {
    Element species;
    std::array<double, 2> spin;
    bool is_fixed;
    std::int64_t id;
};
struct Soil {
    float water;
    std::array<std::int16_t, 3> seeds;
};
using Heat = weft::Field<2, float>;
using Ground = weft::Field<3, Soil>;

void write_all() {
    Heat heat({3, 2}, {weft::Edges::closed, weft::Edges::bounded}, 0, 7);
    heat[{2, 1}] = 1.5F;
    weft::export_vtk(heat, "heat.vtk", "heat");
    Ground ground({2, 3, 4});
    ground[{1, 2, 3}] = {0.25F, {1, -2, 3}};
    weft::export_vtk(ground, weft::Box<3>::bounded({-1, 0, 0}, {1, 6, 2}), "ground.vtk");

    for (const bool is_serialized : {false, true}) {
        weft::Builder builder;
        is_serialized ? builder.resource(heat, "heat", weft::serialized)
                      : builder.resource(heat, "heat");
        weft::World world = builder.build();
        const char* const path = is_serialized ? "serialized.weft" : "members.weft";
        weft::save(world, path);
        world.resource<Heat>() = {};
        weft::load(world, path);
        if (world.resource<Heat>() != heat) {
            throw std::logic_error("the edges of a field are not saved");
        }
    }

    weft::World world = weft::Builder().with<Spot>().with<Atom>().build();
    world.spawn(Spot{1, 2}, Atom{Element::O, {0.5, -1}, true, std::int64_t{1} << 40});
    world.spawn(Spot{3, 4}, Atom{});
    weft::Trajectory("atoms.xyz")
        .add<Spot, Atom>(7, world.query(), weft::Box<2>{{}, {5, 6}, {true, false}});
}

} // namespace viewer_files

int main() {
    viewer_files::write_all();
}

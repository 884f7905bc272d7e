#include <weft/inspector.hpp>
#include <weft/json.hpp>
#include <weft/mpi.hpp>

namespace {

bool gathers_on_rank_0() {
    weft::mpi::Ranks ranks(MPI_COMM_WORLD);
    weft::World world = weft::mpi::builder().with<std::string>("text", weft::serialized).build();
    weft::Inspector inspector(world);
    inspector.poll();
    weft::json::set(world, world.spawn(), R"({"text": "kept"})");
    const weft::Snapshot before = weft::snapshot(world);
    world.remove(world.query().ids());
    weft::restore(world, before);
    weft::mpi::migrate(ranks, world.query(), [] { return 0; });
    const weft::IdSet kept = world.iterate([](const std::string& text) { return text == "kept"; });
    return std::ssize(kept) == (ranks.rank() == 0 ? ranks.size() : 0);
}

} // namespace

int main(int argc, char** argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    const bool gathered = gathers_on_rank_0();
    MPI_Finalize();
    return gathered ? 0 : 1;
}

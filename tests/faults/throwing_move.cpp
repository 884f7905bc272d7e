// A move or, given any argument, a destructor that throws inside a table must end the program, not
// leave a row half moved.

#include <weft/weft.hpp>

#include <cstdlib>
#include <exception>

namespace {

bool armed = false;

struct Bomb {
    Bomb() = default;
    // NOLINTNEXTLINE(performance-noexcept-move-constructor)
    Bomb(Bomb&& /*other*/) {
        if (armed) {
            throw std::exception();
        }
    }
};

struct Mine {
    ~Mine() noexcept(false) {
        if (armed) {
            throw std::exception();
        }
    }
};

} // namespace

int main(int argc, char** /*argv*/) {
    weft::World world = weft::Builder().with<Bomb>().with<Mine>().build();
    const weft::Entity mine = world.spawn(Mine{});
    world.insert(Bomb{});
    armed = true;
    std::set_terminate([] { std::_Exit(EXIT_SUCCESS); });
    try {
        if (argc > 1) {
            world.remove(mine);
        } else {
            world.insert_all();
        }
    } catch (const std::exception&) {
    }
    std::_Exit(EXIT_FAILURE);
}

// A move that throws inside a table must end the program, not leave a row half moved.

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

} // namespace

int main() {
    weft::World world = weft::Builder().with<Bomb>().build();
    world.insert(Bomb{});
    armed = true;
    std::set_terminate([] { std::_Exit(EXIT_SUCCESS); });
    try {
        world.insert_all();
    } catch (const std::exception&) {
    }
    return EXIT_FAILURE;
}

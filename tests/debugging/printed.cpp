// Prints some values and aborts. printers.sh requires that GDB shows the same.

#include <weft/weft.hpp>

#include <cstdlib>
#include <iostream>

int main() {
    weft::World world = weft::Builder().with<int>().with<float>().with<char>().build();
    const weft::Entity provisional = world.insert(0);
    world.remove(world.insert_all());
    const weft::Entity entity = world.spawn(0);
    const weft::Entity null;
    const weft::Key key = world.get_key_for<char, int>();
    for (int i = 1; i < 3000; ++i) {
        if (i % 2 == 0) {
            world.spawn(i);
        } else {
            world.spawn(i, 'x');
        }
    }
    const auto multiples_of = [&](int n) {
        return world.iterate([=](const int& i) { return i % n == 0; });
    };
    const weft::IdSet moved = multiples_of(1000);
    world.remove(multiples_of(2000) - world.select({entity}));
    const weft::IdSet captured = multiples_of(701);
    const weft::IdSet empty;
    const weft::IdSet orphan = [] {
        weft::World other = weft::Builder().build();
        return other.select({other.spawn()});
    }();

    std::cout << provisional << '\n' << entity << '\n' << null << '\n' << key << '\n';
    std::cout << captured << std::endl;
    std::abort();
}

#include "support/fixtures.hpp"

#include <algorithm>

namespace test {

weft::Builder builder(int threads) {
    return weft::Builder()
        .with<Number>()
        .with<Health>()
        .with<Speed>("speed")
        .with<Frozen>()
        .with<Mortal>()
        .with<Counted>()
        .with<Hooked>()
        .threads(threads);
}

IdSet everyone(World& world) {
    return world.iterate([] { return true; });
}

IdSet where(World& world, const std::function<bool(int)>& number_passes) {
    return world.iterate([&](const Number& n) { return number_passes(n.value); });
}

std::vector<Entity> handles(const IdSet& set) {
    return {set.begin(), set.end()};
}

std::vector<int> numbers(const World& world, const IdSet& set) {
    std::vector<int> values;
    for (const Entity entity : set) {
        values.push_back(world.get<Number>(entity).value);
    }
    return values;
}

std::vector<int> numbers(World& world) {
    return numbers(world, world.iterate([](const Number&) { return true; }));
}

std::vector<int> sorted(std::vector<int> values) {
    std::sort(values.begin(), values.end());
    return values;
}

std::vector<int> sequence(int count, const std::function<bool(int)>& passes) {
    std::vector<int> values;
    for (int i = 0; i < count; ++i) {
        if (!passes || passes(i)) {
            values.push_back(i);
        }
    }
    return values;
}

std::string error_from(const std::function<void()>& action) {
    try {
        action();
    } catch (const weft::Error& error) {
        return error.what();
    }
    return {};
}

void check_error(const std::function<void()>& action, std::initializer_list<const char*> parts) {
    const std::string message = error_from(action);
    for (const char* part : parts) {
        CAPTURE(message, part);
        CHECK(message.find(part) != std::string::npos);
    }
}

} // namespace test

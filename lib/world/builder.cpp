#include "world/core.hpp"

#include <weft/builder.hpp>

namespace weft {

Builder& Builder::add(const detail::ComponentType& type, std::optional<std::string> name) {
    blueprint_.components.push_back({&type, std::move(name)});
    return *this;
}

Builder& Builder::threads(int count) {
    if (count < 1 || count > max_threads) {
        throw Error("weft: Builder::threads takes from 1 to " + std::to_string(max_threads) +
                    " threads, not " + std::to_string(count));
    }
    blueprint_.threads = count;
    return *this;
}

Builder& Builder::shake(std::uint64_t seed) {
    blueprint_.shake_seed = seed;
    return *this;
}

World Builder::build() const {
    return World(std::make_unique<detail::Core>(blueprint_));
}

} // namespace weft

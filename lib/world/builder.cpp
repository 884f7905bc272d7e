#include "storage/type_name.hpp"
#include "world/core.hpp"

#include <weft/builder.hpp>
#include <weft/time.hpp>

#include <algorithm>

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
    detail::Blueprint blueprint = blueprint_;
    if (std::ranges::none_of(blueprint.resources, [](const detail::ResourceSource& source) {
            return detail::same_type(*source.type, detail::resource_type<Time>);
        })) {
        blueprint.resources.insert(blueprint.resources.begin(), detail::default_source<Time>());
    }
    return World(std::make_unique<detail::Core>(blueprint));
}

} // namespace weft

#include "storage/type_name.hpp"
#include "world/core.hpp"

#include <weft/builder.hpp>
#include <weft/time.hpp>

#include <algorithm>

namespace weft {

Builder& Builder::add(detail::Registration registration) {
    blueprint_.components.push_back(std::move(registration));
    return *this;
}

Builder& Builder::name_resource(const std::string& name, const detail::Codec& codec) {
    blueprint_.resources.back().name = name;
    blueprint_.resources.back().codec = codec;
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
    auto time = std::ranges::find_if(blueprint.resources, [](const detail::ResourceSource& source) {
        return detail::same_type(*source.type, detail::resource_type<Time>);
    });
    if (time == blueprint.resources.end()) {
        time =
            blueprint.resources.insert(blueprint.resources.begin(), detail::default_source<Time>());
    }
    time->name = "weft.time";
    time->codec = detail::Plain::codec<Time, true>();
    return World(std::make_unique<detail::Core>(blueprint));
}

} // namespace weft

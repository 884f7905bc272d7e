#include "io/state_parts.hpp"

#include "support/utf8.hpp"
#include "world/guards.hpp"

#include <weft/io/file.hpp>

namespace weft {

using namespace detail;

void save(const World& world, const std::filesystem::path& path) {
    Core& core = Core::of(world);
    // The world is free again before the wait for the disk.
    write_atomically(path, [&](AtomicFile& file) {
        const ReadingCall call(core, "save");
        Encoding::of_world(core, "save", Encoding::For::file)
            .write([&](std::span<const std::byte> bytes) { file.write(bytes); });
    });
}

void load(World& world, const std::filesystem::path& path, const Conversions& conversions) {
    const std::string title = "load " + to_utf8(path);
    std::optional<Source> source;
    while_reading(title, [&] { source.emplace(path); });
    load_from(world, *source, title, conversions, Checksums::checked);
}

void detail::load_from(World& world, const Source& source, const std::string& title,
                       const Conversions& conversions, Checksums checksums,
                       FunctionRef<void()> last_chance, bool keeps_handles) {
    Core& core = Core::of(world);
    const Origin origin = keeps_handles ? Origin::elsewhere : Origin::other_ranks;
    std::optional<Decoding> decoded;
    const auto prepare = [&](auto& replacement) {
        while_reading(title, [&] {
            decoded.emplace(core, source, Contents::world, conversions, checksums);
            replacement.emplace(core, *decoded, origin, "load");
        });
    };
    StateParts::replace(core, "load", prepare, last_chance);
}

} // namespace weft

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
                       FunctionRef<void()> last_chance) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "load");
    std::optional<Decoding> decoded;
    std::optional<StateParts::Replacement> replacement;
    while_reading(title, [&] {
        decoded.emplace(core, source, Contents::world, conversions, checksums);
        replacement.emplace(core, *decoded, false);
    });
    last_chance();
    replacement->apply();
}

} // namespace weft

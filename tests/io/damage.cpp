#include "io/damage.hpp"

#include "io/decoding.hpp"
#include "io/sample.hpp"
#include "world/validate.hpp"

#include <cstdint>
#include <stdexcept>

namespace test {

namespace {

template <sample::Toggles Toggles>
bool read_damaged_into(std::span<const std::byte> bytes) {
    using namespace weft::detail;
    static const weft::Snapshot start =
        weft::snapshot(sample::make_linked_sample(1, 4, 1, Toggles));
    static sample::Campaign campaign(sample::builder(1, false, Toggles).build());
    static weft::World& world = campaign.world;
    static const weft::Conversions conversions =
        weft::Conversions()
            .drop("gone")
            .drop("unit.nane")
            .rename("body.nass", "body.mass")
            .convert("poinu", [](double) { return sample::Point{}; });
    weft::restore(world, start);
    static const std::uint64_t hash = weft::hash(world);

    const auto takes = [](auto read) {
        try {
            read();
            return true;
        } catch (const weft::Error&) {
            return false;
        }
    };
    const bool taken =
        takes([&] { load_from(world, Source(bytes), "load", conversions, Checksums::ignored); }) ||
        takes([&] {
            const weft::OutsideRule cut = weft::Outside::cut;
            merge_from(world, bytes, nullptr, &cut, conversions, Checksums::ignored);
        });

    const bool sound = takes([&] {
        validate(world);
        if (weft::hash(world) != hash && !taken) {
            throw std::logic_error("refused bytes changed the world");
        }
        static_cast<void>(takes([] { world.insert_all(); })); // Staged work may close a cycle now.
        world.remove(world.spawn(sample::Flag{}));
        world.remove(world.query().with<sample::Point>().ids());
        validate(world);
    });
    if (!sound) {
        throw std::logic_error("damaged bytes made an unsound world");
    }
    return taken;
}

} // namespace

bool read_damaged(std::span<const std::byte> bytes) {
    const bool taken = read_damaged_into<sample::Toggles::none>(bytes);
    if (taken != read_damaged_into<sample::Toggles::all_but_point>(bytes)) {
        throw std::logic_error("whether bytes are refused depends on what is toggled");
    }
    return taken;
}

} // namespace test

/// For libFuzzer: see scripts/fuzz.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    test::read_damaged(std::as_bytes(std::span(data, size)));
    return 0;
}

#include "content/sample_world.hpp"

/// For libFuzzer: see scripts/fuzz.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    content::read_any({reinterpret_cast<const char*>(data), size});
    return 0;
}

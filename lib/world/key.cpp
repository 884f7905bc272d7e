#include <weft/error.hpp>
#include <weft/key.hpp>

namespace weft {

namespace {

detail::WorldId common_world(detail::WorldId a, detail::WorldId b) {
    if (a != b && a != detail::WorldId::none && b != detail::WorldId::none) {
        throw Error("weft: a Key cannot be combined with a Key of another world");
    }
    return a != detail::WorldId::none ? a : b;
}

} // namespace

Key operator+(const Key& a, const Key& b) {
    return {common_world(a.world_, b.world_), a.mask_ | b.mask_};
}

Key operator-(const Key& a, const Key& b) {
    return {common_world(a.world_, b.world_), a.mask_ - b.mask_};
}

} // namespace weft

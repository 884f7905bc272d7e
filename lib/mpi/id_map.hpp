#pragma once

#include "platform/platform.hpp"

#include <weft/mpi/global_id.hpp>

#include <bit>
#include <vector>

namespace weft::detail {

/// Spreads ids evenly over its high bits, and gives no two the same number.
constexpr std::uint64_t scatter(mpi::GlobalId id) {
    const std::uint64_t mixed = id.value * 0x9e37'79b9'7f4a'7c15;
    return (mixed ^ mixed >> 32) * 0x9e37'79b9'7f4a'7c15;
}

/// Leads from a GlobalId to a handle, with open addressing.
class IdMap {
public:
    /// With room for so many.
    explicit IdMap(std::size_t count = 0) : buckets_(std::bit_ceil(count + count / 2 + 2)) {}

    /// Null if it has none.
    [[nodiscard]] Entity operator[](mpi::GlobalId id) const {
        return buckets_[place_of(id)].entity;
    }

    void prefetch(mpi::GlobalId id) const { detail::prefetch(&buckets_[first_place(id)]); }

    /// Returns the handle that the id has already, and keeps that; or else null.
    Entity add(mpi::GlobalId id, Entity entity) {
        if (4 * size_ >= 3 * (buckets_.size() - 1)) {
            for (const Bucket& old : std::exchange(buckets_, Buckets(2 * buckets_.size()))) {
                if (old.entity) {
                    buckets_[place_of(old.id)] = old;
                }
            }
        }
        Bucket& bucket = buckets_[place_of(id)];
        if (bucket.entity) {
            return bucket.entity;
        }
        bucket = {id, entity};
        ++size_;
        return {};
    }

private:
    struct Bucket {
        mpi::GlobalId id;
        Entity entity;
    };
    using Buckets = std::vector<Bucket>;

    [[nodiscard]] std::size_t first_place(mpi::GlobalId id) const {
        return scatter(id) >> (std::countl_zero(std::uint64_t{buckets_.size()}) + 1);
    }
    [[nodiscard]] std::size_t place_of(mpi::GlobalId id) const {
        std::size_t place = first_place(id);
        while (buckets_[place].entity && buckets_[place].id != id) {
            place = (place + 1) & (buckets_.size() - 1);
        }
        return place;
    }

    Buckets buckets_;
    std::size_t size_ = 0;
};

} // namespace weft::detail

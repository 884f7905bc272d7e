#pragma once

// What all the values of one snapshot, file or pack have in common while they are written or read.

#include <weft/detail/directory.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <typeindex>

namespace weft::detail {

/// The one that is written. All earlier ones are read too.
inline constexpr std::uint32_t format_version = 3;

/// How the entries of an unordered set or map are written.
enum class HashedOrder : bool {
    /// Last first, with the number of buckets. Read back, the container iterates as it did.
    exact,
    /// By their bytes, so that equal containers give equal bytes.
    sorted
};

struct WriteContext {
    /// The number of an object that `shared_ptr`s point to, from 1.
    std::uint32_t number_of(const std::shared_ptr<const void>& object, const std::type_info& type) {
        const auto next = static_cast<std::uint32_t>(shared.size() + 1);
        return shared.try_emplace({object.get(), type}, next, object).first->second.first;
    }

    /// What is written for a provisional handle, if `provisional` is not null. The number of one
    /// that is still staged depends on how threads shared the work, so it does not count in a hash.
    [[nodiscard]] Entity written(Entity old) const {
        const Entity latest = latest_handle(provisional, old);
        return order == HashedOrder::sorted && is_provisional(latest)
                   ? Entity::from_bits(provisional_bit)
                   : latest;
    }

    HashedOrder order = HashedOrder::exact;
    /// If not null, a provisional handle that has been committed is written as the real one.
    const ProvisionalMap* provisional = nullptr;
    /// It owns the objects, so that no other takes the address of one.
    std::map<std::pair<const void*, std::type_index>,
             std::pair<std::uint32_t, std::shared_ptr<const void>>>
        shared = {};
};

/// When the members that a `serialize` function hands to `cereal::defer` were written.
enum class Deferments : bool {
    per_value,  ///< Each once, by the end of its value.
    cumulative, ///< As in release 0.1: only on request, and then all of the section's so far.
};

struct ReadContext {
    /// Whether an unordered container may have as many buckets as its bytes say. They take no bytes
    /// themselves, so a damaged file could otherwise ask for any amount of memory.
    bool grants_buckets(std::uint64_t buckets, std::uint64_t entries) {
        const std::uint64_t usual = 4 * entries + 32;
        if (buckets > usual && buckets - usual > spare_buckets) {
            return false;
        }
        spare_buckets -= buckets > usual ? buckets - usual : 0;
        return buckets > 0;
    }

    /// For bytes that this process wrote.
    static ReadContext trusting() { return {.spare_buckets = ~std::uint64_t{0}}; }

    std::uint32_t version = format_version;
    std::uint64_t spare_buckets = std::uint64_t{1} << 22;
    Deferments deferments = Deferments::per_value;
    /// The first copy that was read of each shared object, by its number and type.
    std::map<std::pair<std::uint32_t, std::type_index>, std::shared_ptr<void>> shared = {};
};

} // namespace weft::detail

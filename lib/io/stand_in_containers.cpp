#include "io/stand_in_containers.hpp"

#include <weft/dynamic/member.hpp>
#include <weft/error.hpp>

#include <bit>
#include <cstring>

namespace weft::detail {

namespace {

thread_local std::pmr::memory_resource* collecting_store = nullptr;

std::byte* allocate_zeros(std::size_t bytes) {
    if (collecting_store == nullptr) {
        throw Error("weft: the containers of a saved world can only be read");
    }
    void* const memory = collecting_store->allocate(std::max<std::size_t>(bytes, 1));
    return static_cast<std::byte*>(std::memset(memory, 0, bytes));
}

/// The calls of a Container are told nothing of its elements, so there is a set of them for each
/// power of two. `Room` bytes hold any one element, key or alternative.
template <std::size_t Room>
struct StandInCalls {
    static Container::Contents contents(std::byte* erased) {
        const auto [first, count, buckets] = *typed<StandInContainer>(erased);
        return {first, count, buckets};
    }

    static std::byte* reset(std::byte* erased, std::size_t count) {
        *typed<StandInContainer>(erased) = {count > 0 ? allocate_zeros(count * Room) : nullptr,
                                            count, 0};
        return typed<StandInContainer>(erased)->first;
    }

    static std::byte* choose(std::byte* erased, std::size_t alternative) {
        *typed<StandInContainer>(erased) = {allocate_zeros(Room), alternative, 0};
        return typed<StandInContainer>(erased)->first;
    }

    /// `Parts` is 2 for a map, whose keys and values take turns.
    template <std::size_t Parts>
    static void each(std::byte* erased, Container::Visit visit) {
        const StandInContainer all = *typed<StandInContainer>(erased);
        for (std::size_t i = 0; i < Parts * all.count; ++i) {
            visit(i % Parts, all.first + i * Room);
        }
    }

    template <std::size_t Parts>
    static void refill(std::byte* erased, std::size_t count, std::size_t buckets,
                       Container::Visit fill) {
        *typed<StandInContainer>(erased) = {allocate_zeros(Parts * count * Room), count, buckets};
        each<Parts>(erased, fill);
    }

    static const Container& for_kind(Kind kind) {
        static constexpr Container sequence{.contents = &contents, .reset = &reset};
        static constexpr Container variant{.contents = &contents, .reset = &choose};
        static constexpr Container set{
            .contents = &contents, .each = &each<1>, .refill = &refill<1>};
        static constexpr Container map{
            .contents = &contents, .each = &each<2>, .refill = &refill<2>};
        switch (kind) {
        case Kind::variant: return variant;
        case Kind::set:
        case Kind::hashed_set: return set;
        case Kind::map:
        case Kind::hashed_map: return map;
        default: return sequence;
        }
    }
};

template <std::size_t... Powers>
constexpr auto calls_by_power(std::index_sequence<Powers...> /*powers*/) {
    return std::array{&StandInCalls<std::size_t{1} << Powers>::for_kind...};
}

} // namespace

void ElementStore::collect(FunctionRef<void()> fill) {
    const ScopedValue<std::pmr::memory_resource*> collecting(collecting_store, &memory_);
    fill();
}

const Container& stand_in_calls(Kind kind, std::size_t largest_part) {
    static constexpr auto all =
        calls_by_power(std::make_index_sequence<std::bit_width(dynamic::max_value_bytes)>());
    return all.at(static_cast<std::size_t>(std::countr_zero(std::bit_ceil(largest_part))))(kind);
}

} // namespace weft::detail

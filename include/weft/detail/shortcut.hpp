#pragma once

// `get`, `has`, `alive`, and to attach or detach a toggled component, are a few dozen instructions
// each, so a call would double them. What they need in the usual case is therefore inline. In any
// other case, and in any doubt, they call the library.

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/detail/directory.hpp>
#include <weft/detail/seat.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace weft::detail {

struct CallbackContext;
struct Core;

/// A hash of an address, whose low bits are as good as its high ones.
inline std::size_t hash_address(std::uintptr_t address) {
    return (address * 0x9e37'79b9'7f4a'7c15) >> 40;
}
inline std::size_t hash_address(const void* address) {
    return hash_address(reinterpret_cast<std::uintptr_t>(address));
}

/// A world's types by the addresses of their descriptions, with open addressing.
struct TypeIndex {
    struct Entry {
        const ComponentType* type = nullptr;
        ComponentId id{};
        WriteCheck write_check = WriteCheck::never;
        bool is_toggled = false;
        ComponentColumns columns = {}; ///< Only in the index of a Shortcut.
    };

    /// Null unless this very description was registered.
    [[nodiscard]] const Entry* find(const ComponentType& type) const {
        const Entry* const first = &entries[hash_address(&type) & mask];
        if (first->type == &type) [[likely]] {
            return first;
        }
        return probe(type);
    }
    [[nodiscard]] WEFT_PURE WEFT_NOINLINE const Entry*
    probe(const ComponentType& type) const noexcept {
        std::size_t at = hash_address(&type) & mask;
        while (entries[at].type != &type && entries[at].type != nullptr) {
            at = (at + 1) & mask;
        }
        return entries[at].type != nullptr ? &entries[at] : nullptr;
    }

    static const Entry no_entry;

    const Entry* entries = &no_entry;
    std::size_t mask = 0;
};

inline constexpr TypeIndex::Entry TypeIndex::no_entry;

/// What a thread is in the middle of.
struct ThreadActivity {
    const CallbackContext* callback = nullptr;
    Core* held_world = nullptr; ///< By a frame, a collective call or `edit`.
    /// For as long as `edit` keeps this world's structure locked: not in a pass or a frame.
    Core* edited_world = nullptr;
    /// The seat that it may use inline: its own, or in `edit` that world's. Null in a callback.
    Seat* idle_seat = nullptr;
};

inline constexpr ThreadActivity unknown_thread;

// A program and each shared library have their own of these two. The shortcut is open only to code
// that is linked with the copy of Weft that built the world.

/// Its address stands for that copy.
WEFT_HIDDEN inline constinit char this_module = 0;
/// Unknown until this thread has called the library.
WEFT_HIDDEN inline constinit thread_local const ThreadActivity* this_thread = &unknown_thread;

/// One row's place in the page of a toggled component.
struct ToggledRow {
    /// Returns where the value goes.
    [[nodiscard]] std::byte* insert(std::size_t size) const {
        const PageEntry own = *page;
        const std::uint64_t before = word();
        word() = before | bit();
        if ((before & bit()) == 0) [[likely]] {
            ++*own.count;
            ++column->members;
        }
        return own.values + offset * size;
    }

    /// Does nothing, and returns false, if the page might have to be freed.
    [[nodiscard]] bool try_erase() const {
        const std::size_t count = *page->count;
        const std::uint64_t before = word();
        if (count == 1) [[unlikely]] {
            return false;
        }
        if ((before & bit()) != 0) [[likely]] {
            word() = before ^ bit();
            *page->count = count - 1;
            --column->members;
        }
        return true;
    }

    [[nodiscard]] std::uint64_t bit() const { return std::uint64_t{1} << offset % 64; }
    [[nodiscard]] std::uint64_t& word() const { return page->members[offset / 64]; }

    const PageEntry* page = nullptr;
    const ToggledEntry* column = nullptr;
    std::size_t offset = 0;
};

inline constexpr BiasWord no_bias = &no_holder;

/// The word that inline code checks. It is that of the world's lock, except that `edit`, which has
/// the world to itself, puts one in its place that only its own seat passes.
class Gate {
public:
    Gate(const BiasWord* word = &no_bias) : word_(word) {}
    Gate(const Gate& other) : word_(&*other) {}
    Gate& operator=(const Gate& other) {
        word_.store(&*other, std::memory_order_relaxed);
        return *this;
    }

    // Both pair with nothing: any thread may safely check either word at any time.
    const BiasWord& operator*() const { return *word_.load(std::memory_order_relaxed); }

private:
    std::atomic<const BiasWord*> word_;
};

/// One that is default-built is closed.
struct Shortcut {
    /// Whether the calling thread may read values with no claim: it owns the bias, or holds the
    /// world, or nobody has claimed any of it.
    [[nodiscard]] bool is_unclaimed() const {
        const ThreadActivity* const thread = this_thread;
        // Pairs with nothing: only this thread gives itself the bias.
        if ((*gate).load(std::memory_order_relaxed) == thread->idle_seat) [[likely]] {
            return true;
        }
        // The load pairs with the release of the latest claim.
        return builder == &this_module && thread != &unknown_thread &&
               thread->callback == nullptr &&
               (thread->held_world == core ||
                (thread->held_world == nullptr && claims->load(std::memory_order_acquire) == 0));
    }

    /// Sets `answer` to what `look(location)` says of an entity that is the latest in its slot.
    /// Returns false if it takes the library to glance at that entity.
    template <class Look>
    [[nodiscard]] WEFT_ALWAYS_INLINE bool glance(Entity entity, bool& answer, Look look) const {
        Seat* const seat = this_thread->idle_seat;
        if (seat == nullptr) [[unlikely]] {
            return false;
        }
        const Visit visit(*gate, *seat, Visit::Purpose::read);
        if (!visit) [[unlikely]] {
            return false;
        }
        if (const Location* const at = directory->latest_location(entity)) [[likely]] {
            answer = look(*at);
            return true;
        }
        answer = false;
        return !is_provisional(entity);
    }

    /// For a thread that has the structure to itself, and a toggled component. It has no column if
    /// the entity is dead, or its block has none, or somebody observes the component or its writes.
    [[nodiscard]] ToggledRow find_toggled(Entity entity, const TypeIndex::Entry& type) const {
        const Location* const at = directory->latest_location(entity);
        if (at == nullptr || is_observed[static_cast<std::size_t>(type.id)] ||
            !directory->may_write(type.id, type.write_check)) [[unlikely]] {
            return {};
        }
        const ToggledEntry* const column = type.columns.toggled_column(*at);
        const auto row = static_cast<std::size_t>(at->row);
        if (column == nullptr || column->pages[row / block_rows].count == nullptr) [[unlikely]] {
            return {};
        }
        return {&column->pages[row / block_rows], column, row % block_rows};
    }

    const char* builder = nullptr; ///< The `this_module` of the copy that built the world.
    const Core* core = nullptr;
    Gate gate;
    const std::atomic<std::uintptr_t>* claims = nullptr; ///< The word of the world's lock.
    const std::atomic<bool>* has_postponed_calls = nullptr;
    const Directory* directory = nullptr;
    TypeIndex types;
    const bool* is_observed = nullptr; ///< By component: whether it has a hook or a `Removals`.
};

} // namespace weft::detail

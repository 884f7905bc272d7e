#pragma once

// `get`, `has`, `alive`, and to attach or detach a toggled component, are a few dozen instructions
// each, so a call would double them. What they need in the usual case is therefore inline. In any
// other case, and in any doubt, they call the library.

#include <weft/detail/compiler.hpp>
#include <weft/detail/component_type.hpp>
#include <weft/detail/directory.hpp>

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
    };

    /// Null unless this very description was registered.
    [[nodiscard]] const Entry* find(const ComponentType& type) const {
        std::size_t at = hash_address(&type) & mask;
        while (entries[at].type != &type) [[unlikely]] {
            if (entries[at].type == nullptr) {
                return nullptr;
            }
            at = (at + 1) & mask;
        }
        return &entries[at];
    }

    const Entry* entries = nullptr;
    std::size_t mask = 0;
};

/// What a thread is in the middle of.
struct ThreadActivity {
    const CallbackContext* callback = nullptr;
    Core* held_world = nullptr; ///< By a frame, a collective call or `edit`.
    /// For as long as `edit` keeps this world's structure locked: not in a pass or a frame.
    Core* edited_world = nullptr;
};

// A program and each shared library have their own of these two. The shortcut is open only to code
// that is linked with the copy of Weft that built the world.

/// Its address stands for that copy.
WEFT_HIDDEN inline constinit char this_module = 0;
/// Null until this thread has called the library.
WEFT_HIDDEN inline constinit thread_local const ThreadActivity* this_thread = nullptr;

/// One row's place in the page of a toggled component.
struct ToggledRow {
    /// Returns where the value goes.
    [[nodiscard]] std::byte* insert(std::size_t size) const {
        *page->count += has_bit(page->members, offset) ? 0U : 1U;
        word() |= std::uint64_t{1} << offset % 64;
        return page->values + offset * size;
    }

    /// Does nothing, and returns false, if the page might have to be freed.
    [[nodiscard]] bool try_erase() const {
        if (*page->count == 1) {
            return false;
        }
        *page->count -= has_bit(page->members, offset) ? 1U : 0U;
        word() &= ~(std::uint64_t{1} << offset % 64);
        return true;
    }

    [[nodiscard]] std::uint64_t& word() const { return page->members[offset / 64]; }

    const PageEntry* page = nullptr;
    std::size_t offset = 0;
};

struct Shortcut {
    /// Whether the calling thread may read values with no claim: it holds the world, or nobody has
    /// claimed any of it.
    [[nodiscard]] bool is_unclaimed() const {
        const ThreadActivity* const thread = idle_thread();
        // The load pairs with the release of the latest claim.
        return thread != nullptr &&
               (thread->held_world == core ||
                (thread->held_world == nullptr && claims->load(std::memory_order_acquire) == 0));
    }

    /// Whether it may glance with no lock.
    [[nodiscard]] bool is_editing() const {
        const ThreadActivity* const thread = idle_thread();
        return thread != nullptr && thread->edited_world == core;
    }

    /// Null unless it is known to be in no callback.
    [[nodiscard]] const ThreadActivity* idle_thread() const {
        const ThreadActivity* const thread = this_thread;
        return builder == &this_module && thread != nullptr && thread->callback == nullptr
                   ? thread
                   : nullptr;
    }

    /// For a thread that has the structure to itself. It has no page if the entity is dead, or its
    /// block has none, or somebody observes the component.
    [[nodiscard]] ToggledRow find_toggled(Entity entity, ComponentId id) const {
        const Location* const at = directory->latest_location(entity);
        if (at == nullptr || observed->has(id)) {
            return {};
        }
        const auto row = static_cast<std::size_t>(at->row);
        const PageEntry* const page = Directory::find_page(directory->table_at(*at), id, row);
        return {page != nullptr && page->count != nullptr ? page : nullptr, row % block_rows};
    }

    const char* builder = nullptr; ///< The `this_module` of the copy that built the world.
    const Core* core = nullptr;
    const std::atomic<std::uintptr_t>* claims = nullptr; ///< The word of the world's lock.
    const Directory* directory = nullptr;
    TypeIndex types;
    /// Those with a hook or a `Removals`. Null in a world with no toggled component.
    const ComponentMask* observed = nullptr;
};

} // namespace weft::detail

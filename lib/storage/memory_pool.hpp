#pragma once

// A world's short-lived memory: staged buffers, sets, the plans of transactions, and the pages of
// toggled components. What is freed stays in the pool, so a frame that is like the one before it
// never calls the system's allocator, and meets no page fault.
//
// Staging must not wait, which rules out the standard's pool. Each size class has a list of spares
// and a flag. A thread that cannot get the flag within a few tries uses the system's allocator
// instead, so one that is stalled holds nobody up.

#include "support/containers.hpp"

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory_resource>
#include <vector>

namespace weft::detail {

/// Any thread may use it, and may free what another has allocated.
class alignas(cache_line) MemoryPool final : public std::pmr::memory_resource, NonCopyable {
public:
    /// It keeps up to `spare_bytes`, a power of two, in blocks of each size class. Sizes are
    /// rounded up to a power of two. Those above a quarter of `spare_bytes`, or 32 MiB, are neither
    /// rounded nor kept.
    explicit MemoryPool(std::size_t spare_bytes,
                        std::pmr::memory_resource& upstream = *std::pmr::new_delete_resource())
        : upstream_(&upstream), spare_bytes_(spare_bytes),
          largest_kept_(std::min(spare_bytes / 4, largest_class)) {}
    ~MemoryPool() override;

    /// Before its first use: joins the ring of another pool with the same limit and source. One
    /// that has no spare then takes one from the others.
    void share_spares_with(MemoryPool& other) noexcept { std::swap(next_, other.next_); }

    /// Aligned for any ordinary type, and from the size of a cache line on, to one.
    [[nodiscard]] void* take(std::size_t bytes);
    void give_back(void* block, std::size_t bytes) noexcept;

    /// All that is allocated, in use or spare.
    [[nodiscard]] std::size_t bytes() const { return sizeof(MemoryPool) + bytes_; }

    void release_spares() noexcept;

private:
    static constexpr std::size_t largest_class = std::size_t{32} << 20;

    struct Spare {
        Spare* next;
    };

    struct SizeClass {
        bool try_lock() noexcept;
        void unlock() noexcept;
        void set_count(std::size_t spare_count) noexcept;

        std::atomic<bool> is_locked = false;
        Spare* spares = nullptr;
        std::atomic<std::size_t> count = 0; ///< It changes only under the flag.
        /// Blocks that were allocated for want of the flag. As many are freed, so that the list
        /// does not grow with each collision.
        std::atomic<std::size_t> excess = 0;
    };

    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    void* allocate_new(std::size_t bytes, std::size_t alignment);
    void release(void* memory, std::size_t bytes, std::size_t alignment) noexcept;

    std::array<SizeClass, std::bit_width(largest_class / cache_line)> classes_;
    MemoryPool* next_ = this;
    std::pmr::memory_resource* upstream_;
    std::size_t spare_bytes_;
    std::size_t largest_kept_;
    std::atomic<std::size_t> bytes_ = 0;
};

/// Unlike the standard's polymorphic allocator, it goes along when its container is assigned, so
/// that a move never allocates. It leaves trivial elements unwritten, as a Buffer does.
template <class T>
class PoolAllocator : public LeavesUnwritten {
public:
    using value_type = T;
    using propagate_on_container_copy_assignment = std::true_type;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    /// For a container that stays empty until it is assigned.
    PoolAllocator() = default;
    PoolAllocator(MemoryPool& pool) : pool_(&pool) {}
    template <class U>
    PoolAllocator(const PoolAllocator<U>& other) : pool_(other.pool()) {}

    [[nodiscard]] MemoryPool* pool() const { return pool_; }

    // NOLINTBEGIN(bugprone-sizeof-expression): T may be a pointer.
    [[nodiscard]] T* allocate(std::size_t count) {
        static_assert(alignof(T) <= alignof(std::max_align_t));
        return static_cast<T*>(pool_->take(count * sizeof(T)));
    }
    void deallocate(T* memory, std::size_t count) noexcept {
        pool_->give_back(memory, count * sizeof(T));
    }
    // NOLINTEND(bugprone-sizeof-expression)

    friend bool operator==(const PoolAllocator& a, const PoolAllocator& b) {
        return a.pool_ == b.pool_;
    }

private:
    MemoryPool* pool_ = nullptr;
};

template <class T>
using PoolVector = std::vector<T, PoolAllocator<T>>;

/// A base for a class whose objects are made by `new (pool) T`, and deleted as any other.
///
/// `T::release_pool()` returns a pointer to that pool, just before the object is destroyed. An
/// object that shares in owning the pool hands over its share, since its own memory goes back last.
template <class T>
struct PoolObject : NonCopyable {
    static void* operator new(std::size_t bytes, MemoryPool& pool) { return pool.take(bytes); }
    static void operator delete(void* memory, MemoryPool& pool) noexcept {
        pool.give_back(memory, sizeof(T));
    }
    static void operator delete(PoolObject* base, std::destroying_delete_t /*tag*/) noexcept {
        if (T* const object = static_cast<T*>(base)) {
            const auto pool = object->release_pool();
            object->~T();
            pool->give_back(object, sizeof(T));
        }
    }
};

} // namespace weft::detail

#include "storage/memory_pool.hpp"

#include "platform/platform.hpp"
#include "platform/waiting.hpp"

#include <mutex>
#include <new>

namespace weft::detail {

namespace {

/// With malloc's header, it fills one cache line.
constexpr std::size_t smallest_block = cache_line - sizeof(void*);

std::size_t class_of(std::size_t bytes) {
    return bytes > smallest_block
               ? static_cast<std::size_t>(std::bit_width((bytes - 1) / cache_line | 1))
               : 0;
}

std::size_t bytes_in_class(std::size_t number) {
    return number > 0 ? cache_line << number : smallest_block;
}

/// malloc wastes memory on aligning small blocks.
std::size_t alignment_of_class(std::size_t number) {
    return number > 0 ? cache_line : alignof(std::max_align_t);
}

/// The size to ask for, so that its class is aligned enough.
std::size_t aligned_size(std::size_t bytes, std::size_t alignment) {
    return alignment > alignment_of_class(0) ? std::max(bytes, cache_line) : bytes;
}

} // namespace

bool MemoryPool::SizeClass::try_lock() noexcept {
    constexpr int most_tries = 64;
    for (int i = 0; i < most_tries; ++i) {
        if (!is_locked && !is_locked.exchange(true)) {
            return true;
        }
        spin_pause();
    }
    return false;
}

void MemoryPool::SizeClass::unlock() noexcept {
    // Pairs with the exchange in `try_lock`.
    is_locked.store(false, std::memory_order_release);
}

void MemoryPool::SizeClass::set_count(std::size_t spare_count) noexcept {
    // Pairs with nothing: without the flag it is only a hint.
    count.store(spare_count, std::memory_order_relaxed);
}

MemoryPool::~MemoryPool() {
    release_spares();
}

void* MemoryPool::take(std::size_t bytes) {
    if (bytes > largest_kept_) {
        return allocate_new(bytes, cache_line);
    }
    const std::size_t number = class_of(bytes);
    bool has_collided = false;
    MemoryPool* pool = this;
    do {
        if (SizeClass& list = pool->classes_[number]; list.count > 0) {
            const std::unique_lock lock(list, std::try_to_lock);
            has_collided |= !lock;
            if (Spare* const spare = lock ? list.spares : nullptr) {
                list.spares = spare->next;
                list.set_count(list.count - 1);
                allow_access(spare, bytes);
                return spare;
            }
        }
        pool = pool->next_;
    } while (pool != this);
    if (has_collided) {
        ++classes_[number].excess;
    }
    return allocate_new(bytes_in_class(number), alignment_of_class(number));
}

void MemoryPool::give_back(void* block, std::size_t bytes) noexcept {
    if (bytes > largest_kept_) {
        return release(block, bytes, cache_line);
    }
    const std::size_t number = class_of(bytes);
    const std::size_t size = bytes_in_class(number);
    SizeClass& own = classes_[number];
    if (const std::unique_lock lock(own, std::try_to_lock); lock && own.excess > 0) {
        --own.excess;
    } else if (lock && own.count * size < spare_bytes_) {
        own.spares = ::new (block) Spare{own.spares};
        own.set_count(own.count + 1);
        forbid_access(own.spares + 1, size - sizeof(Spare));
        return;
    }
    release(block, size, alignment_of_class(number));
}

void MemoryPool::release_spares() noexcept {
    for (std::size_t number = 0; number < classes_.size(); ++number) {
        SizeClass& own = classes_[number];
        Spare* spare = nullptr;
        if (const std::unique_lock lock(own, std::try_to_lock); lock) {
            spare = std::exchange(own.spares, nullptr);
            own.set_count(0);
        }
        while (spare != nullptr) {
            Spare* const next = spare->next;
            release(spare, bytes_in_class(number), alignment_of_class(number));
            spare = next;
        }
    }
}

void* MemoryPool::do_allocate(std::size_t bytes, std::size_t alignment) {
    return alignment <= cache_line ? take(aligned_size(bytes, alignment))
                                   : allocate_new(bytes, alignment);
}

void MemoryPool::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
    if (alignment <= cache_line) {
        give_back(memory, aligned_size(bytes, alignment));
    } else {
        release(memory, bytes, alignment);
    }
}

void* MemoryPool::allocate_new(std::size_t bytes, std::size_t alignment) {
    void* const memory = upstream_->allocate(bytes, alignment);
    bytes_ += bytes;
    return memory;
}

void MemoryPool::release(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
    allow_access(memory, bytes);
    upstream_->deallocate(memory, bytes, alignment);
    bytes_ -= bytes;
}

} // namespace weft::detail

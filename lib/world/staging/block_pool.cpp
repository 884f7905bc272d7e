#include "world/staging/block_pool.hpp"

#include "support/arithmetic.hpp"

#include <memory>
#include <new>

namespace weft::detail {

namespace {

bool is_block(std::size_t bytes, std::size_t alignment) {
    return bytes == BlockPool::block_bytes && alignment == cache_line;
}

} // namespace

BlockPool::~BlockPool() {
    release_spares();
    delete shelf_.load();
}

void BlockPool::release_spares() noexcept {
    height_ = 0;
    if (Shelf* const shelf = shelf_) {
        for (std::atomic<void*>& cell : *shelf) {
            if (cell != nullptr) {
                release(cell.exchange(nullptr), block_bytes, cache_line);
            }
        }
    }
}

void* BlockPool::do_allocate(std::size_t bytes, std::size_t alignment) {
    if (is_block(bytes, alignment)) {
        if (void* const spare = take_spare()) {
            return spare;
        }
        if (shelf_ == nullptr) {
            auto shelf = std::make_unique<Shelf>();
            if (Shelf* none = nullptr; shelf_.compare_exchange_strong(none, shelf.get())) {
                static_cast<void>(shelf.release());
            }
        }
    }
    void* const memory = ::operator new(bytes, std::align_val_t{alignment});
    bytes_ += bytes;
    return memory;
}

void BlockPool::do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) {
    release(is_block(bytes, alignment) ? shelve(memory) : memory, bytes, alignment);
}

void* BlockPool::take_spare() noexcept {
    for (std::size_t height = height_; height > 0;) {
        if (height_.compare_exchange_weak(height, height - 1)) {
            return (*shelf_)[height - 1].exchange(nullptr);
        }
    }
    return nullptr;
}

/// Returns the block that there is no room for, if any.
void* BlockPool::shelve(void* block) noexcept {
    Shelf& shelf = *shelf_;
    for (std::size_t height = height_; height < shelf.size();) {
        if (height_.compare_exchange_weak(height, height + 1)) {
            return shelf[height].exchange(block);
        }
    }
    return block;
}

void BlockPool::release(void* memory, std::size_t bytes, std::size_t alignment) noexcept {
    if (memory != nullptr) {
        ::operator delete(memory, std::align_val_t{alignment});
        bytes_ -= bytes;
    }
}

} // namespace weft::detail

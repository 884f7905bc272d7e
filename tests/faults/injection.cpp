#include "faults/injection.hpp"

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdlib>
#include <malloc.h>
#include <new>

namespace test {

namespace {

std::atomic<long> points_left = -1;
const std::function<void()>* armed_fault = nullptr;
std::atomic<long> allocated = 0;
std::atomic<long> deleted = 0;
std::atomic<std::size_t> bytes_asked = 0;
std::atomic<std::size_t> bytes_held = 0;

void* allocate(std::size_t bytes, std::align_val_t alignment = std::align_val_t{16}) {
    fault_point();
    void* memory = nullptr;
    if (posix_memalign(&memory, std::max(std::size_t(alignment), sizeof(void*)), bytes) != 0) {
        throw std::bad_alloc();
    }
    ++allocated;
    bytes_asked += bytes;
    bytes_held += malloc_usable_size(memory);
    return memory;
}

void release(void* memory) {
    deleted += memory != nullptr ? 1 : 0;
    bytes_held -= malloc_usable_size(memory);
    std::free(memory);
}

/// ThreadSanitizer's record of the call stack keeps a frame that an exception has left, if that
/// frame only catches another type. Each later allocation then has a new trace to store, gigabytes
/// in all. A longjmp cuts the record back.
void call_and_drop_frames(const std::function<void()>& body) {
    std::jmp_buf start;
    if (setjmp(start) == 0) {
        body();
        std::longjmp(start, 1);
    }
}

} // namespace

void fault_point() {
    if (points_left >= 0 && points_left-- == 0) {
        (*armed_fault)();
    }
}

bool with_fault(long n, const std::function<void()>& fault, const std::function<void()>& body) {
    armed_fault = &fault;
    points_left = n;
    call_and_drop_frames(body);
    return points_left.exchange(-1) < 0;
}

long live_allocations() {
    return allocated - deleted;
}

long total_allocations() {
    return allocated;
}

std::size_t live_bytes() {
    return bytes_held;
}

std::size_t total_bytes() {
    return bytes_asked;
}

} // namespace test

void* operator new(std::size_t bytes) {
    return test::allocate(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return test::allocate(bytes, alignment);
}
void* operator new(std::size_t bytes, const std::nothrow_t& /*unused*/) noexcept try {
    return test::allocate(bytes);
} catch (const std::bad_alloc&) {
    return nullptr;
}
void operator delete(void* memory) noexcept {
    test::release(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
    test::release(memory);
}
void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
    test::release(memory);
}
void operator delete(void* memory, std::size_t /*bytes*/, std::align_val_t /*alignment*/) noexcept {
    test::release(memory);
}

// Weft never uses these, but TBB's workers do while they start each other, at moments of their own.
void* operator new[](std::size_t bytes) {
    void* const memory = std::malloc(bytes);
    return memory != nullptr ? memory : throw std::bad_alloc();
}
void operator delete[](void* memory) noexcept {
    std::free(memory);
}
void operator delete[](void* memory, std::size_t /*bytes*/) noexcept {
    std::free(memory);
}

#pragma once

#include <weft/detail/buffer.hpp>
#include <weft/detail/compiler.hpp>

#include "support/utility.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {

/// Its old contents are not wanted, so they need not move.
template <class T>
T* resize_afresh(Buffer<T>& buffer, std::size_t size) {
    buffer.clear();
    buffer.reserve(size > buffer.capacity() && buffer.capacity() > 0 ? size + size / 4 : size);
    buffer.resize(size);
    return buffer.data();
}

/// Makes room for `more` elements, growing geometrically, which `reserve` alone does not.
template <class Vector>
void reserve_more(Vector& vector, std::size_t more) {
    if (more > vector.capacity() - vector.size()) {
        vector.reserve(vector.size() + std::max(more, vector.size()));
    }
}

template <class Vector>
std::size_t capacity_bytes(const Vector& vector) {
    return vector.capacity() *
           sizeof(typename Vector::value_type); // NOLINT(bugprone-sizeof-expression)
}

/// Gives back spare capacity, unless there is no memory for the smaller copy.
template <class Vector>
void try_shrink(Vector& vector) noexcept {
    try {
        vector.shrink_to_fit();
    } catch (const std::bad_alloc&) { // The vector is as it was.
    }
}

/// Pushes a chain of nodes on a lock-free stack. `below` is the link of its last node.
template <class Node>
void push_chain(std::atomic<Node*>& stack, Node* first, Node*& below) noexcept {
    below = stack;
    while (!stack.compare_exchange_weak(below, first)) {
    }
}

/// A Buffer that holds up to `N` elements in place, so that small passes never allocate.
template <class T, std::size_t N>
class InlineVector : NonCopyable {
public:
    InlineVector() {} // NOLINT(modernize-use-equals-default): that would let `{}` zero it all.
    explicit InlineVector(std::size_t size) { resize(size); }

    void push_back(T value) {
        const std::size_t place = size_;
        resize(place + 1);
        data_[place] = value;
    }

    void reserve(std::size_t size) {
        if (size > capacity_) {
            grow(size);
        }
    }

    void resize(std::size_t size) {
        reserve(size);
        size_ = size;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::size_t allocated_bytes() const { return capacity_bytes(heap_); }
    [[nodiscard]] T* data() { return data_; }
    [[nodiscard]] const T* data() const { return data_; }
    [[nodiscard]] T* begin() { return data_; }
    [[nodiscard]] T* end() { return data_ + size_; }
    [[nodiscard]] const T* begin() const { return data_; }
    [[nodiscard]] const T* end() const { return data_ + size_; }
    T& operator[](std::size_t i) { return data_[i]; }
    const T& operator[](std::size_t i) const { return data_[i]; }

private:
    WEFT_NOINLINE void grow(std::size_t size) {
        Buffer<T> larger(std::max(size, 2 * capacity_));
        std::copy_n(data_, size_, larger.data());
        heap_ = std::move(larger);
        data_ = heap_.data();
        capacity_ = heap_.size();
    }

    std::array<T, N> local_;
    Buffer<T> heap_;
    T* data_ = local_.data();
    std::size_t size_ = 0;
    std::size_t capacity_ = N;
};

} // namespace weft::detail

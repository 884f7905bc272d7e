#pragma once

#include "support/buffer.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace weft::detail {

/// A Buffer that holds up to `N` elements in place, so that small passes never allocate.
template <class T, std::size_t N>
class InlineVector {
public:
    InlineVector() {} // NOLINT(modernize-use-equals-default): that would let `{}` zero it all.
    explicit InlineVector(std::size_t size) { resize(size); }
    InlineVector(const InlineVector&) = delete;
    InlineVector& operator=(const InlineVector&) = delete;

    void push_back(T value) {
        const std::size_t place = size_;
        resize(place + 1);
        data_[place] = value;
    }

    void resize(std::size_t size) {
        if (size > capacity_) {
            grow(size);
        }
        size_ = size;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] T* data() { return data_; }
    [[nodiscard]] const T* begin() const { return data_; }
    [[nodiscard]] const T* end() const { return data_ + size_; }
    T& operator[](std::size_t i) { return data_[i]; }
    const T& operator[](std::size_t i) const { return data_[i]; }

private:
    [[gnu::noinline]] void grow(std::size_t size) {
        Buffer<T> larger(std::max(size, 4 * capacity_));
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

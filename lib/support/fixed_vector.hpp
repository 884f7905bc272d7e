#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

namespace weft::detail {

/// Room in place for up to `N` objects that cannot move. It costs nothing for those not made.
template <class T, std::size_t N>
class FixedVector {
public:
    FixedVector() {} // NOLINT(modernize-use-equals-default): the union deletes that.
    FixedVector(const FixedVector&) = delete;
    FixedVector& operator=(const FixedVector&) = delete;
    ~FixedVector() { std::destroy(begin(), end()); }

    template <class... Arguments>
    void emplace_back(Arguments&&... arguments) {
        std::construct_at(end(), std::forward<Arguments>(arguments)...);
        ++size_;
    }

    [[nodiscard]] T* begin() { return items_.data(); }
    [[nodiscard]] T* end() { return items_.data() + size_; }
    T& operator[](std::size_t i) { return items_[i]; }

private:
    union {
        std::array<T, N> items_; // NOLINT(readability-identifier-naming)
    };
    std::size_t size_ = 0;
};

} // namespace weft::detail

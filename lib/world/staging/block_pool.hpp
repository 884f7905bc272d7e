#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory_resource>

namespace weft::detail {

/// Memory for staging. It keeps blocks of `block_bytes` for reuse, since malloc would hand them
/// back to the system after each commit, and every page would fault again. Lock-free.
class BlockPool final : public std::pmr::memory_resource {
public:
    static constexpr std::size_t block_bytes = std::size_t{64} << 10;

    BlockPool() = default;
    BlockPool(const BlockPool&) = delete;
    BlockPool& operator=(const BlockPool&) = delete;
    ~BlockPool() override;

    /// All that is allocated, in use or spare.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    void release_spares() noexcept;

private:
    // A stack whose height is only a hint. A block belongs to whoever exchanges it out of its
    // cell, so a race can strand a block or miss one, but never share one.
    using Shelf = std::array<std::atomic<void*>, 8192>;

    void* do_allocate(std::size_t bytes, std::size_t alignment) override;
    void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
    [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
        return this == &other;
    }

    void* take_spare() noexcept;
    void* shelve(void* block) noexcept;
    void release(void* memory, std::size_t bytes, std::size_t alignment) noexcept;

    std::atomic<Shelf*> shelf_ = nullptr; ///< Made with the first block: small worlds need none.
    std::atomic<std::size_t> height_ = 0;
    std::atomic<std::size_t> bytes_ = 0;
};

} // namespace weft::detail

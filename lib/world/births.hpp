#pragma once

#include "storage/entity_index.hpp"
#include "storage/table.hpp"
#include "world/handle_table.hpp"

#include <mutex>
#include <optional>
#include <vector>

namespace weft::detail {

/// Which real handle each provisional one of the latest commit became.
class Births {
public:
    /// The staged entities from `serial` on got the grant's handles from `number` on.
    struct Run {
        Serial serial;
        std::size_t count;
        std::size_t number;
        Location first; ///< Where they arrive; they may not stay there.

        [[nodiscard]] std::size_t offset_of(Entity provisional) const {
            return index(serial_of(provisional)) - index(serial);
        }
    };

    /// The run that has this handle, among runs in order of serial; or null.
    static const Run* find(std::span<const Run> runs, Entity handle);

    /// Throws if there is no memory for a `record` of this grant, and for `substitute` to mark
    /// `markable` of its handles: all, or none in a world that never calls it.
    void reserve(const Grant& grant, std::size_t markable);

    /// Replaces the record. `runs` must be in order of serial.
    void record(std::vector<Run> runs, const Grant& grant, std::size_t markable,
                CopyBytes copy) noexcept;

    [[nodiscard]] Grant grant() const { return {recycled_, first_fresh_}; }

    /// For `World::resolve`, from any thread.
    [[nodiscard]] Entity resolve(Entity handle) const;

    /// For a commit's threads: the handle to put in the place of a provisional one. Null if the
    /// commit did not create it.
    [[nodiscard]] Entity substitute(Entity provisional) noexcept;
    /// For a commit that calls `substitute`.
    void forget_substitutes() noexcept { substitutes_ = {}; }

    void shrink() noexcept {
        try_shrink(recycled_);
        try_shrink(substituted_);
    }
    [[nodiscard]] std::size_t bytes() const;

private:
    /// The handles that `substitute` has returned, listed when `resolve` first asks. A copy is
    /// empty.
    struct Substitutes {
        Substitutes() = default;
        Substitutes(const Substitutes& /*other*/) noexcept {}
        Substitutes& operator=(
            const Substitutes& /*other*/) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
            table.reset();
            return *this;
        }
        ~Substitutes() = default;

        std::mutex mutex;
        std::optional<HandleTable> table;
    };

    std::vector<Run> runs_;
    Buffer<Entity> recycled_;
    Entity first_fresh_;
    std::vector<std::uint8_t> substituted_; ///< By number.
    mutable Substitutes substitutes_;
};

} // namespace weft::detail

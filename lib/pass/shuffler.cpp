// The orders of `shuffled`.

#include "pass/pass.hpp"

#include <weft/detail/piece_loops.hpp>

namespace weft::detail {
namespace {

class Shuffler : public Sorter {
public:
    [[nodiscard]] std::span<const Parameter> parameters() const override { return {}; }
    [[nodiscard]] std::vector<std::uint32_t> order(Pass& pass) const override {
        return random_order(pass);
    }
    [[nodiscard]] bool is_shuffle() const override { return true; }
    [[nodiscard]] bool draws() const override { return true; }
};

/// It counts its uses in a cursor, so that a restore rewinds them.
class SeededShuffler final : public Shuffler {
public:
    SeededShuffler(Core& core, std::uint64_t seed)
        : cursors_(&core.cursors), cursor_(core.cursors.add(ShuffleCursor{seed})), seed_(seed) {}

    [[nodiscard]] std::vector<std::uint32_t> order(Pass& pass) const override {
        std::vector<std::uint32_t> places = storage_order(pass);
        Rng(seed_, next_use(), 0).shuffle(places);
        return places;
    }

    [[nodiscard]] bool draws() const override { return false; }

private:
    [[nodiscard]] std::uint64_t next_use() const {
        const auto lock = cursors_->lock();
        return cursor_->uses++;
    }

    const CursorRegistry* cursors_; ///< Only a pass over that world uses it.
    std::shared_ptr<ShuffleCursor> cursor_;
    std::uint64_t seed_;
};

} // namespace

std::shared_ptr<const Sorter> make_shuffler() {
    return std::make_shared<Shuffler>();
}

std::shared_ptr<const Sorter> make_shuffler(Core& core, std::uint64_t seed) {
    return std::make_shared<SeededShuffler>(core, seed);
}

} // namespace weft::detail

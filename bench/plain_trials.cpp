// Plain arrays, with no handles and no checks: the limit for loops, and a yardstick for the rest.

#include "trial.hpp"

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace bench {

namespace {

/// Calls `body(i)` for 0 to `count` - 1; in parallel, unless one range of `grain` holds them all.
template <class Body>
void for_rows(std::size_t count, std::size_t grain, Body body) {
    const auto run = [body](const tbb::blocked_range<std::size_t>& range) {
        for (std::size_t i = range.begin(), end = range.end(); i < end; ++i) {
            body(i);
        }
    };
    const tbb::blocked_range<std::size_t> all(0, count, grain);
    if (all.is_divisible()) {
        tbb::parallel_for(all, run);
    } else {
        run(all);
    }
}

constexpr std::size_t light_grain = 16'384;

class PlainStore {
public:
    explicit PlainStore(const Case& /*unused*/) {}

    template <class Third>
    void fill(std::size_t count, Third third) {
        for (std::size_t i = 0; i < count; ++i) {
            pos_.push_back(pos_of(i));
            vel_.push_back(vel_of(i));
            column(third(i)).push_back(third(i));
        }
    }

    void shrink() {
        pos_.shrink_to_fit();
        vel_.shrink_to_fit();
        health_.shrink_to_fit();
    }

    void clear() {
        pos_.clear();
        vel_.clear();
        health_.clear();
    }

    void move_all() {
        for_rows(pos_.size(), light_grain,
                 [p = pos_.data(), v = vel_.data()](std::size_t i) { move(p[i], v[i]); });
    }

    void toil_all(std::size_t steps) {
        for_rows(pos_.size(), 1, [p = pos_.data(), steps](std::size_t i) { toil(p[i], steps); });
    }

    void cull() {
        for (std::size_t i = health_.size(); i-- > 0;) {
            if (doomed(health_[i])) {
                erase(i, pos_, vel_, health_);
            }
        }
    }

    void sets() {
        flags_.resize(health_.size());
        for_rows(flags_.size(), light_grain,
                 [h = health_.data(), f = flags_.data()](std::size_t i) {
                     f[i] = static_cast<std::uint8_t>(int{wounded(h[i])} + 2 * int{frail(h[i])});
                 });
        tally_ = flags_.size() - std::size_t(std::count(flags_.begin(), flags_.end(), 0));
        for_rows(flags_.size(), light_grain, [p = pos_.data(), f = flags_.data()](std::size_t i) {
            if (f[i] == 3) {
                nudge(p[i]);
            }
        });
    }

    /// With no handles to renew, a successor can simply take the row.
    void churn() {
        move_all();
        for_rows(life_.size(), light_grain, [life = life_.data()](std::size_t i) {
            Life next = life[i];
            life[i] = age(next) ? Life{lifetime} : next;
        });
    }

    void fragment(std::size_t /*tables*/) {}

    /// A component that comes and goes is a flag here.
    void retag() {
        kindle();
        std::fill(flags_.begin(), flags_.end(), 0);
    }

    void kindle_and_cull() {
        cull();
        kindle();
    }

    [[nodiscard]] std::vector<std::uint32_t> handles() const {
        std::vector<std::uint32_t> rows(pos_.size());
        std::iota(rows.begin(), rows.end(), 0);
        return rows;
    }

    void look_up(const std::vector<std::uint32_t>& rows) {
        std::size_t sum = 0;
        for (const std::uint32_t row : rows) {
            add_number(sum, pos_[row]);
        }
        tally_ = sum;
    }

    [[nodiscard]] Checksum checksum() const {
        Checksum sum;
        sum.add(tally_);
        for (std::size_t i = 0; i < pos_.size(); ++i) {
            if (life_.empty()) {
                sum.add(pos_[i], vel_[i], health_[i]);
            } else {
                sum.add(pos_[i], vel_[i], life_[i]);
            }
        }
        return sum;
    }

private:
    void kindle() {
        flags_.resize(health_.size());
        std::transform(health_.begin(), health_.end(), flags_.begin(), kindled);
        tally_ = std::size_t(std::count(flags_.begin(), flags_.end(), 1));
    }

    std::vector<Health>& column(Health /*unused*/) { return health_; }
    std::vector<Life>& column(Life /*unused*/) { return life_; }

    template <class... Columns>
    static void erase(std::size_t row, Columns&... columns) {
        ((columns[row] = columns.back(), columns.pop_back()), ...);
    }

    std::vector<Pos> pos_;
    std::vector<Vel> vel_;
    std::vector<Health> health_;
    std::vector<Life> life_;
    std::vector<std::uint8_t> flags_;
    std::size_t tally_ = 0;
};

/// The seven loops take turns on each block, as one would fuse them by hand.
class PlainFrame {
public:
    explicit PlainFrame(const Case& c) : size_(c.entities), steps_(c.steps) {
        for (std::size_t i = 0; i < size_; ++i) {
            with_seven_components(
                i, [&]<class... Ts>(Ts... all) { (column<Ts>().push_back(all), ...); });
        }
    }

    void run() {
        if (steps_ > 0) {
            return for_rows(size_, 1, [&](std::size_t i) { toil(column<Pos>()[i], steps_); });
        }
        constexpr std::size_t block = 256;
        for_rows((size_ + block - 1) / block, light_grain / block, [&](std::size_t n) {
            for_seven_systems([&]<class Fn>(const char*, Fn fn) {
                with_components(&Fn::operator(), [&]<class... Ts>() {
                    run_rows<Fn, Ts...>(fn, std::min(block, size_ - n * block),
                                        &column<Ts>()[n * block]...);
                });
            });
        });
    }

    [[nodiscard]] Checksum checksum() const {
        Checksum sum;
        for (std::size_t i = 0; i < size_; ++i) {
            std::apply([&](const auto&... all) { sum.add(all[i]...); }, columns_);
        }
        return sum;
    }

private:
    template <class... Ts>
    using Columns = std::tuple<std::vector<Ts>...>;

    template <class T>
    std::vector<std::remove_const_t<T>>& column() {
        return std::get<std::vector<std::remove_const_t<T>>>(columns_);
    }

    std::size_t size_;
    std::size_t steps_;
    Columns<Pos, Vel, Acc, Health, Life, Screen> columns_;
};

} // namespace

Trial plain_trial(const Case& c) {
    return c.work == Work::seven || c.work == Work::overlap ? make_frame_trial<PlainFrame>(c)
                                                            : make_trial<PlainStore>(c);
}

} // namespace bench

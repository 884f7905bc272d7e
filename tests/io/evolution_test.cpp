// Makes a layout and a randomly edited one, saves with the first and loads with the second.
//
// A C++ type cannot be made at run time. So `Pool` has a few members of each of many types, and its
// outline lists those that the test has chosen, under the chosen names and in the chosen order.

#include "io/support.hpp"

#include <deque>
#include <random>

namespace test::evolution {

/// Any value, as numbers: one for a number, none for an empty optional, and so on.
using Numbers = std::vector<double>;

// As a number, an enumerator is its letter's place in the alphabet.
enum class Forward { a, b, c };
enum class Backward : std::uint8_t { c = 1, b = 5, a = 9 };
enum class Short : std::int64_t { b, a };

constexpr std::size_t copies = 3;
template <class... Ts>
using Slots = std::tuple<std::array<Ts, copies>...>;

struct Flat {
    std::array<bool, copies> flags;
    std::array<std::int8_t, copies> tiny;
    std::array<double, copies> wide;
    std::array<std::uint16_t, copies> small;
    std::array<Forward, copies> forward;
    std::array<std::int64_t, copies> large;
    std::array<Backward, copies> backward;
    std::array<float, copies> real;
    std::array<Short, copies> brief;
    std::array<std::uint32_t, copies> positive;
};
using Loose = Slots<std::string, std::vector<std::int16_t>, std::deque<double>,
                    std::vector<std::int64_t>, std::optional<std::int8_t>, std::optional<double>>;

enum class Family : std::uint8_t { number, letter, text, list, optional };

template <class T>
constexpr Family family_of() {
    if constexpr (std::is_scalar_v<T>) {
        return std::is_enum_v<T> ? Family::letter : Family::number;
    } else if constexpr (requires(T t) { t.has_value(); }) {
        return Family::optional;
    } else {
        return std::is_same_v<T, std::string> ? Family::text : Family::list;
    }
}

template <class Letter>
std::vector<Letter> letters() {
    if constexpr (requires { Letter::c; }) {
        return {Letter::a, Letter::b, Letter::c};
    } else {
        return {Letter::a, Letter::b};
    }
}

/// Returns false if a `T` cannot hold these numbers.
template <class T>
bool assign(T& value, const Numbers& numbers) {
    if constexpr (std::is_enum_v<T>) {
        const auto place = static_cast<std::size_t>(numbers[0]);
        value = letters<T>()[place % letters<T>().size()];
        return place < letters<T>().size();
    } else if constexpr (std::is_arithmetic_v<T>) {
        const bool is_in_range = numbers[0] >= double(std::numeric_limits<T>::lowest()) &&
                                 numbers[0] <= double(std::numeric_limits<T>::max());
        value = static_cast<T>(is_in_range ? numbers[0] : 0);
        return double(value) == numbers[0];
    } else if constexpr (family_of<T>() == Family::optional) {
        value.reset();
        return numbers.empty() || assign(value.emplace(), numbers);
    } else {
        value.resize(numbers.size());
        return std::ranges::equal(value, numbers,
                                  [](auto& element, double n) { return assign(element, {n}); });
    }
}

template <class T>
Numbers numbers_in(const T& value) {
    if constexpr (std::is_enum_v<T>) {
        const std::vector<T> all = letters<T>();
        return {double(std::ranges::find(all, value) - all.begin())};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return {double(value)};
    } else if constexpr (family_of<T>() == Family::optional) {
        return value ? numbers_in(*value) : Numbers();
    } else {
        Numbers all;
        std::ranges::transform(value, std::back_inserter(all), [](auto n) { return double(n); });
        return all;
    }
}

/// One member of a pool, with its type erased.
struct Slot {
    Family family;
    weft::detail::Outliner outline;
    void* address;
    std::function<bool(const Numbers&)> set;
    std::function<Numbers()> get;
};

template <class T>
void add_slots(std::vector<Slot>& slots, std::array<T, copies>& values) {
    for (T& value : values) {
        slots.push_back({family_of<T>(), &weft::detail::outline<T>, &value,
                         [&value](const Numbers& numbers) { return assign(value, numbers); },
                         [&value] { return numbers_in(value); }});
    }
}

struct Nothing {};

/// `Side` is 0 for the saving program, and 1 for the loading one.
template <int Side, bool IsFlat, bool IsInner = false>
struct Pool {
    Pool() {
        for (const Slot& slot : slots()) {
            slot.set({1}); // Each member's default.
        }
    }

    /// It only takes addresses.
    std::vector<Slot> slots() {
        std::vector<Slot> all;
        auto& [a, b, c, d, e, f, g, h, i, j] = flat;
        const auto add = [&](auto&... arrays) { (add_slots(all, arrays), ...); };
        add(a, b, c, d, e, f, g, h, i, j);
        if constexpr (!IsFlat) {
            std::apply(add, loose);
        }
        return all;
    }

    Flat flat{};
    std::conditional_t<IsFlat, Nothing, Loose> loose;
    std::conditional_t<IsInner, Nothing, Pool<Side, IsFlat, true>> inner;
};

struct Member {
    [[nodiscard]] std::string path() const { return (is_inner ? "it.inner." : "it.") + name; }

    std::string name;
    bool is_inner = false;
    std::size_t slot = 0;
};

std::array<std::vector<Member>, 2> chosen; ///< By side.

} // namespace test::evolution

template <int Side, bool IsFlat, bool IsInner>
struct weft::detail::OwnOutline<test::evolution::Pool<Side, IsFlat, IsInner>> {
    using Pool = test::evolution::Pool<Side, IsFlat, IsInner>;
    using Parts = TypeList<int>;

    static constexpr Kind kind = Kind::record;

    static void add(Outline& out) {
        Pool& pool = *typed<Pool>(out.object());
        const auto slots = pool.slots();
        for (const auto& [name, is_inner, slot] : test::evolution::chosen[Side]) {
            if (is_inner == IsInner) {
                out.add_member(slots[slot].outline, slots[slot].address, name.c_str());
            }
        }
        if constexpr (!IsInner) {
            out.add_member(&outline<decltype(pool.inner)>, &pool.inner, "inner");
        }
    }
};

namespace test::evolution {

template <class AnyPool>
Slot slot_of(AnyPool& pool, const Member& member) {
    return (member.is_inner ? pool.inner.slots() : pool.slots())[member.slot];
}

/// One pair of layouts.
template <bool OldIsFlat, bool NewIsFlat>
class Trial {
public:
    explicit Trial(unsigned seed) : random_(seed) {
        chosen = {};
        for (std::size_t count = 1 + below(6); count > 0; --count) {
            add_member();
        }
        for (std::size_t count = below(3); count > 0; --count) {
            const Member added = place(1, {fresh_name(), below(3) == 0}, {});
            expected_.emplace_back(added, slot_of(defaults_, added).get());
        }
        std::shuffle(chosen[1].begin(), chosen[1].end(), random_);
    }

    /// Returns whether the load succeeded.
    bool run(const std::filesystem::path& file) {
        World old = weft::Builder().with<Old>("it").build();
        old.spawn(Old());
        const Entity e = old.spawn(value_);
        weft::save(old, file);

        World world = weft::Builder().with<New>("it").build();
        const std::string error = error_from([&] { weft::load(world, file, conversions_); });
        CAPTURE(error);
        REQUIRE(error.empty() == culprits_.empty());
        if (!error.empty()) {
            REQUIRE(std::ranges::any_of(culprits_, [&](const std::string& path) {
                return error.find('\'' + path + '\'') != std::string::npos;
            }));
            REQUIRE(world.size() == 0);
            return false;
        }
        for (const auto& [member, numbers] : expected_) {
            REQUIRE(slot_of(world.get<New>(e), member).get() == numbers);
        }
        return true;
    }

private:
    using Old = Pool<0, OldIsFlat>;
    using New = Pool<1, NewIsFlat>;

    std::size_t below(std::size_t count) { return random_() % count; }
    std::string fresh_name() { return "m" + std::to_string(names_++); }

    /// Gives the member a free slot, which is of that family if it can be.
    Member place(std::size_t side, Member member, std::optional<Family> family) {
        const std::vector<Slot> slots = side == 0 ? value_.slots() : defaults_.slots();
        const auto shares_slot = [&](const Member& other) {
            return other.is_inner == member.is_inner && other.slot == member.slot;
        };
        for (int tries = 0;; ++tries) {
            member.slot = below(slots.size());
            if (std::ranges::none_of(chosen[side], shares_slot) &&
                (!family || tries > 200 || slots[member.slot].family == family)) {
                return chosen[side].emplace_back(member);
            }
        }
    }

    Numbers fill(const Slot& slot) {
        constexpr std::array all{0.0, 1.0, 1.0, 2.0, 2.0, 100.0, -1.0, 300.0, 0.5, 0.1, 5e9};
        const bool is_single = slot.family == Family::number || slot.family == Family::letter;
        for (;;) {
            Numbers numbers(is_single ? 1 : below(slot.family == Family::optional ? 2 : 4));
            std::ranges::generate(numbers, [&] {
                return slot.family == Family::letter ? double(below(3)) : all[below(all.size())];
            });
            if (slot.set(numbers)) {
                return numbers;
            }
        }
    }

    /// Adds a member to the old layout, and decides what becomes of it.
    void add_member() {
        const Member old = place(0, {fresh_name(), below(3) == 0}, {});
        const Slot old_slot = slot_of(value_, old);
        const Numbers numbers = fill(old_slot);
        const bool is_explained = below(8) != 0;
        if (below(6) == 0) {
            return is_explained ? void(conversions_.drop(old.path()))
                                : culprits_.push_back(old.path());
        }

        // An enumerator and an integer load into each other by value, which this does not model.
        const bool is_scalar = old_slot.family <= Family::letter;
        const Family family = below(12) != 0 ? old_slot.family
                              : is_scalar    ? Family::text
                                             : Family::number;
        Member now{below(4) == 0 ? fresh_name() : old.name,
                   below(6) == 0 ? !old.is_inner : old.is_inner};
        now = place(1, now,
                    NewIsFlat && family > Family::letter && is_scalar ? old_slot.family : family);
        if (now.path() != old.path() && is_explained) {
            const std::string between = "it." + fresh_name();
            conversions_.rename(old.path(), between).rename(between, now.path());
        }
        New scratch;
        const Slot new_slot = slot_of(scratch, now);
        if ((now.path() != old.path() && !is_explained) || new_slot.family != old_slot.family ||
            !new_slot.set(numbers)) {
            culprits_.push_back(old.path());
        }
        expected_.emplace_back(now, numbers);
    }

    std::mt19937 random_;
    int names_ = 0;
    Old value_;
    New defaults_;
    weft::Conversions conversions_;
    std::vector<std::pair<Member, Numbers>> expected_;
    std::vector<std::string> culprits_; ///< The old members that the error may name.
};

TEST_CASE_METHOD(Folder, "after random edits, each value is right, or the error names the member") {
    constexpr unsigned seeds = 600;
    unsigned loaded = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
        CAPTURE(seed);
        const bool has_loaded = seed % 4 == 0   ? Trial<true, true>(seed).run(file)
                                : seed % 4 == 1 ? Trial<true, false>(seed).run(file)
                                : seed % 8 == 2 ? Trial<false, true>(seed).run(file)
                                                : Trial<false, false>(seed).run(file);
        loaded += has_loaded ? 1 : 0;
    }
    CHECK(loaded > seeds / 4);
    CHECK(loaded < seeds * 3 / 4);
}

} // namespace test::evolution

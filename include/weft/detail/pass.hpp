#pragma once

#include <weft/detail/kernel.hpp>
#include <weft/detail/types/outline_of.hpp>
#include <weft/id_set.hpp>
#include <weft/key.hpp>
#include <weft/next.hpp>

#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <span>
#include <vector>

// Marks a call that runs a closure as a pass. It has a result only if the closure returns bools.
#define WEFT_KEEP_CAPTURE                                                                          \
    [[nodiscard("weft: a closure's bool picks the entities of the set that the pass returns, and " \
                "stops nothing; to stop, return weft::Next::stop in query().serial().each")]]

namespace weft::detail {

class Sorter;

/// A kernel, and the object that it was made for.
struct Closure {
    /// Calls the closure for these rows, in whichever of the kernel's loops fits them.
    void operator()(const Rows& rows) const {
        const bool is_sparse = rows.indices != nullptr || rows.presence != nullptr;
        (is_sparse && kernel->sparse != nullptr ? kernel->sparse : kernel->dense)(object, rows);
    }
    const Kernel* kernel;
    std::byte* object;
};

/// An object of the user's that changes as it is called, so that snapshots must copy it.
struct OwnedState {
    template <class T>
    static OwnedState for_files(T& object) {
        OwnedState state = of(object);
        state.outline = &detail::outline<T>;
        return state;
    }

    template <class T>
    static OwnedState of(T& object) {
        OwnedState state{bytes_of(object)};
        if constexpr (std::is_copy_constructible_v<T>) {
            state.copy = [](const void* from) -> std::shared_ptr<void> {
                return std::make_shared<T>(*static_cast<const T*>(from));
            };
            state.replace = [](void* old, void* from) noexcept {
                static_cast<T*>(old)->~T(); // A lambda cannot be assigned.
                ::new (old) T(std::move(*static_cast<T*>(from)));
            };
        }
        return state;
    }

    void* object = nullptr; ///< Null if there is nothing that changes.
    std::shared_ptr<void> (*copy)(const void* from) = nullptr; ///< Null if it cannot be copied.
    void (*replace)(void* old, void* from) noexcept = nullptr;
    Outliner outline = nullptr;      ///< Null unless files keep it too.
    bool is_mutable_closure = false; ///< If so, a file can keep all of it or nothing.
};

/// Whether an object may lead to something outside itself.
template <class T>
constexpr bool may_hold_address() {
    if constexpr (std::is_empty_v<T> || std::is_pointer_v<T>) { // Such a closure is a function.
        return false;
    } else {
        return !BitCastable<T>;
    }
}

/// A closure that a query or a schedule owns. Whether it runs in parallel is settled later, so it
/// brings the loops for both.
struct OwnedClosure {
    explicit operator bool() const { return serial != nullptr; }

    [[nodiscard]] Closure closure(Threading threading) const {
        return {threading == Threading::parallel ? parallel : serial,
                static_cast<std::byte*>(object.get())};
    }

    const Kernel* serial = nullptr;
    const Kernel* parallel = nullptr; ///< Null if it must run on one thread.
    Race race = Race::none;
    std::shared_ptr<void> object;
    bool holds_address = false;
    OwnedState state = {};
};

template <class Fn>
constexpr bool check_returns_bool() {
    constexpr bool valid = std::is_same_v<ResultOf<Fn>, bool>;
    static_assert(valid, "weft: a filter or a condition must return bool");
    return valid;
}

/// Whether a query visits the entities that it leaves out by default, which are the ghosts.
enum class Hidden : bool { left_out, included };

/// The components that an entity must have or lack, besides those that a closure requires.
struct Keys {
    ComponentMask with;
    ComponentMask without;
    Hidden hidden = Hidden::left_out;
    bool is_complete = false; ///< If so, `with` must include all that the closure requires.
    bool is_foreign = false;  ///< Whether a Key was of another world. A pass then throws Error.

    friend bool operator==(const Keys&, const Keys&) = default;
};

/// Which entities a pass visits, and in which order. A Query and a System each build one.
struct QueryDescription : Keys {
    std::vector<OwnedClosure> filters;
    std::shared_ptr<const Sorter> sorter;
};

/// The query of a call that takes two keys.
QueryDescription describe_keys(const Core& core, const Key& with, const Key& without);

struct PassArguments {
    const QueryDescription* query = nullptr; ///< Null to ask only for what the closure requires.
    const IdSet* within = nullptr;           ///< Null for all entities.
    Threading threading = Threading::parallel;
};

void run_pass(Core& core, const PassArguments& arguments, Closure closure,
              std::span<IdSet> captured = {});

/// Claims what the closure names, and calls it once.
void run_once(Core& core, Closure closure);

/// A function cannot be passed around as an object; its address can.
template <class Fn>
decltype(auto) as_object(Fn& fn) {
    if constexpr (std::is_function_v<Fn>) {
        return &fn;
    } else {
        return const_cast<std::remove_const_t<Fn>&>(fn);
    }
}

/// Runs `fn` as a pass, and returns nothing, an IdSet or an array of them, as its result asks.
template <Threading How, class Given>
auto iterate(Core& core, const PassArguments& arguments, Given& given) {
    using Fn = std::decay_t<Given>;
    if constexpr (check_closure<Fn, How>()) {
        if constexpr (std::is_same_v<ResultOf<Fn>, Next>) {
            static_assert(How == Threading::serial,
                          "weft: only a serial pass can stop early; use query().serial().each");
            auto&& fn = as_object(given);
            StoppingLoop<Fn, Next::stop> loop{&fn};
            run_pass(core, arguments, {&loop.kernel, bytes_of(loop)});
        } else if constexpr (check_captures<Fn>()) {
            auto&& fn = as_object(given);
            std::array<IdSet, capture_count<ResultOf<Fn>>> captured;
            run_pass(core, arguments, {&kernel_of<Fn, How>, bytes_of(fn)}, captured);
            if constexpr (std::is_same_v<ResultOf<Fn>, bool>) {
                return std::move(captured[0]);
            } else if constexpr (!std::is_void_v<ResultOf<Fn>>) {
                return captured;
            }
        }
    }
}

/// `World::access`: a serial pass over one row of no table.
template <class Fn, class... Ps>
auto call_once(Core& core, Fn& fn, TypeList<Ps...> /*parameters*/) {
    if constexpr (std::is_void_v<ResultOf<Fn>>) {
        run_once(core, {&kernel_of<Fn, Threading::serial>, bytes_of(fn)});
    } else {
        std::optional<ResultOf<Fn>> result;
        auto keep_result = [&](Ps... arguments) { result.emplace(fn(arguments...)); };
        call_once(core, keep_result, TypeList<Ps...>{});
        return std::move(*result);
    }
}

} // namespace weft::detail

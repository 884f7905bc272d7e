#pragma once

// The standard containers, with their types erased. They are recognised by what they can do, so
// that a program compiles only the headers of those that it uses.

#include <weft/detail/component_type.hpp>
#include <weft/detail/parameter.hpp>
#include <weft/detail/types/outline.hpp>
#include <weft/detail/types/spelling.hpp>

#include <tuple>

namespace weft::detail {

/// The types in a pair, tuple or variant, unless one is a reference.
template <class T>
struct ArgumentsOf {};
template <template <class...> class Template, class... Ts>
    requires(... && !std::is_reference_v<Ts>)
struct ArgumentsOf<Template<Ts...>> {
    using Types = TypeList<std::remove_cv_t<Ts>...>;
};

/// `std::less` fails only in its body, for a key that this file cannot compare.
template <class C>
concept ComparesKeys =
    !is_in_std<typename C::key_compare> || requires(const typename C::key_type& key) { key < key; };

// NOLINTBEGIN(bugprone-branch-clone): a later condition may not compile unless those before fail.

/// For a class of the standard library.
template <class T>
constexpr Kind standard_kind() {
    constexpr bool is_map = requires { typename T::mapped_type; };
    if constexpr (requires(T t) { t.valueless_by_exception(); }) {
        return Kind::variant;
    } else if constexpr (
        requires {
            typename ArgumentsOf<T>::Types;
            std::tuple_size<T>::value;
        } && !requires(T t) { t.begin(); }) {
        return Kind::record;
    } else if constexpr (!requires { sizeof(typename T::value_type); }) {
        return Kind::opaque;
    } else if constexpr (requires(T t) { t.has_value(), t.reset(); }) {
        return Kind::optional;
    } else if constexpr (!requires { typename T::allocator_type; } ||
                         !std::is_default_constructible_v<T>) {
        return Kind::opaque;
    } else if constexpr (requires { typename T::hasher; }) {
        return is_map ? Kind::hashed_map : Kind::hashed_set;
    } else if constexpr (requires { typename T::key_compare; }) {
        return !ComparesKeys<T> ? Kind::opaque : is_map ? Kind::map : Kind::set;
    } else if constexpr (requires { typename T::traits_type; } &&
                         std::is_same_v<typename T::value_type, char>) {
        return Kind::text;
    } else {
        return requires(T t) { t.resize(t.size()); } ? Kind::list : Kind::opaque;
    }
}

// NOLINTEND(bugprone-branch-clone)

/// A string, vector, deque or list. `Fills` says whether its elements can be default-built.
template <class C, bool Fills>
struct SequenceOf {
    static constexpr bool is_array = requires(C c) { c.data() + 1; };

    static Container::Contents contents(std::byte* erased) {
        C& all = *typed<C>(erased);
        if constexpr (is_array) {
            return {static_cast<std::byte*>(static_cast<void*>(all.data())), all.size()};
        } else {
            return {nullptr, all.size()};
        }
    }

    /// `resize` would need to move elements, and might choose a copy that does not compile.
    static std::byte* reset(std::byte* erased, std::size_t count) {
        C& all = *typed<C>(erased);
        if constexpr (std::is_arithmetic_v<typename C::value_type>) {
            all.resize(count);
        } else {
            C(count, all.get_allocator()).swap(all);
        }
        return contents(erased).first;
    }

    static void each(std::byte* erased, Container::Visit visit) {
        for (const typename C::value_type& element : std::as_const(*typed<C>(erased))) {
            visit(0, bytes_of(element));
        }
    }

    static void refill(std::byte* erased, std::size_t count, std::size_t /*buckets*/,
                       Container::Visit fill) {
        reset(erased, count);
        for (auto&& element : *typed<C>(erased)) {
            if constexpr (std::is_same_v<typename C::value_type, bool>) { // It may be one bit.
                bool value = false;
                fill(0, bytes_of(value));
                element = value;
            } else {
                fill(0, bytes_of(element));
            }
        }
    }

    static constexpr Container container = [] {
        Container calls{.contents = &contents};
        if constexpr (!is_array) {
            calls.each = &each;
        }
        if constexpr (Fills && is_array) {
            calls.reset = &reset;
        } else if constexpr (Fills) {
            calls.refill = &refill;
        }
        return calls;
    }();
};

/// A set or map, ordered or hashed.
template <class C, bool Fills, bool Rekeys>
struct AssociationOf {
    using Key = typename C::key_type;

    static constexpr bool is_map = requires { typename C::mapped_type; };
    static constexpr bool is_hashed = requires { typename C::hasher; };

    static std::byte* key_of(const typename C::value_type& entry) {
        if constexpr (is_map) {
            return bytes_of(entry.first);
        } else {
            return bytes_of(entry);
        }
    }

    static Container::Contents contents(std::byte* erased) {
        if constexpr (const C& all = *typed<C>(erased); is_hashed) {
            return {nullptr, all.size(), all.bucket_count()};
        } else {
            return {nullptr, all.size()};
        }
    }

    static void each(std::byte* erased, Container::Visit visit) {
        for (const auto& entry : *typed<C>(erased)) {
            visit(0, key_of(entry));
            if constexpr (is_map) {
                visit(1, bytes_of(entry.second));
            }
        }
    }

    static void refill(std::byte* erased, std::size_t count, [[maybe_unused]] std::size_t buckets,
                       Container::Visit fill) {
        C& all = *typed<C>(erased);
        all.clear();
        if constexpr (is_hashed) {
            if (buckets > 0 && buckets != all.bucket_count()) {
                all.rehash(buckets);
            }
        }
        for (; count > 0; --count) {
            Key key{};
            fill(0, bytes_of(key));
            if constexpr (is_map) {
                const auto entry =
                    all.emplace_hint(all.end(), std::piecewise_construct,
                                     std::forward_as_tuple(std::move(key)), std::tuple<>());
                fill(1, bytes_of(entry->second));
            } else {
                all.emplace_hint(all.end(), std::move(key));
            }
        }
    }

    static void rekey(std::byte* erased, FunctionRef<bool(std::byte*)> is_stale,
                      FunctionRef<bool(std::byte*)> change) {
        C& all = *typed<C>(erased);
        C changed(all.get_allocator()); // Apart, since a new key may be the old key of another.
        for (auto next = all.begin(); next != all.end();) {
            if (const auto entry = next++; is_stale(key_of(*entry))) {
                auto node = all.extract(entry);
                std::byte* key = nullptr;
                if constexpr (is_map) {
                    key = bytes_of(node.key());
                } else {
                    key = bytes_of(node.value());
                }
                if (change(key)) {
                    changed.insert(std::move(node));
                }
            }
        }
        all.merge(changed);
    }

    static constexpr Container container = [] {
        Container calls{.contents = &contents, .each = &each};
        if constexpr (Fills && std::is_move_constructible_v<Key>) {
            calls.refill = &refill;
        }
        if constexpr (Rekeys) {
            calls.rekey = &rekey;
        }
        return calls;
    }();
};

template <class C, bool Fills>
struct OptionalOf {
    static Container::Contents contents(std::byte* erased) {
        const C& optional = *typed<C>(erased);
        return optional ? Container::Contents{bytes_of(*optional), 1} : Container::Contents{};
    }

    static std::byte* reset(std::byte* erased, std::size_t count) {
        C& optional = *typed<C>(erased);
        optional.reset();
        return count > 0 ? bytes_of(optional.emplace()) : nullptr;
    }

    static constexpr Container container = [] {
        if constexpr (Fills) {
            return Container{.contents = &contents, .reset = &reset};
        } else {
            return Container{.contents = &contents};
        }
    }();
};

template <class C, bool Fills, class Numbers>
struct VariantOf;

template <class C, bool Fills, std::size_t... I>
struct VariantOf<C, Fills, std::index_sequence<I...>> {
    static Container::Contents contents(std::byte* erased) {
        const C& variant = *typed<C>(erased);
        std::byte* value = nullptr;
        ((value = variant.index() == I ? bytes_of(get<I>(variant)) : value), ...);
        return {value, variant.index()};
    }

    static std::byte* reset(std::byte* erased, std::size_t number) {
        C& variant = *typed<C>(erased);
        std::byte* value = nullptr;
        ((value = number == I ? bytes_of(variant.template emplace<I>()) : value), ...);
        return value;
    }

    static constexpr Container container = [] {
        if constexpr (Fills) {
            return Container{.contents = &contents, .reset = &reset};
        } else {
            return Container{.contents = &contents};
        }
    }();
};

} // namespace weft::detail

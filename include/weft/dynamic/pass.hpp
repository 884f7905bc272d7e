#pragma once

#include <weft/dynamic/type.hpp>

#include <span>

namespace weft {

namespace dynamic {
class Run;
struct Uses;
} // namespace dynamic

namespace detail {

using RunCall = void (*)(std::byte* closure, const dynamic::Run& run);

void run_by_name(const QueryTerms& query, Threading threading, const dynamic::Uses& uses,
                 RunCall call, std::byte* closure);

} // namespace detail

namespace dynamic {

/// The components of a pass by name. It claims them as a typed closure's parameters would.
struct Uses {
    std::vector<Type> reads = {};  ///< As `const T&`: each entity must have these.
    std::vector<Type> writes = {}; ///< As `T&`: each entity must have these too.
    std::vector<Type> views = {};  ///< As `View<const T>`: to read on any entity.
};

/// One member of consecutive values.
template <class T>
class Strided {
public:
    /// That of the i-th value.
    T& operator[](std::size_t i) const {
        std::byte* const place = first_ + i * stride_;
        // A loop with an unknown stride is not vectorised, and so asks for too few lines at once.
        if constexpr (!std::is_const_v<T>) {
            WEFT_PREFETCH(reinterpret_cast<std::uintptr_t>(place) + 4096);
        }
        return *detail::typed<T>(place);
    }
    /// The number of values.
    [[nodiscard]] std::size_t size() const { return size_; }

private:
    friend Run;

    Strided(std::byte* first, std::size_t stride, std::size_t size)
        : first_(first), stride_(stride), size_(size) {}

    std::byte* first_;
    std::size_t stride_;
    std::size_t size_;
};

/// Consecutive entities of a pass by name. All that it gives is good until the closure returns. Its
/// calls throw Error for a type that the pass's Uses do not grant.
class Run {
public:
    /// The number of entities.
    [[nodiscard]] std::size_t size() const { return count_; }
    /// Their handles.
    [[nodiscard]] std::span<const Entity> entities() const;

    /// A member of each of these entities, from `reads` or `writes`.
    template <class T>
    [[nodiscard]] Strided<const T> read(const Accessor<T>& member) const {
        const Column column = column_of(member.type(), false);
        return {column.first + member.offset(), column.stride, count_};
    }

    /// A member of each of these entities, from `writes`.
    template <class T>
    [[nodiscard]] Strided<T> write(const Accessor<T>& member) const {
        const Column column = column_of(member.type(), true);
        return {column.first + member.offset(), column.stride, count_};
    }

    /// A member of any entity, from `views`. Null if that is dead or lacks the component.
    template <class T>
    [[nodiscard]] const T* find(const Accessor<T>& member, Entity entity) const {
        std::byte* const value = value_of(member.type(), entity);
        return value != nullptr ? detail::typed<T>(value + member.offset()) : nullptr;
    }

    /// The whole values of a trivial type from `reads` or `writes`, one after another.
    [[nodiscard]] std::span<const std::byte> read_bytes(const Type& type) const;
    /// The whole values of a trivial type from `writes`, one after another.
    [[nodiscard]] std::span<std::byte> write_bytes(const Type& type) const;

    /// As a closure's Stage parameter: what it stages keeps the order of the entities.
    [[nodiscard]] Stage stage() const;

private:
    friend detail::ByName;

    struct Column {
        std::byte* first;
        std::size_t stride;
    };

    Run(const Uses& uses, std::byte* const* columns, std::size_t first, std::size_t count)
        : uses_(&uses), columns_(columns), first_(first), count_(count) {}

    [[nodiscard]] Column column_of(const Type& type, bool writes) const;
    [[nodiscard]] std::byte* value_of(const Type& type, Entity entity) const;

    const Uses* uses_;
    std::byte* const* columns_;
    std::size_t first_;
    std::size_t count_;
};

/// Pass: calls `fn(const Run&)` for the entities of a query that have the components in `reads` and
/// `writes`. The runs are those of `Query::spans`, and go to the workers unless the query is
/// serial.
///
/// Throws Error, before any call, if a type is in `reads` and `writes` more than once, or if
/// workers would race: reading through `views` what the pass writes.
template <detail::Threading How, class Fn>
void each(const BasicQuery<How>& query, const Uses& uses, Fn fn) {
    using Called = std::conditional_t<How == detail::Threading::serial, Fn, const Fn>;
    static_assert(std::is_invocable_v<Fn&, const Run&>,
                  "weft: the closure of dynamic::each takes 'const weft::dynamic::Run&'");
    static_assert(std::is_invocable_v<Called&, const Run&> || !std::is_invocable_v<Fn&, const Run&>,
                  "weft: workers would race on a 'mutable' closure; remove 'mutable', or use a "
                  "serial query");
    if constexpr (std::is_invocable_v<Called&, const Run&>) {
        static_assert(std::is_void_v<std::invoke_result_t<Called&, const Run&>>,
                      "weft: the closure of dynamic::each must return void");
        detail::run_by_name(
            detail::QueryTerms::of(query), How, uses,
            [](std::byte* closure, const Run& run) { (*detail::typed<Called>(closure))(run); },
            detail::bytes_of(fn));
    }
}

} // namespace dynamic

} // namespace weft

#pragma once

#include <weft/detail/signature.hpp>
#include <weft/stored.hpp>

#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace weft {

namespace detail {

/// One call of Conversions.
struct Conversion {
    [[nodiscard]] bool is_drop() const { return !new_name && old_type == nullptr; }

    std::string name;
    std::optional<std::string> new_name = {}; ///< For `rename`.

    // For `convert`.
    const ComponentType* old_type = nullptr;
    Codec old_codec{};
    ComponentTypes new_types{};
    bool consumes = false; ///< Whether the old value is of no more use afterwards.
    /// Builds a value of each new type in raw memory.
    std::function<void(std::byte* const* to, std::byte* from)> convert = nullptr;
};

template <class Parameters>
struct OnlyParameter;
template <class P>
struct OnlyParameter<TypeList<P>> {
    using Type = P;
};

/// What a conversion returns: one value, or a tuple or pair of them.
template <class Result>
struct Converted {
    static constexpr const auto& types = component_types<Result>;

    static void place(Result& value, std::byte* const* to) noexcept {
        construct<Result>(*to, bytes_of(value));
    }
};

template <template <class...> class Tuple, class... Ts>
    requires std::is_same_v<Tuple<Ts...>, std::tuple<Ts...>> ||
             (is_in_std<Tuple<Ts...>> && requires { typename Tuple<Ts...>::first_type; })
struct Converted<Tuple<Ts...>> {
    static constexpr const auto& types = component_types<Ts...>;

    static void place(Tuple<Ts...>& values, std::byte* const* to) noexcept {
        std::apply([&](Ts&... each) { (construct<Ts>(*to++, bytes_of(each)), ...); }, values);
    }
};

/// The way of a type that `convert` is given no storage mode for.
struct AsRegistered {
    template <class T, bool IsResource>
    static constexpr Codec codec() {
        static_assert(can_build<T> || std::is_trivially_copyable_v<T>,
                      "weft: convert cannot read the old type; give it a default constructor and "
                      "a describe, or pass weft::serialized");
        Codec codec = make_codec<T>(StorageMode::unstated);
        if constexpr (std::is_trivially_copyable_v<T>) {
            codec.mode = StorageMode::plain;
            codec.value_mask = [] { return ValueMask(); }; // Nothing is written.
        }
        return codec;
    }
};

} // namespace detail

/// What `load` and `merge` do with types and members that have changed since the bytes were
/// written. A type is named as it was registered, and a member by the path to it: "unit.at.x". The
/// elements of a container have the container's path, and an enumerator or an alternative of a
/// variant comes after its member: "unit.mood.calm".
///
/// The calls apply in order, each to the names that those before it have left. One that names
/// nothing in the bytes does nothing, so the same object reads the files of all versions.
class Conversions {
public:
    /// Gives a type, member, enumerator or alternative another name. A member can move into or out
    /// of a nested struct, but it stays in its type.
    Conversions& rename(std::string from, std::string to) {
        all_.push_back({std::move(from), std::move(to)});
        return *this;
    }

    /// Leaves out a type or a member. Where a dropped enumerator or alternative was stored, the
    /// member gets its default.
    Conversions& drop(std::string name) {
        all_.push_back({std::move(name)});
        return *this;
    }

    /// Reads what was stored under `name` as the type that `fn` takes, if that has the stored
    /// members, and keeps what `fn` returns: one value, or a tuple of several. Each that is not
    /// registered goes on to the conversion that takes its type. If the old type was serialized,
    /// `how` must say so.
    template <class Fn, detail::StatedMode How = detail::AsRegistered>
    Conversions& convert(std::string name, Fn fn, How /*how*/ = {}) {
        using Parameter =
            typename detail::OnlyParameter<typename detail::Signature<Fn>::Parameters>::Type;
        using Old = std::remove_cvref_t<Parameter>;
        using New = detail::Converted<detail::ResultOf<Fn>>;
        all_.push_back(
            {std::move(name), std::nullopt, &detail::component_type<Old>,
             detail::codec_of<Old, How, false>(), New::types,
             !std::is_same_v<Parameter, const Old&> && !std::is_trivially_copyable_v<Old>,
             [fn](std::byte* const* to, std::byte* from) mutable {
                 auto result = fn(std::move(*detail::typed<Old>(from)));
                 New::place(result, to);
             }});
        return *this;
    }

    /// \cond
    friend std::span<const detail::Conversion> calls_of(const Conversions& conversions) {
        return conversions.all_;
    }
    /// \endcond

private:
    std::vector<detail::Conversion> all_;
};

} // namespace weft

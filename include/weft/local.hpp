#pragma once

/// \file
/// State that belongs to this process, and not to the simulation.

#include <weft/detail/codec.hpp>

namespace weft {

/// The type of `weft::local`.
struct LocalMode {
    /// \cond
    template <class T, bool IsResource>
    static constexpr detail::Codec codec() {
        detail::Codec codec = detail::make_codec<T>(detail::StorageMode::local);
        codec.is_trivial = false; // Or snapshots would copy it.
        return codec;
    }
    /// \endcond
};

/// A storage mode for `Builder::with` and `Builder::resource`, like `plain`: the type is in no
/// hash, diff, file or pack, and a restore leaves it on the entities that stay. Such a component is
/// toggled. Given to a Schedule, `Changes`, `Removals` or `System::changed`, it makes one that a
/// restore does not rewind.
inline constexpr LocalMode local;

} // namespace weft

#pragma once

#include <weft/detail/codec.hpp>
#include <weft/detail/io/contexts.hpp>

namespace weft::detail {

class ValueReader;
struct Layout;

/// Turns the values of one type, all of whose members Weft knows, into bytes and back.
class Memberwise {
public:
    explicit Memberwise(Outliner outliner);

    /// Appends to `out`.
    void write(const std::byte* value, Bytes& out, HashedOrder order) const;
    /// Takes one value off the front of `in`.
    void read(std::span<const std::byte>& in, std::byte* value) const;

private:
    std::shared_ptr<const Layout> layout_;
    std::shared_ptr<const ValueReader> reader_;
};

} // namespace weft::detail

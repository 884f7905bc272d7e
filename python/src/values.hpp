#pragma once

// Values on their way between Python and a world. Those of a *flat* type, which is trivial and has
// no container, cross as an array of bytes. All others cross as a list of JSON texts, in which a
// handle is its number as a string. Nothing here knows NumPy, so one build serves all its versions.

#include "shared_world.hpp"

namespace weft::binding {

bool is_flat(const dynamic::Type& type);

/// The bytes of a Python object, which stay where they are while this lives. It is made and
/// destroyed with the GIL.
class BorrowedBytes {
public:
    explicit BorrowedBytes(const py::buffer& object, bool writes = false);

    [[nodiscard]] std::span<std::byte> bytes() const {
        return {static_cast<std::byte*>(info_.ptr), static_cast<std::size_t>(info_.size)};
    }

private:
    py::buffer_info info_;
};

std::vector<Entity> handles_in(const py::buffer& object);

/// Values for the world: one for each entity or link, or one for all.
class Incoming {
public:
    /// With the GIL.
    Incoming(dynamic::Type own, const py::object& values);

    /// Reads the texts. Throws Error, which names the row, if one does not fit; or unless there
    /// are `count` values, or one.
    void prepare(std::size_t count);

    /// Null unless it is an array of `count` values.
    [[nodiscard]] const BorrowedBytes* whole_array(std::size_t count) const;
    [[nodiscard]] dynamic::Value at(std::size_t row) const;

    dynamic::Type type;

private:
    std::optional<BorrowedBytes> array_;
    std::vector<std::string> texts_;
    std::vector<dynamic::Value> parsed_;
    std::size_t size_ = 0;
};

/// Values from the world.
class Outgoing {
public:
    explicit Outgoing(const dynamic::Type& type) : is_flat_(is_flat(type)) {}

    void add(const dynamic::Value& value);
    /// With the GIL.
    [[nodiscard]] py::object to_python() const;

private:
    bool is_flat_;
    std::vector<std::byte> bytes_;
    std::vector<std::string> texts_;
};

/// With the GIL: a copy.
py::bytearray to_python(std::span<const std::byte> bytes);

/// With the GIL: a new array of NumPy, which is quicker to fill than other memory.
py::buffer allocate(std::size_t bytes);

std::vector<dynamic::Type> components_named(const World& world,
                                            const std::vector<std::string>& names);

} // namespace weft::binding

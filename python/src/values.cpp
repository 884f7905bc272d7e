#include "values.hpp"

#include <weft/json.hpp>

#include <pybind11/stl.h>

#include <charconv>

namespace weft::binding {

namespace {

// NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of a type.
bool has_container(const std::vector<dynamic::Member>& members) {
    bool found = false;
    for (const dynamic::Member& member : members) {
        found = found || member.kind >= Kind::text || has_container(member.members);
    }
    return found;
}

Entity handle_numbered(std::string_view digits) {
    std::uint64_t bits = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), bits);
    return Entity::from_bits(bits);
}

} // namespace

bool is_flat(const dynamic::Type& type) {
    return type.is_trivial() && !has_container(type.members());
}

BorrowedBytes::BorrowedBytes(const py::buffer& object, bool writes)
    : info_(object.request(writes)) {
    if (info_.ndim != 1 || info_.itemsize != 1 || (info_.size > 1 && info_.strides[0] != 1)) {
        throw Error("weft: that is no plain array of bytes");
    }
}

std::vector<Entity> handles_in(const py::buffer& object) {
    const BorrowedBytes given(object);
    std::vector<Entity> handles(given.bytes().size() / sizeof(Entity));
    const std::span<std::byte> to = std::as_writable_bytes(std::span(handles));
    std::ranges::copy(given.bytes().first(to.size()), to.begin());
    return handles;
}

Incoming::Incoming(dynamic::Type own, const py::object& values) : type(std::move(own)) {
    if (values.is_none()) {
        parsed_.emplace_back(type);
        size_ = 1;
    } else if (is_flat(type)) {
        size_ = array_.emplace(values).bytes().size() / std::max<std::size_t>(type.size(), 1);
    } else {
        texts_ = values.cast<std::vector<std::string>>();
        size_ = texts_.size();
    }
}

void Incoming::prepare(std::size_t count) {
    if (size_ != count && size_ != 1) {
        throw Error("weft: there are " + std::to_string(size_) + " values of " + type.name() +
                    ", where " + std::to_string(count) + " are needed");
    }
    for (const std::string& text : texts_) {
        try {
            parsed_.push_back(json::value_of(type, text, handle_numbered));
        } catch (const Error& error) {
            const std::string_view cause = error.what();
            throw Error("weft: " + type.name() + ", row " + std::to_string(parsed_.size()) +
                        std::string(cause.substr(std::min(cause.find(": ", 6), cause.size()))));
        }
    }
}

const BorrowedBytes* Incoming::whole_array(std::size_t count) const {
    return array_ && size_ == count ? &*array_ : nullptr;
}

dynamic::Value Incoming::at(std::size_t row) const {
    row = size_ == 1 ? 0 : row;
    if (!array_) {
        return parsed_[row];
    }
    dynamic::Value value(type);
    std::ranges::copy(array_->bytes().subspan(row * type.size(), type.size()),
                      value.bytes().begin());
    return value;
}

void Outgoing::add(const dynamic::Value& value) {
    if (is_flat_) {
        bytes_.insert(bytes_.end(), value.bytes().begin(), value.bytes().end());
    } else {
        texts_.push_back(json::text_of(value, [](Entity e) { return std::to_string(e.bits()); }));
    }
}

py::object Outgoing::to_python() const {
    return is_flat_ ? py::object(binding::to_python(bytes_)) : py::cast(texts_);
}

py::bytearray to_python(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

py::buffer allocate(std::size_t bytes) {
    return py::module_::import("numpy").attr("empty")(bytes, "u1");
}

std::vector<dynamic::Type> components_named(const World& world,
                                            const std::vector<std::string>& names) {
    std::vector<dynamic::Type> types;
    for (const std::string& name : names) {
        types.emplace_back(world, name);
    }
    return types;
}

} // namespace weft::binding

#include "dynamic/by_name.hpp"
#include "support/nearest_word.hpp"
#include "types/numbers.hpp"

namespace weft {

detail::OwnedValue& detail::ByName::owned(const dynamic::Value& value) {
    if (value.value_ == nullptr) {
        throw Error("weft: this Value has been moved from");
    }
    return *value.value_;
}

void detail::require_trivial(const dynamic::Type& type) {
    if (!type.is_trivial()) {
        throw Error("weft: " + type.name() + " is not trivially copyable, so it has no bytes");
    }
}

namespace dynamic {

using detail::ByName;
using detail::OwnedValue;

namespace {

/// Copies a handle, or converts a number. The type and the path are for messages.
void convert(Kind to_kind, std::byte* to, Kind from_kind, const std::byte* from, const Type& type,
             std::string_view path) {
    const auto refusal = [&](const char* why) {
        return Error("weft: cannot convert " + std::string(detail::name_of(from_kind)) + " to " +
                     detail::name_of(to_kind) + " for the member " + detail::in_quotes(path) +
                     " of " + type.name() + why);
    };
    const auto is_handle = [](Kind kind) {
        return kind == Kind::entity || kind == Kind::foreign_entity;
    };
    if (is_handle(to_kind) && is_handle(from_kind)) {
        std::memcpy(to, from, sizeof(Entity));
    } else if (!detail::holds_number(to_kind) || !detail::holds_number(from_kind)) {
        throw refusal("");
    } else if (!detail::store_number(to_kind, to, detail::load_number(from_kind, from))) {
        throw refusal(": the number does not fit");
    }
}

} // namespace

Value::Value(Type type, std::unique_ptr<OwnedValue> value)
    : type_(std::move(type)), value_(std::move(value)) {}

Value::Value(Type type)
    : type_(std::move(type)),
      value_(std::make_unique<OwnedValue>(ByName::type_of(type_), nullptr)) {}

Value::Value(const Value& other)
    : type_(other.type_),
      value_(std::make_unique<OwnedValue>(ByName::type_of(type_), ByName::owned(other).data())) {}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies first.
Value& Value::operator=(const Value& other) {
    return *this = Value(other);
}

// The other keeps its type, so that its calls can say what is wrong.
// NOLINTNEXTLINE(performance-move-constructor-init)
Value::Value(Value&& other) noexcept : type_(other.type_), value_(std::move(other.value_)) {}

Value& Value::operator=(Value&& other) noexcept {
    value_ = std::move(other.value_); // First, since the old value needs its type to end.
    type_ = other.type_;
    return *this;
}

Value::~Value() = default;

std::byte* Value::data_of(const Type& expected) const {
    if (expected != type_) {
        throw Error("weft: this Value is a " + type_.name() + ", and the member is of " +
                    expected.name());
    }
    detail::require_copyable(ByName::type_of(type_));
    return ByName::owned(*this).data();
}

void Value::read(std::string_view path, Kind kind, std::byte* to) const {
    const auto [layout, offset] = detail::find_member(ByName::type_of(type_), path);
    convert(kind, to, detail::plain_kind(*layout), data_of(type_) + offset, type_, path);
}

void Value::write(std::string_view path, Kind kind, const std::byte* from) {
    const auto [layout, offset] = detail::find_member(ByName::type_of(type_), path);
    convert(detail::plain_kind(*layout), data_of(type_) + offset, kind, from, type_, path);
}

std::span<const std::byte> Value::bytes() const {
    detail::require_trivial(type_);
    return {data_of(type_), type_.size()};
}

std::span<std::byte> Value::bytes() {
    detail::require_trivial(type_);
    return {data_of(type_), type_.size()};
}

} // namespace dynamic

} // namespace weft

#pragma once

// A value as its bytes and their layout, with no C++ type: for passing it over, and for showing it.

#include "io/fields.hpp"
#include "types/layout.hpp"

#include <variant>

namespace weft::detail {

/// The bytes of a section that are still to be read. Its calls throw Error, with no prefix, for
/// bytes that do not fit.
class ValueStream {
public:
    explicit ValueStream(std::span<const std::byte> bytes)
        : rest_(bytes), elements_left_(bytes.size()) {}

    [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

    const std::byte* take(std::size_t size) {
        require_sound(size <= rest_.size(), "its values end too soon");
        return std::exchange(rest_, rest_.subspan(size)).data();
    }

    template <class Number>
    Number take_number() {
        Number number{};
        std::memcpy(&number, take(sizeof number), sizeof number);
        return number;
    }

    /// What comes before the elements of a container. For a variant, `count` is the alternative.
    struct Front {
        std::size_t count = 0;
        std::uint64_t buckets = 0;
    };
    WEFT_ALWAYS_INLINE Front take_front(const Layout& container) {
        if (container.kind == Kind::variant) {
            const auto alternative = take_number<std::uint32_t>();
            require_sound(alternative < container.parts.size(),
                          "a variant has no such alternative");
            return {alternative};
        }
        if (container.kind == Kind::optional) {
            return {take_number<std::uint8_t>() != 0 ? 1U : 0U};
        }
        const std::size_t count = take_count(least_size(container));
        return {count, container.is_hashed() ? take_number<std::uint64_t>() : 0};
    }

    /// The number of elements that follow, of which each has at least so many bytes.
    WEFT_ALWAYS_INLINE std::size_t take_count(std::size_t least_size) {
        // Each element has a byte of its own, so all counts together are at most the length. That
        // keeps nested containers from asking for memory for the same bytes again and again.
        const auto count = take_number<std::uint64_t>();
        const bool cannot_overflow = (count | least_size) >> 32 == 0; // Division is slow.
        require_sound(count <= elements_left_ &&
                          (cannot_overflow ? count * least_size <= rest_.size()
                                           : count <= rest_.size() / least_size),
                      "a container is longer than its bytes");
        elements_left_ -= count;
        return count;
    }

    /// Passes over one value, and returns its bytes.
    std::span<const std::byte> take_value(const Layout& layout, int depth = 0);

private:
    static std::size_t least_size(const Layout& container) {
        return container.element().is_flat ? container.element().size : 1;
    }

    std::span<const std::byte> rest_;
    std::size_t elements_left_;
};

/// A bool or a character counts as unsigned, and an enumeration as its integer.
using Number = std::variant<std::int64_t, std::uint64_t, double>;
Number read_number(const Layout& layout, const std::byte* bytes);

/// Null if no enumerator has that value.
const Layout::Enumerator* find_enumerator(const Layout& enumeration, const std::byte* bytes);

/// A sound value.
struct StoredValue {
    /// Its members or elements, in order. A map's keys and values take turns.
    [[nodiscard]] std::vector<StoredValue> parts() const;

    /// For a variant.
    [[nodiscard]] const Layout::Part& alternative() const;

    /// Whether it is a string, or an array of `char`.
    [[nodiscard]] bool is_text() const;
    /// An array's text ends at its first null.
    [[nodiscard]] std::string_view text() const;

    enum class Handles : bool { as_text, as_bits };
    /// For people: `150`, `calm`, `7v2`, `"Ann"`, `[1, 2]`, `{x: 1, y: 2}`.
    [[nodiscard]] std::string to_string(Handles handles = Handles::as_text) const;

    const Layout* layout;
    std::span<const std::byte> bytes;
};

/// Where two values of one layout first differ.
struct Mismatch {
    std::string path; ///< Such as ".squad[2]". Empty for the whole.
    std::string how;  ///< To follow "differs".
};
Mismatch find_mismatch(StoredValue a, StoredValue b);

} // namespace weft::detail

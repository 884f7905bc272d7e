#pragma once

// This room turns values, entities and scenes into JSON and back.
//
// nlohmann's parser reads the text. Its own tree would forget where each value stood, and would let
// a repeated key through, so its events go into a flat list of tokens instead.

#include "support/utility.hpp"
#include "types/numbers.hpp"

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::detail {

enum class JsonType : std::uint8_t { null, boolean, number, string, array, object };

class JsonNode;

/// A text that has been parsed. The text must outlive it.
class JsonDocument : NonCopyable {
public:
    /// `title` is for messages. Throws Error if the text is no JSON, is too long or too deep, or
    /// has a key twice in one object.
    JsonDocument(std::string_view text, std::string title);

    [[nodiscard]] JsonNode root() const;

private:
    friend JsonNode;
    class Listener;

    /// The items of an array follow its token. So do an object's keys, each with its value.
    struct Token {
        JsonType type;
        std::uint32_t after_previous; ///< The place in the text where the token before it ends.
        std::uint32_t next = 0;       ///< The token after it and all its items.
        std::uint32_t size = 0;       ///< Its items, its keys, or the bytes of a string.
        AnyNumber number = {};        ///< For a string, where it starts in `strings_`.
    };

    [[noreturn]] void refuse_at(std::size_t place, const std::string& problem) const;

    std::string_view text_;
    std::string title_;
    std::vector<Token> tokens_;
    std::string strings_;
};

/// One value or key of a document.
class JsonNode {
public:
    JsonNode(const JsonDocument& document, std::size_t number)
        : document_(&document), number_(number) {}

    [[nodiscard]] JsonType type() const { return token().type; }
    [[nodiscard]] bool is_null() const { return type() == JsonType::null; }
    /// Of an array or an object.
    [[nodiscard]] std::size_t size() const { return token().size; }
    /// Of a number; or 0 or 1 for a boolean.
    [[nodiscard]] AnyNumber number() const { return token().number; }
    /// Of a string.
    [[nodiscard]] std::string_view string() const {
        return {document_->strings_.data() + std::get<std::uint64_t>(token().number), token().size};
    }
    /// About how many bytes of the text it takes.
    [[nodiscard]] std::size_t length() const;
    [[nodiscard]] bool is_before(JsonNode other) const { return number_ < other.number_; }

    /// Its first item or key, and the one after this. The value of a key comes after that key.
    [[nodiscard]] JsonNode first() const { return {*document_, number_ + 1}; }
    [[nodiscard]] JsonNode next() const { return {*document_, token().next}; }

    /// Calls `visit(JsonNode)` for each item. Throws Error, which names it `what`, unless it is an
    /// array.
    template <class Visit>
    void for_each_item(std::string_view what, Visit visit) const { // NOLINT(misc-no-recursion)
        require(JsonType::array, what);
        JsonNode item = first();
        for (std::size_t i = 0; i < size(); ++i, item = item.next()) {
            visit(item);
        }
    }

    /// Calls `visit(JsonNode key, JsonNode value)` for each key. It must likewise be an object.
    template <class Visit>
    void for_each_key(std::string_view what, Visit visit) const { // NOLINT(misc-no-recursion)
        require(JsonType::object, what);
        JsonNode key = first();
        for (std::size_t i = 0; i < size(); ++i, key = key.next().next()) {
            visit(key, key.next());
        }
    }

    /// For an object: the value of a key.
    [[nodiscard]] std::optional<JsonNode> find(std::string_view key) const;

    void require(JsonType expected, std::string_view what) const {
        if (type() != expected) [[unlikely]] {
            refuse_type(expected, what);
        }
    }
    /// Throws Error unless it is an object that has no other keys than these.
    void require_keys(std::string_view what, std::initializer_list<std::string_view> keys) const;

    /// Throws an Error that says where it stands.
    [[noreturn]] void refuse(const std::string& problem) const;
    /// Says that `what` must be `expected`, and what it is instead.
    [[noreturn]] void refuse_as(std::string_view what, std::string_view expected) const;

private:
    [[nodiscard]] const JsonDocument::Token& token() const { return document_->tokens_[number_]; }
    [[noreturn]] void refuse_type(JsonType expected, std::string_view what) const;

    const JsonDocument* document_;
    std::size_t number_;
};

/// Appends a string in JSON's quotes. Throws Error unless it is UTF-8.
void append_json_string(std::string& out, std::string_view text);

} // namespace weft::detail

#include "json/document.hpp"

#include "support/nearest_word.hpp"

#include <weft/json.hpp>

#include <nlohmann/json.hpp>

namespace weft::detail {

namespace {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Tells how far the parser has read, which its events do not.
struct ReportingIterator {
    using iterator_category = std::input_iterator_tag;
    using value_type = char;
    using difference_type = std::ptrdiff_t;
    using pointer = const char*;
    using reference = const char&;

    reference operator*() const { return *at; }
    ReportingIterator& operator++() {
        *reached = ++at;
        return *this;
    }
    bool operator==(const ReportingIterator& other) const { return at == other.at; }

    const char* at;
    const char** reached;
};

/// From the end of one token to the start of the next.
std::size_t skip_between_tokens(std::string_view text, std::size_t place) {
    place = place == 0 && text.starts_with(byte_order_mark) ? byte_order_mark.size() : place;
    while ((place = text.find_first_not_of(" \t\r\n,:", place)) < text.size() &&
           text[place] == '/') {
        place = text[place + 1] == '*' ? text.find("*/", place + 2) + 2
                                       : text.find_first_of("\r\n", place);
    }
    return place;
}

const char* noun_of(JsonType type) {
    constexpr std::array nouns{"null",     "true or false", "a number",
                               "a string", "an array",      "an object"};
    return nouns[index(type)];
}

} // namespace

/// Takes the events of nlohmann's parser.
class JsonDocument::Listener {
public:
    explicit Listener(JsonDocument& document)
        : document_(&document), reached_(document.text_.data()) {}

    void parse() {
        const std::string_view text = document_->text_;
        nlohmann::json::sax_parse(ReportingIterator{text.data(), &reached_},
                                  ReportingIterator{text.data() + text.size(), &reached_}, this,
                                  nlohmann::json::input_format_t::json, true, true);
    }

    bool null() { return add(JsonType::null); }
    bool boolean(bool value) { return add(JsonType::boolean, std::uint64_t{value}); }
    bool number_integer(std::int64_t value) { return add(JsonType::number, value); }
    bool number_unsigned(std::uint64_t value) { return add(JsonType::number, value); }
    bool number_float(double value, const std::string& /*text*/) {
        return add(JsonType::number, value);
    }
    bool string(const std::string& text) {
        add(JsonType::string, std::uint64_t{document_->strings_.size()});
        document_->tokens_.back().size = static_cast<std::uint32_t>(text.size());
        document_->strings_ += text;
        return true;
    }
    bool key(const std::string& text) {
        string(text);
        --document_->tokens_[open_.back()].size; // A key and its value count as one.
        return true;
    }
    static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

    bool start_array(std::size_t /*size*/) { return open(JsonType::array); }
    bool start_object(std::size_t /*size*/) { return open(JsonType::object); }
    bool end_array() { return close(); }
    bool end_object() {
        const JsonNode object(*document_, open_.back());
        close();
        if (object.size() > 1) {
            require_distinct_keys(object);
        }
        return true;
    }

    bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                     const nlohmann::json::exception& error) const {
        // Its message starts with an id, and with a place that is counted in another way.
        std::string_view problem = error.what();
        const std::size_t dash = problem.find(" - ");
        problem.remove_prefix(dash != std::string_view::npos ? dash + 3 : problem.find("] ") + 2);
        const std::size_t quote = problem.find("; last read:");
        const std::size_t hope = problem.rfind("; expected ");
        document_->refuse_at(
            bytes_read - 1,
            "this is no JSON: " + std::string(problem.substr(0, quote).substr(0, 200)) +
                std::string(quote < hope && hope != std::string_view::npos
                                ? problem.substr(hope, 60)
                                : ""));
    }

private:
    [[nodiscard]] std::uint32_t place() const {
        return static_cast<std::uint32_t>(reached_ - document_->text_.data());
    }

    bool add(JsonType type, AnyNumber number = {}) {
        std::vector<Token>& tokens = document_->tokens_;
        if (!open_.empty()) {
            ++tokens[open_.back()].size;
        }
        tokens.push_back(
            {type, after_previous_, static_cast<std::uint32_t>(tokens.size() + 1), 0, number});
        after_previous_ = place() - (type == JsonType::number ? 1 : 0); // It has looked ahead.
        return true;
    }

    bool open(JsonType type) {
        add(type);
        open_.push_back(document_->tokens_.size() - 1);
        if (open_.size() > json::max_depth) {
            JsonNode(*document_, open_.back())
                .refuse("arrays and objects may lie at most " + std::to_string(json::max_depth) +
                        " deep");
        }
        return true;
    }

    bool close() {
        document_->tokens_[open_.back()].next =
            static_cast<std::uint32_t>(document_->tokens_.size());
        open_.pop_back();
        after_previous_ = place();
        return true;
    }

    void require_distinct_keys(JsonNode object) {
        keys_.clear();
        object.for_each_key("", [&](JsonNode key, JsonNode /*value*/) { keys_.push_back(key); });
        std::ranges::sort(keys_, {}, &JsonNode::string);
        if (const auto twin = std::ranges::adjacent_find(keys_, {}, &JsonNode::string);
            twin != keys_.end()) {
            const JsonNode later = twin[twin[0].is_before(twin[1]) ? 1 : 0];
            later.refuse("the key " + in_quotes(later.string()) + " is there twice");
        }
    }

    JsonDocument* document_;
    const char* reached_;
    std::uint32_t after_previous_ = 0;
    std::vector<std::size_t> open_;
    std::vector<JsonNode> keys_;
};

JsonDocument::JsonDocument(std::string_view text, std::string title)
    : text_(text), title_(std::move(title)) {
    if (text.size() > json::max_bytes) {
        throw Error("weft: " + title_ + " is longer than " + std::to_string(json::max_bytes) +
                    " bytes");
    }
    // The parser would take it for the end of the text.
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
        refuse_at(zero, "it has a zero byte, as UTF-16 does; save it as UTF-8");
    }
    Listener(*this).parse();
}

JsonNode JsonDocument::root() const {
    return {*this, 0};
}

void JsonDocument::refuse_at(std::size_t place, const std::string& problem) const {
    std::size_t line = 1;
    std::size_t column = 1;
    for (std::size_t i = text_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
         i < std::min(place, text_.size()); ++i) {
        if (text_[i] == '\n' || (text_[i] == '\r' && !text_.substr(i).starts_with("\r\n"))) {
            ++line;
            column = 1;
        } else if (static_cast<unsigned char>(text_[i]) >> 6 != 2) { // It starts a character.
            ++column;
        }
    }
    throw Error("weft: " + title_ + ", line " + std::to_string(line) + ", column " +
                std::to_string(column) + ": " + problem);
}

std::size_t JsonNode::length() const {
    const std::size_t end = token().next < document_->tokens_.size() ? next().token().after_previous
                                                                     : document_->text_.size();
    return end - token().after_previous;
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
    std::optional<JsonNode> found;
    for_each_key("", [&](JsonNode own, JsonNode value) {
        if (own.string() == key) {
            found = value;
        }
    });
    return found;
}

void JsonNode::require_keys(std::string_view what,
                            std::initializer_list<std::string_view> keys) const {
    for_each_key(what, [&](JsonNode key, JsonNode /*value*/) {
        if (std::ranges::find(keys, key.string()) == keys.end()) {
            NearestWord nearest(key.string());
            for (const std::string_view known : keys) {
                nearest.offer(known);
            }
            key.refuse(std::string(what) + " has no key " + in_quotes(key.string()) +
                       nearest.hint());
        }
    });
}

void JsonNode::refuse(const std::string& problem) const {
    document_->refuse_at(skip_between_tokens(document_->text_, token().after_previous), problem);
}

void JsonNode::refuse_as(std::string_view what, std::string_view expected) const {
    refuse(std::string(what) + " must be " + std::string(expected) + ", not " +
           (type() == JsonType::string ? "the string " + in_quotes(string()) : noun_of(type())));
}

void JsonNode::refuse_type(JsonType expected, std::string_view what) const {
    refuse_as(what, noun_of(expected));
}

void append_json_string(std::string& out, std::string_view text) {
    if (!is_utf8(text)) {
        throw Error("weft: cannot write the name " + in_quotes(text) + " as JSON: it is not UTF-8");
    }
    out += nlohmann::json(text).dump();
}

} // namespace weft::detail

#include "json/value_reading.hpp"

#include "dynamic/by_name.hpp"
#include "support/nearest_word.hpp"

#include <cmath>
#include <limits>
#include <map>

namespace weft::detail {

namespace {

// NOLINTBEGIN(misc-no-recursion): these follow the nesting of the JSON.

/// Walks a layout and its JSON together. Each call gets the `place` of a part that has been built,
/// and in a patch the `old` part of which that is a copy.
class ValueFromJson {
public:
    ValueFromJson(const OwnedValue& whole, HandleReader handles)
        : whole_(&whole), handles_(handles) {}

    void read(const Layout& layout, JsonNode json, std::byte* place, const std::byte* old) {
        switch (layout.kind) {
        case Kind::opaque:
            json.refuse("Weft cannot see inside " + path() + " (" + type_name(layout) + ')');
        case Kind::entity: return read_handle(json, place);
        case Kind::record: return read_record(layout, json, place, old);
        case Kind::array: return read_array(layout, json, place);
        case Kind::optional: return read_optional(layout, json, place, old);
        case Kind::variant: return read_variant(layout, json, place, old);
        default:
            return layout.is_container() ? read_container(layout, json, place, old)
                                         : read_number(layout, json, place);
        }
    }

private:
    /// The members that lead to the part being read, as in "health.max".
    [[nodiscard]] std::string path() const {
        std::string text = whole_->type().stored_name;
        for (const std::string* name : names_) {
            text += '.' + *name;
        }
        return text;
    }

    void require(JsonNode json, JsonType type) const {
        if (json.type() != type) {
            json.require(type, path());
        }
    }

    void read_part(const Layout::Part& part, JsonNode json, std::byte* place,
                   const std::byte* old) {
        names_.push_back(&part.name);
        if (json.is_null() && part.layout->kind != Kind::entity &&
            part.layout->kind != Kind::optional) {
            reset(*part.layout, json, place);
        } else {
            read(*part.layout, json, place, old);
        }
        names_.resize(names_.size() - 1);
    }

    /// Only a member that lies within the whole value has a default to be looked up.
    void reset(const Layout& layout, JsonNode json, std::byte* place) const {
        const Component& type = whole_->type();
        const auto offset = reinterpret_cast<std::uintptr_t>(place) -
                            reinterpret_cast<std::uintptr_t>(whole_->data());
        if (containers_ > 0 || !type.has_default()) {
            json.refuse(path() + " has no default here, so it cannot be null");
        }
        copy_members(layout, place, OwnedValue(type, nullptr).data() + offset);
    }

    void read_handle(JsonNode json, std::byte* place) const {
        if (!json.is_null() && json.type() != JsonType::string) {
            json.refuse_as(path(), "the name of an entity, or null");
        }
        const Entity handle = json.is_null() ? Entity{} : handles_(json);
        std::memcpy(place, &handle, sizeof handle);
    }

    /// A name for a number: an enumerator, a letter, or a float that JSON has no number for.
    [[nodiscard]] AnyNumber number_named(const Layout& layout, JsonNode json) const {
        const std::string_view name = json.string();
        NearestWord nearest(name);
        for (const auto& [own, value] : layout.enumerators) {
            if (own == name) {
                return std::uint64_t{value};
            }
        }
        if (!layout.enumerators.empty()) {
            for (const Layout::Enumerator& enumerator : layout.enumerators) {
                nearest.offer(enumerator.name);
            }
            json.refuse(path() + " cannot be " + in_quotes(name) + nearest.hint());
        }
        if (layout.kind == Kind::character && name.size() == 1) {
            return std::uint64_t{static_cast<unsigned char>(name[0])};
        }
        using Limits = std::numeric_limits<double>;
        if ((layout.kind != Kind::f32 && layout.kind != Kind::f64) ||
            (name != "nan" && name != "inf" && name != "-inf")) {
            json.refuse_as(path(), "a number");
        }
        return name == "nan"   ? Limits::quiet_NaN()
               : name == "inf" ? Limits::infinity()
                               : -Limits::infinity();
    }

    void read_number(const Layout& layout, JsonNode json, std::byte* place) const {
        const Kind kind = layout.kind == Kind::foreign_entity ? Kind::u64 : plain_kind(layout);
        const bool is_name = json.type() == JsonType::string && layout.kind != Kind::boolean;
        if (!is_name) {
            require(json, layout.kind == Kind::boolean ? JsonType::boolean : JsonType::number);
        }
        const AnyNumber number = is_name ? number_named(layout, json) : json.number();
        // An integer that is too long for 64 bits arrives as a double, which has been rounded.
        const double* const real = std::get_if<double>(&number);
        const bool is_rounded = real != nullptr && kind < Kind::f32 && std::abs(*real) >= 0x1p53;
        if (is_rounded || !store_number(kind, place, number)) {
            const bool has_fraction =
                real != nullptr && kind < Kind::f32 && *real != std::floor(*real);
            json.refuse("this number does not fit " + path() + ", which is " + name_of(kind) +
                        (has_fraction ? ", and takes only whole numbers" : ""));
        }
    }

    void read_record(const Layout& layout, JsonNode json, std::byte* place, const std::byte* old) {
        require(json, JsonType::object);
        json.for_each_key("", [&](JsonNode key, JsonNode value) {
            const Layout::Part* const member = layout.find(key.string());
            if (member == nullptr) {
                key.refuse(path() + " has no member " + in_quotes(key.string()) +
                           nearest_part(layout, key.string()));
            }
            read_part(*member, value, place + member->offset,
                      old != nullptr ? old + member->offset : nullptr);
        });
        if (old == nullptr && !whole_->type().has_default() && json.size() < layout.parts.size()) {
            json.refuse(path() + " has no default constructor, so give all its members");
        }
        try {
            if (layout.check != nullptr) {
                layout.check(place);
            }
        } catch (const Error& error) {
            json.refuse(path() + ": " + error.what());
        }
    }

    void read_array(const Layout& layout, JsonNode json, std::byte* place) {
        const Layout& element = layout.element();
        const bool is_text = element.kind == Kind::character && json.type() == JsonType::string;
        if (!is_text) {
            require(json, JsonType::array);
        }
        if (is_text ? json.size() >= layout.length : json.size() != layout.length) {
            json.refuse(path() + " holds " + std::to_string(layout.length - (is_text ? 1 : 0)) +
                        (is_text ? " bytes, not " : " elements, not ") +
                        std::to_string(json.size()));
        }
        if (is_text) {
            std::memset(place, 0, layout.size);
            std::memcpy(place, json.string().data(), json.size());
            return;
        }
        if (containers_ == 0 && element.kind >= Kind::record && whole_->type().has_default()) {
            reset(layout, json, place); // A patch replaces an array whole.
        }
        json.for_each_item("", [&](JsonNode item) {
            read(element, item, std::exchange(place, place + element.size), nullptr);
        });
    }

    /// `old` is the container, and `number` says which of its contents `place` should hold.
    void read_contents(const Layout& layout, const Layout::Part& part, std::size_t number,
                       JsonNode json, std::byte* place, const std::byte* old) {
        const ScopedValue inside(containers_, containers_ + 1);
        const Container& calls = *layout.container;
        const Container::Contents before =
            old != nullptr ? calls.contents(const_cast<std::byte*>(old)) : Container::Contents{};
        const bool is_kept = before.first != nullptr && before.count == number;
        read(*part.layout, json, is_kept ? calls.contents(place).first : calls.reset(place, number),
             is_kept ? before.first : nullptr);
    }

    /// What may be null itself comes in an array of one, if it has to be told from an empty
    /// optional.
    void read_optional(const Layout& layout, JsonNode json, std::byte* place,
                       const std::byte* old) {
        if (json.is_null()) {
            layout.container->reset(place, 0);
            return;
        }
        const Kind kind = layout.element().kind;
        if (kind == Kind::optional || (kind == Kind::entity && json.type() == JsonType::array)) {
            if (json.type() != JsonType::array || json.size() != 1) {
                json.refuse_as(path(), "null, or an array of one");
            }
            json = json.first();
        }
        read_contents(layout, layout.parts[0], 1, json, place, old);
    }

    void read_variant(const Layout& layout, JsonNode json, std::byte* place, const std::byte* old) {
        if (json.type() != JsonType::object || json.size() != 1) {
            json.refuse_as(path(), "an object with one key, which names the alternative");
        }
        const std::string_view name = json.first().string();
        const Layout::Part* const chosen = layout.find(name);
        if (chosen == nullptr) {
            json.first().refuse(path() + " has no alternative " + in_quotes(name) +
                                nearest_part(layout, name));
        }
        read_contents(layout, *chosen, static_cast<std::size_t>(chosen - layout.parts.data()),
                      json.first().next(), place, old);
    }

    void read_container(const Layout& layout, JsonNode json, std::byte* place,
                        const std::byte* old) {
        const ScopedValue inside(containers_, containers_ + 1);
        if (layout.kind == Kind::text && json.type() != JsonType::array) {
            require(json, JsonType::string);
            std::ranges::copy(std::as_bytes(std::span(json.string())),
                              layout.container->reset(place, json.size()));
            return;
        }
        if (layout.is_map() && layout.element().kind == Kind::text &&
            json.type() == JsonType::object) {
            return read_dictionary(layout, json, place, old);
        }
        require(json, JsonType::array);
        JsonNode next = json.first();
        JsonNode pair = next;
        refill(layout, place, json.size(), [&](std::size_t part, std::byte* element) {
            if (part == 0) {
                pair = std::exchange(next, next.next());
            }
            if (layout.is_map() && (pair.type() != JsonType::array || pair.size() != 2)) {
                pair.refuse_as("an entry of " + path(), "an array of a key and a value");
            }
            const JsonNode own = !layout.is_map() ? pair
                                 : part == 0      ? pair.first()
                                                  : pair.first().next();
            read(*layout.parts[part].layout, own, element, nullptr);
        });
        if (layout.container->contents(place).count != json.size()) {
            json.refuse(path() + " has a key twice");
        }
    }

    /// A map whose keys are strings, as an object. A patch keeps the keys that it leaves out.
    void read_dictionary(const Layout& layout, JsonNode json, std::byte* place,
                         const std::byte* old) {
        struct Entry {
            const std::byte* old = nullptr;
            std::optional<JsonNode> json = {};
        };
        std::multimap<std::string_view, Entry> entries;
        const std::vector<const std::byte*> before =
            old != nullptr ? elements_of(layout, old) : std::vector<const std::byte*>();
        for (std::size_t i = 0; i < before.size(); i += 2) {
            const Container::Contents key =
                layout.element().container->contents(const_cast<std::byte*>(before[i]));
            entries.emplace(std::string_view(typed<const char>(key.first), key.count),
                            Entry{before[i + 1]});
        }
        json.for_each_key("", [&](JsonNode key, JsonNode value) {
            if (const auto known = entries.find(key.string()); old != nullptr && value.is_null()) {
                entries.erase(key.string());
            } else if (known != entries.end()) {
                known->second.json = value;
            } else {
                entries.emplace(key.string(), Entry{nullptr, value});
            }
        });
        auto next = entries.begin();
        refill(layout, place, entries.size(), [&](std::size_t part, std::byte* element) {
            const Layout& own = *layout.parts[part].layout;
            if (part == 0) {
                std::ranges::copy(std::as_bytes(std::span(next->first)),
                                  own.container->reset(element, next->first.size()));
                return;
            }
            const Entry entry = next++->second;
            if (entry.old != nullptr) {
                copy_members(own, element, entry.old);
            }
            if (entry.json) {
                read(own, *entry.json, element, entry.old);
            }
        });
    }

    const OwnedValue* whole_;
    HandleReader handles_;
    InlineVector<const std::string*, 8> names_;
    int containers_ = 0; ///< How many lie around the part being read.
};

// NOLINTEND(misc-no-recursion)

} // namespace

void read_json(const OwnedValue& value, const std::byte* old, JsonNode json, HandleReader handles) {
    const Component& type = value.type();
    if (json.type() == JsonType::object && json.size() == 0 &&
        (old != nullptr || type.has_default())) {
        return;
    }
    if (type.layout == nullptr) {
        json.require(JsonType::object, type.stored_name);
        json.first().refuse(type.stored_name + " has no members; write {}");
    }
    if (type.copying == Component::Copying::none) {
        const auto [part, path] = type.find_obstacle();
        json.refuse("Weft cannot see or build " + type.stored_name + path + " (" +
                    type_name(*part) + "), so the component can only be {}");
    }
    ValueFromJson(value, handles).read(*type.layout, json, value.data(), old);
}

const Component& type_for_key(const Registry& registry, JsonNode key) {
    const Component* const type = registry.find(key.string());
    if (type == nullptr) {
        key.refuse(registry.why_unknown(key.string()));
    }
    return *type;
}

void require_default(const Component& type, JsonNode json) {
    if (!can_build_default(type)) {
        json.refuse(why_no_default(type));
    }
}

} // namespace weft::detail

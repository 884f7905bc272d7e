#include "inspector/filter.hpp"

#include <weft/json.hpp>

#include <numeric>

namespace weft::inspection {

namespace {

constexpr std::size_t most_terms = 32;

/// Takes the characters off the front of a text for as long as they are among these, or are not.
std::string_view take_while(std::string_view& text, std::string_view letters, bool are_among) {
    const std::string_view front =
        text.substr(0, are_among ? text.find_first_not_of(letters) : text.find_first_of(letters));
    text.remove_prefix(front.size());
    return front;
}

template <class T>
Number as_number(T value) {
    if constexpr (std::is_same_v<T, Entity>) {
        return static_cast<Number>(value.bits());
    } else if constexpr (std::is_same_v<T, char>) {
        return static_cast<unsigned char>(value);
    } else {
        return static_cast<Number>(value);
    }
}

} // namespace

template <std::size_t Alternative>
NumberMember::AnyAccessor NumberMember::accessor_for(const Path& path) {
    if (path.field == nullptr || !path.field->is_comparable()) {
        throw Error(path.label() + " is no number, enumeration, bool or handle");
    }
    if constexpr (Alternative + 1 < std::variant_size_v<AnyAccessor>) {
        if (static_cast<std::size_t>(path.field->kind) > Alternative + 1) {
            return accessor_for<Alternative + 1>(path);
        }
    }
    const std::string_view whole = path.field->path;
    return [&]<class T>(std::type_identity<dynamic::Accessor<T>> /*wanted*/) {
        return path.type->type.member<T>(whole.substr(whole.starts_with('.') ? 1 : 0));
    }(std::type_identity<std::variant_alternative_t<Alternative, AnyAccessor>>());
}

NumberMember::NumberMember(const Path& path) : path_(path), accessor_(accessor_for(path)) {}

void NumberMember::read(const dynamic::Run& run, std::vector<Number>& values) const {
    values.resize(run.size());
    std::visit(
        [&](const auto& accessor) {
            const auto column = run.read(accessor);
            for (std::size_t i = 0; i < values.size(); ++i) {
                values[i] = as_number(column[i]);
            }
        },
        accessor_);
}

Number NumberMember::value_of(std::string_view word) const {
    const Field& field = *path_.field;
    const auto refusal = [&](const std::string& expected) {
        return Error(path_.label() + " is compared with " + expected + ", not '" +
                     std::string(word) + "'");
    };
    if (field.kind == Kind::entity) {
        const Entity handle = json::handle_named(word);
        return handle || word == "null" ? as_number(handle)
                                        : throw refusal("a handle such as 7v1, or null");
    }
    if (field.kind == Kind::boolean && (word == "true" || word == "false")) {
        return word == "true" ? 1 : 0;
    }
    std::string expected = field.kind == Kind::boolean ? "true, false or " : "";
    for (const auto& [name, value] : field.enumerators) {
        if (name == word) {
            return as_number(value);
        }
        expected += expected.size() < 200 ? name + ", or " : "";
    }
    const std::optional<double> real = number_in<double>(word);
    if (!real) {
        throw refusal(expected + "a number");
    }
    if (field.kind == Kind::f32 && std::abs(*real) <= std::numeric_limits<float>::max()) {
        return static_cast<float>(*real); // So that 0.1 equals what shows as 0.1.
    }
    if (const auto whole = number_in<std::uint64_t>(word); whole && field.kind != Kind::f64) {
        return as_number(*whole);
    }
    const auto negative = number_in<std::int64_t>(word);
    return negative && field.kind != Kind::f64 ? as_number(*negative) : *real;
}

Filter::Filter(const Catalogue& catalogue, std::string_view text) {
    for (take_while(text, " ,", true); !text.empty(); take_while(text, " ,", true)) {
        if (with_.size() + without_.size() == most_terms) {
            throw Error("a filter has at most " + std::to_string(most_terms) + " terms");
        }
        take_term(catalogue, text);
    }
}

void Filter::take_term(const Catalogue& catalogue, std::string_view& text) {
    const bool is_negated = text.starts_with('!');
    text.remove_prefix(is_negated ? 1 : 0);
    const Path path = catalogue.take_path(text, dynamic::Role::component);
    (is_negated ? without_ : with_).push_back(path.type->type);

    take_while(text, " ", true);
    const bool compares = text.find_first_of("<>=") == 0 || text.starts_with("!=");
    if (is_negated && (compares || path.label() != path.type->label)) {
        throw Error("'!' goes before a component alone; to compare, use '!='");
    }
    if (!compares) {
        if (path.label() != path.type->label) {
            throw Error("compare " + path.label() + " with a value, as in '" + path.label() +
                        " < 5'");
        }
        return;
    }
    const std::string_view sign = take_while(text, "<>=!", true);
    constexpr std::array signs{"<", "<=", ">", ">=", "=", "==", "!="};
    if (std::ranges::count(signs, sign) == 0) {
        throw Error("'" + std::string(sign) + "' is none of <, <=, >, >=, == and !=");
    }
    take_while(text, " ", true);
    NumberMember member(path);
    const Number value = member.value_of(take_while(text, " ,", false));
    const bool differs = sign == "!=";
    comparisons_.push_back({std::move(member), value, differs || sign[0] == '<',
                            !differs && sign.back() == '=', differs || sign[0] == '>'});
}

void Filter::require_stored(std::span<const NumberMember> members) const {
    const auto require = [](const dynamic::Type& type) {
        if (!type.is_stored()) {
            throw Error("history does not keep " + type.name() + ", which is transient or local");
        }
    };
    std::ranges::for_each(with_, require);
    std::ranges::for_each(without_, require);
    std::ranges::for_each(members, require, &NumberMember::type);
}

void Filter::scan(World& world, std::span<const NumberMember> members, const Visit& visit) const {
    dynamic::Uses uses;
    const auto use = [&](const NumberMember& member) {
        if (std::ranges::count(uses.reads, member.type()) == 0) {
            uses.reads.push_back(member.type());
        }
    };
    std::ranges::for_each(members, use);
    std::ranges::for_each(comparisons_, use, &Comparison::member);

    std::vector<std::size_t> rows;
    std::vector<Number> values;
    const SerialQuery query = world.query()
                                  .with_ghosts()
                                  .with(dynamic::key_for(world, with_))
                                  .without(dynamic::key_for(world, without_))
                                  .serial();
    dynamic::each(query, uses, [&](const dynamic::Run& run) {
        rows.resize(run.size());
        std::iota(rows.begin(), rows.end(), std::size_t{0});
        for (const Comparison& comparison : comparisons_) {
            comparison.member.read(run, values);
            std::erase_if(rows, [&](std::size_t i) { return !comparison.holds_for(values[i]); });
        }
        visit(run, rows);
    });
}

} // namespace weft::inspection

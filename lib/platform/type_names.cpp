#include "platform/type_names.hpp"

#include <array>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <utility>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace weft::detail {

namespace {

// Comparing type_info objects would be simpler, but with clang and libstdc++ that takes the
// private types of two files to be one. So look for the marks that they leave in a name.
bool is_private([[maybe_unused]] const ComponentType& type) {
#if defined(_MSC_VER)
    return false; // Their names differ there.
#else
    const std::string_view mangled = type.info->name();
    const bool unnamed = mangled.find("_GLOBAL__N") != std::string_view::npos ||
                         mangled.find('$') != std::string_view::npos ||
                         mangled.find("._") != std::string_view::npos;
    // A local class starts with 'Z', and an 'L' before a length says that its function is static.
    bool in_static_function = false;
    for (std::size_t i = 1; mangled.starts_with('Z') && i + 1 < mangled.size(); ++i) {
        in_static_function |= mangled[i] == 'L' && mangled[i + 1] >= '1' && mangled[i + 1] <= '9';
    }
    return unnamed || in_static_function;
#endif
}

std::string compilers_name(const std::type_info& type) {
#if __has_include(<cxxabi.h>)
    const std::unique_ptr<char, decltype(&std::free)> readable(
        abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
    return readable ? readable.get() : type.name();
#else
    return type.name();
#endif
}

bool is_in_word(char letter) {
    return letter == '_' || static_cast<unsigned char>(letter) >= 0x80 ||
           std::isalnum(static_cast<unsigned char>(letter)) != 0;
}

} // namespace

std::string common_spelling(std::string_view name) {
    using Change = std::pair<std::string_view, std::string_view>;
    static constexpr std::array changes{
        Change{"struct ", ""},
        Change{"class ", ""},
        Change{"union ", ""},
        Change{"enum ", ""},
        Change{"`anonymous namespace'", "(anonymous namespace)"},
        Change{"__int64", "long long"},
        Change{" * __ptr64", "*"},
    };
    std::string text;
    while (!name.empty()) {
        Change next{name.substr(0, 1), name.substr(0, 1)};
        for (const Change& change : changes) {
            const bool splits_word =
                !text.empty() && is_in_word(text.back()) && is_in_word(name.front());
            if (name.starts_with(change.first) && !splits_word) {
                next = change;
            }
        }
        text += next.second;
        name.remove_prefix(next.first.size());
        if ((next.first == "," && !name.starts_with(' ')) ||
            (next.first == ">" && name.starts_with('>'))) {
            text += ' ';
        }
    }
    return text;
}

std::string type_name(const ComponentType& type) {
    return type.run_time != nullptr ? type.run_time->name : type_name(*type.info);
}

std::string type_name(const std::type_info& type) {
    return common_spelling(compilers_name(type));
}

std::string without_scopes(std::string_view name) {
    std::string text;
    std::vector<std::size_t> starts{0}; // Of the name that is being read within each bracket.
    for (; !name.empty(); name.remove_prefix(1)) {
        if (name.starts_with("::")) {
            text.resize(starts.back());
            name.remove_prefix(1);
            continue;
        }
        const char letter = name.front();
        text += letter;
        if (letter == '<' || letter == '(' || letter == '{') {
            starts.push_back(text.size());
        } else if ((letter == '>' || letter == ')' || letter == '}') && starts.size() > 1) {
            starts.pop_back();
        } else if (letter == ',') {
            starts.back() = text.size();
        }
    }
    return text;
}

std::vector<std::string> names_in_signature(std::string_view signature) {
    constexpr std::string_view mark = "WeftNamed<";
    std::vector<std::string> names;
    for (std::size_t at = signature.find(mark); at != std::string_view::npos;) {
        const std::size_t next = signature.find(mark, at + 1);
        std::string_view argument = signature.substr(at, next - at);
        argument = argument.substr(0, argument.rfind('>'));
        while (!is_in_word(argument.back())) {
            argument.remove_suffix(1);
        }
        std::size_t start = argument.size();
        while (is_in_word(argument[start - 1])) {
            --start;
        }
        const bool is_number = std::isdigit(static_cast<unsigned char>(argument[start])) != 0 ||
                               argument[start - 1] == ')' || argument[start - 1] == '\'' ||
                               argument[start - 1] == '\\';
        names.emplace_back(is_number ? "" : argument.substr(start));
        at = next;
    }
    return names;
}

bool same_type(const ComponentType& a, const ComponentType& b) {
    if (a.run_time != nullptr && b.run_time != nullptr) {
        return std::string_view(a.run_time->name) == b.run_time->name &&
               std::string_view(a.run_time->members) == b.run_time->members;
    }
    return a.info == b.info || (*a.info == *b.info && !is_private(a));
}

} // namespace weft::detail

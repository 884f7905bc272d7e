#include "differences.hpp"

#include <weft/hierarchy.hpp>
#include <weft/io/compare.hpp>
#include <weft/json.hpp>

#include <nlohmann/json.hpp>

#include <ostream>

namespace inspect {

namespace {

using weft::Entity;
using weft::World;
using weft::dynamic::Role;
using weft::dynamic::Type;

/// The JSON of each part of an entity, by its name.
using Parts = std::map<std::string, std::string>;

class Describer {
public:
    explicit Describer(World& world)
        : world_(&world), relations_(Type::all(world, Role::relation)), hierarchy_(world) {}

    [[nodiscard]] Parts resources() const {
        Parts parts;
        for (const Type& type : Type::all(*world_, Role::resource)) {
            parts[type.name()] = text_of(weft::dynamic::resource(*world_, type));
        }
        return parts;
    }

    [[nodiscard]] Parts entity(Entity entity) const {
        Parts parts;
        for (const Type& type : weft::dynamic::types_of(*world_, entity)) {
            parts[type.name()] = text_of(weft::dynamic::get(*world_, entity, type));
        }
        if (const Entity parent = hierarchy_.parent(entity)) {
            parts["(parent)"] = '"' + weft::json::name_of(parent) + '"';
        }
        for (const Type& relation : relations_) {
            for (const auto& [target, value] :
                 weft::dynamic::links_from(*world_, entity, relation)) {
                parts['(' + relation.name() + " to " + weft::json::name_of(target) + ')'] =
                    text_of(value);
            }
        }
        return parts;
    }

private:
    static std::string text_of(const weft::dynamic::Value& value) {
        return value.type().is_stored() ? weft::json::text_of(value) : "{}";
    }

    World* world_;
    std::vector<Type> relations_;
    weft::Hierarchy hierarchy_;
};

class Printer {
public:
    explicit Printer(std::ostream& out) : out_(&out) {}

    void line(const std::string& text) {
        *out_ << text << '\n';
        has_printed = true;
    }

    void compare(const std::string& owner, Parts first, Parts second) {
        for (const auto& [name, text] : second) {
            first.try_emplace(name);
        }
        for (const auto& [name, text] : first) {
            if (const std::string& other = second[name]; text.empty() || other.empty()) {
                only_in(owner + name, !text.empty());
            } else if (text != other) {
                compare_values(owner + name, nlohmann::json::parse(text),
                               nlohmann::json::parse(other));
            }
        }
    }

    void only_in(const std::string& what, bool is_first) {
        line(what + ": only in the " + (is_first ? "first" : "second"));
    }

    bool has_printed = false;

private:
    // NOLINTNEXTLINE(misc-no-recursion): it follows the nesting of a value.
    void compare_values(const std::string& path, const nlohmann::json& a, const nlohmann::json& b) {
        if (a.is_object() && b.is_object() && std::ranges::equal(keys_of(a), keys_of(b))) {
            for (const std::string& key : keys_of(a)) {
                compare_values(std::string(path).append(".").append(key), a[key], b[key]);
            }
        } else if (a.is_array() && b.is_array() && a.size() == b.size()) {
            for (std::size_t i = 0; i < a.size(); ++i) {
                compare_values(path + '[' + std::to_string(i) + ']', a[i], b[i]);
            }
        } else if (a.dump() != b.dump()) {
            line(path + ": " + a.dump() + " -> " + b.dump());
        }
    }

    static std::vector<std::string> keys_of(const nlohmann::json& object) {
        std::vector<std::string> keys;
        for (const auto& entry : object.items()) {
            keys.push_back(entry.key());
        }
        return keys;
    }

    std::ostream* out_;
};

} // namespace

bool print_differences(weft::detail::SavedWorld& first, weft::detail::SavedWorld& second,
                       std::ostream& out) {
    if (first.hash == second.hash && !weft::diff(first.world, second.world)) {
        return false;
    }
    const Describer a(first.world);
    const Describer b(second.world);
    Printer printer(out);
    for (const Entity entity : first.world.query().ids()) {
        if (second.world.alive(entity)) {
            printer.compare(weft::json::name_of(entity) + ' ', a.entity(entity), b.entity(entity));
        } else {
            printer.only_in(weft::json::name_of(entity), true);
        }
    }
    for (const Entity entity : second.world.query().ids()) {
        if (!first.world.alive(entity)) {
            printer.only_in(weft::json::name_of(entity), false);
        }
    }
    printer.compare("resource ", a.resources(), b.resources());
    if (!printer.has_printed) {
        const std::optional<weft::Difference> rest = weft::diff(first.world, second.world);
        printer.line(rest ? rest->message
                          : "the files differ only in what their own program can read: a "
                            "serialized type, what is staged, or what its schedules remember");
    }
    return true;
}

} // namespace inspect

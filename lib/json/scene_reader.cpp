// Reads a scene in two rounds. The first makes a PrefabNode of each prefab and entity. Nodes share
// what they inherit, so its cost follows the text, and it counts how much the prefabs would
// multiply. Only the second lists each node's descendants, looks up their names, and fills a Draft.

#include "json/scene_reader.hpp"

#include "support/nearest_word.hpp"
#include "world/core.hpp"
#include "json/value_reading.hpp"

#include <set>
#include <unordered_map>

namespace weft::detail {

namespace {

/// So many inherited children are compared with each added one. A longer list is a program's work.
constexpr std::size_t most_typed_children = 256;

// NOLINTBEGIN(misc-no-recursion): prefabs and children nest, up to json::max_depth.

class SceneReader {
public:
    SceneReader(const Registry& registry, JsonNode root, const json::HandleFor& outside)
        : registry_(&registry), outside_(&outside) {
        root.require_keys("a scene", {"prefabs", "entities", "$schema"});
        if (const std::optional<JsonNode> prefabs = root.find("prefabs")) {
            prefabs->for_each_key("\"prefabs\"", [&](JsonNode key, JsonNode json) {
                prefabs_.emplace(key.string(), Template{key, json});
            });
        }
        if (const std::optional<JsonNode> entities = root.find("entities")) {
            entities->for_each_item("\"entities\"", [&](JsonNode json) { list_entity(json); });
        }
        for (auto& [name, prefab] : prefabs_) {
            define(prefab, prefab.key, 1);
        }
        for (Listed& entity : entities_) {
            Scope scope;
            entity.node = make_node(entity.json, "prefab", {}, scope);
        }
    }

    void fill(const World& world, json::Scene::Contents& contents) const {
        // Bases come first, so that a mistake is blamed on the prefab whose text has it.
        std::multimap<std::size_t, const Template*> by_height;
        for (const auto& [name, prefab] : prefabs_) {
            by_height.emplace(prefab.height, &prefab);
        }
        for (const auto& [height, listed] : by_height) {
            const Template& prefab = *listed;
            const std::string_view name = prefab.key.string();
            if (const Component* const relation =
                    parts_of(prefab.node, prefab.json, name, 0, 1).find_cycle()) {
                prefab.json.refuse("this prefab has a cycle of " + relation->name +
                                   ", which can have none");
            }
            Prefab& made = contents.prefabs.try_emplace(std::string(name), world).first->second;
            PrefabNode& root = PrefabTree::State::of(made).edit() = prefab.node;
            root.own_names.push_back(named_stand_in(name));
        }
        Draft& draft = contents.draft.emplace(*registry_, entities_.size());
        std::vector<std::size_t> first_descendants;
        for (const auto& [json, node] : entities_) {
            const std::size_t number = contents.names.size();
            first_descendants.push_back(draft.size());
            draft.add(parts_of(node, json, std::nullopt, number, draft.size()),
                      {shape_of<>, {}, true});
            if (const std::optional<JsonNode> parent = json.find("parent");
                parent && !parent->is_null()) {
                draft.set_parent(number, parent_named(*parent));
            }
            const std::optional<JsonNode> name = json.find("name");
            contents.names.push_back(name ? std::optional<std::string>(name->string())
                                          : std::nullopt);
        }
        if (const std::optional<Draft::Cycle> cycle = draft.find_cycle()) {
            const auto after = std::ranges::upper_bound(first_descendants, cycle->member);
            const std::size_t number =
                cycle->member < entities_.size()
                    ? cycle->member
                    : static_cast<std::size_t>(after - first_descendants.begin() - 1);
            entities_[number].json.refuse("this entity is on a cycle of " + cycle->relation->name +
                                          ", which can have none");
        }
    }

private:
    /// How much a node stands for, at most.
    struct Weight {
        std::size_t entities = 0;
        std::size_t bytes = 0;
    };
    struct Template {
        enum class State : std::uint8_t { unread, being_read, read };

        JsonNode key;
        JsonNode json;
        State state = State::unread;
        PrefabNode node = {};
        Weight weight = {};
        std::size_t height = 1; ///< Of the longest chain of prefabs that it starts.
    };
    struct Listed {
        JsonNode json;
        PrefabNode node = {};
    };
    /// The prefab or the entity that is being read.
    struct Scope {
        std::optional<std::string_view> prefab = {};
        std::size_t depth = 0;
        Weight weight = {};
        std::size_t height = 1;
    };

    /// What a prefab's own text calls its root. No other text can say it, so that the name means
    /// nothing where the prefab is used.
    static Entity own_name(std::string_view prefab) {
        return named_stand_in('\xff' + std::string(prefab));
    }

    static std::string_view name_in(JsonNode json) {
        json.require(JsonType::string, "a name");
        if (json.size() == 0) {
            json.refuse("a name cannot be empty");
        }
        return json.string();
    }

    void list_entity(JsonNode json) {
        json.require_keys("an entity",
                          {"name", "prefab", "parent", "components", "children", "links"});
        if (const std::optional<JsonNode> name = json.find("name");
            name && !entity_numbers_.emplace(name_in(*name), entities_.size()).second) {
            name->refuse("another entity is called " + in_quotes(name->string()) + " too");
        }
        entities_.push_back({json});
    }

    void define(Template& prefab, JsonNode user, std::size_t depth) {
        if (prefab.state == Template::State::being_read) {
            user.refuse("the prefab " + in_quotes(prefab.key.string()) + " would contain itself");
        }
        if (depth + prefab.height - 1 > json::max_depth) {
            user.refuse("prefabs may build on each other at most " +
                        std::to_string(json::max_depth) + " deep");
        }
        if (prefab.state == Template::State::unread) {
            prefab.state = Template::State::being_read;
            prefab.json.require_keys("a prefab", {"extends", "components", "children", "links"});
            Scope scope{name_in(prefab.key), depth};
            prefab.node = make_node(prefab.json, "extends", {}, scope);
            prefab.node.own_names.push_back(own_name(prefab.key.string()));
            prefab.weight = {scope.weight.entities, scope.weight.bytes + prefab.json.length()};
            prefab.height = scope.height;
            prefab.state = Template::State::read;
        }
    }

    /// Only the use of a prefab multiplies anything, so this is where the limits are kept.
    const PrefabNode& use(JsonNode name, Scope& scope) {
        const auto found = prefabs_.find(name_in(name));
        if (found == prefabs_.end()) {
            NearestWord nearest(name.string());
            for (const auto& [known, prefab] : prefabs_) {
                nearest.offer(known);
            }
            name.refuse("there is no prefab called " + in_quotes(name.string()) + nearest.hint());
        }
        Template& prefab = found->second;
        define(prefab, name, scope.depth + 1);
        scope.height = std::max(scope.height, prefab.height + 1);
        for (Weight* total : {&scope.weight, &copied_}) {
            total->entities += prefab.weight.entities;
            total->bytes += prefab.weight.bytes;
        }
        if (copied_.entities > json::max_prefab_entities || copied_.bytes > json::max_bytes) {
            name.refuse("a scene may copy at most " + std::to_string(json::max_prefab_entities) +
                        " entities and " + std::to_string(json::max_bytes) +
                        " bytes from its prefabs");
        }
        return prefab.node;
    }

    /// It starts from the prefab under `base_key`, or else from `inherited`, which may be null.
    PrefabNode make_node(JsonNode json, std::string_view base_key, const PrefabNode* inherited,
                         Scope& scope) {
        PrefabNode node;
        if (const std::optional<JsonNode> base = json.find(base_key)) {
            node = use(*base, scope);
        } else if (inherited != nullptr) {
            node = *inherited;
        } else {
            ++scope.weight.entities;
        }
        if (const std::optional<JsonNode> components = json.find("components")) {
            components->for_each_key("\"components\"", [&](JsonNode key, JsonNode value) {
                const Component& type = type_for_key(*registry_, key);
                if (value.is_null()) {
                    node.unset(type);
                } else {
                    node.set(read_value(type, node.find(type), value, scope));
                }
            });
        }
        if (const std::optional<JsonNode> links = json.find("links")) {
            links->for_each_key("\"links\"", [&](JsonNode key, JsonNode list) {
                read_links(type_for_key(registry_->relations(), key), list, node, scope);
            });
        }
        if (const std::optional<JsonNode> children = json.find("children")) {
            read_children(*children, node, scope);
        }
        return node;
    }

    SharedValue read_value(const Component& type, const SharedValue* inherited, JsonNode json,
                           Scope& scope) {
        const std::byte* const old = inherited != nullptr ? inherited->value().source : nullptr;
        require_default(type, json);
        const auto value = std::make_shared<const OwnedValue>(type, old);
        read_json(*value, old, json, [&](JsonNode name) { return handle_named(name, scope); });
        return share(value, scope);
    }

    static SharedValue share(const std::shared_ptr<const OwnedValue>& value, Scope& scope) {
        const Component& type = value->type();
        scope.weight.bytes += type.size;
        return {type, {value, value->data()}, nullptr, type.copying == Component::Copying::bytes};
    }

    /// A list takes the place of all that the node has inherited of that relation.
    void read_links(const Component& relation, JsonNode list, PrefabNode& node, Scope& scope) {
        std::erase_if(node.links,
                      [&](const PrefabNode::Link& link) { return link.value.type == &relation; });
        if (list.is_null()) {
            return;
        }
        std::set<std::string_view> targets;
        list.for_each_item(relation.stored_name, [&](JsonNode link) {
            link.require_keys("a link", {"to", "value"});
            const std::optional<JsonNode> target = link.find("to");
            const std::optional<JsonNode> value = link.find("value");
            if (!target || (!value && !relation.has_default())) {
                link.refuse(!target ? "a link needs \"to\""
                                    : "a link of this relation needs \"value\"");
            }
            if (!targets.insert(name_in(*target)).second) {
                target->refuse("the link to " + in_quotes(target->string()) + " is there twice");
            }
            if (relation.options.exclusive && targets.size() > 1) {
                link.refuse(relation.stored_name + " is exclusive, so an entity has one such link");
            }
            node.links.push_back(
                {value ? read_value(relation, nullptr, *value, scope)
                       : share(std::make_shared<const OwnedValue>(relation, nullptr), scope),
                 handle_named(*target, scope)});
        });
    }

    /// A child with the name of an inherited one changes that, unless it has a prefab of its own.
    void read_children(JsonNode list, PrefabNode& node, Scope& scope) {
        const std::size_t inherited_count = node.children.size();
        std::unordered_map<Entity, std::size_t> inherited;
        for (std::size_t i = 0; i < inherited_count; ++i) {
            inherited.emplace(node.children[i].name, i);
        }
        std::set<std::string_view> names;
        std::vector<JsonNode> unmatched;
        list.for_each_item("\"children\"", [&](JsonNode json) {
            json.require_keys("a child",
                              {"name", "new", "prefab", "components", "children", "links"});
            const std::optional<JsonNode> name = json.find("name");
            Entity stand_in;
            if (name) {
                if (!names.insert(name_in(*name)).second) {
                    name->refuse("another child is called " + in_quotes(name->string()) + " too");
                }
                stand_in = named_stand_in(name->string());
                child_names_.emplace(stand_in, name->string());
            }
            const auto old = stand_in ? inherited.find(stand_in) : inherited.end();
            const bool is_new = says_new(json);
            if (name && is_new && old != inherited.end()) {
                name->refuse("an inherited child is called " + in_quotes(name->string()) +
                             " too, so this one is not new");
            }
            if (name && !is_new && old == inherited.end()) {
                unmatched.push_back(*name);
            }
            PrefabNode::Child& child =
                old != inherited.end()
                    ? node.children[old->second]
                    : node.children.emplace_back(PrefabNode::Child{stand_in, nullptr});
            child.node = std::make_shared<const PrefabNode>(
                make_node(json, "prefab", child.node.get(), scope));
        });
        for (std::size_t i = 0; i < std::min(inherited_count, most_typed_children); ++i) {
            if (const Entity name = node.children[i].name;
                name && !names.contains(child_names_.at(name))) {
                refuse_slips(unmatched, child_names_.at(name));
            }
        }
    }

    static bool says_new(JsonNode child) {
        const std::optional<JsonNode> flag = child.find("new");
        if (flag) {
            flag->require(JsonType::boolean, "\"new\"");
        }
        return flag && std::get<std::uint64_t>(flag->number()) != 0;
    }

    /// A mistyped name would add a child, and leave the inherited one as it was.
    static void refuse_slips(std::span<const JsonNode> names, std::string_view inherited) {
        for (const JsonNode name : names) {
            if (is_slip(name.string(), inherited)) {
                name.refuse("no inherited child is called " + in_quotes(name.string()) +
                            "; did you mean " + in_quotes(inherited) +
                            "? To add a child of this name, give it \"new\": true");
            }
        }
    }

    // Names.

    Entity handle_named(JsonNode name, const Scope& scope) {
        if (scope.prefab == name_in(name)) {
            return own_name(name.string());
        }
        if (const auto entity = entity_numbers_.find(name.string());
            !scope.prefab && entity != entity_numbers_.end()) {
            return numbered_stand_in(entity->second);
        }
        const Entity stand_in = named_stand_in(name.string());
        mentions_[stand_in].push_back(name);
        return stand_in;
    }

    /// Null if nobody knows the name.
    [[nodiscard]] Entity find_outside(JsonNode name) const {
        return *outside_ ? (*outside_)(name.string()) : Entity{};
    }

    [[nodiscard]] Entity parent_named(JsonNode name) const {
        const auto entity = entity_numbers_.find(name_in(name));
        const Entity parent = entity != entity_numbers_.end() ? numbered_stand_in(entity->second)
                                                              : find_outside(name);
        if (!parent) {
            refuse_name(name, PrefabNode(), std::nullopt);
        }
        return parent;
    }

    [[nodiscard]] PrefabParts parts_of(const PrefabNode& root, JsonNode json,
                                       std::optional<std::string_view> prefab,
                                       std::size_t root_number, std::size_t first_number) const {
        const auto fall_back = [&](Entity stand_in, PrefabParts::Failure failure) {
            const auto found = mentions_.find(stand_in);
            if (found == mentions_.end()) { // Only a child that was replaced can take a name along.
                json.refuse("a handle in this has lost the entity that it named");
            }
            const std::vector<JsonNode>& mentions = found->second;
            const bool is_unknown = failure == PrefabParts::Failure::unknown;
            if (const Entity handle =
                    is_unknown && !prefab ? find_outside(mentions[0]) : Entity{}) {
                return handle;
            }
            const auto own = std::ranges::find_if(mentions, [&](JsonNode name) {
                return json.is_before(name) && name.is_before(json.next());
            });
            const JsonNode name = own != mentions.end() ? *own : mentions[0];
            if (!is_unknown) {
                name.refuse("several children are called " + in_quotes(name.string()) +
                            ", and none is nearest");
            }
            refuse_name(name, root, prefab);
        };
        return {root, fall_back, root_number, first_number};
    }

    [[noreturn]] void refuse_name(JsonNode name, const PrefabNode& root,
                                  std::optional<std::string_view> prefab) const {
        NearestWord nearest(name.string());
        const PrefabParts parts(root, [](Entity any, PrefabParts::Failure) { return any; });
        for (const PrefabParts::Part& part : parts.all()) {
            if (part.name) {
                nearest.offer(child_names_.at(part.name));
            }
        }
        for (const Listed& entity : prefab ? std::span<const Listed>() : entities_) {
            if (const std::optional<JsonNode> own = entity.json.find("name")) {
                nearest.offer(own->string());
            }
        }
        if (prefab) {
            nearest.offer(*prefab);
        }
        name.refuse("no entity" + (prefab ? " of the prefab " + in_quotes(*prefab) : "") +
                    " is called " + in_quotes(name.string()) + nearest.hint());
    }

    const Registry* registry_;
    const json::HandleFor* outside_;
    std::map<std::string_view, Template> prefabs_;
    std::vector<Listed> entities_;
    std::unordered_map<std::string_view, std::size_t> entity_numbers_;
    Weight copied_;
    // For messages, and for names outside the scene.
    std::unordered_map<Entity, std::vector<JsonNode>> mentions_;
    std::unordered_map<Entity, std::string_view> child_names_;
};

// NOLINTEND(misc-no-recursion)

} // namespace

std::shared_ptr<const json::Scene::Contents>
read_scene(World& world, std::string_view text, std::string title, const json::HandleFor& outside) {
    const auto contents = std::make_shared<json::Scene::Contents>(
        json::Scene::Contents{WorldLink(world), Core::of(world).registry});
    if (text.ends_with(".json") && text.find('{') == std::string_view::npos) {
        throw Error("weft: a Scene takes the text itself; to read " + in_quotes(text) +
                    ", call Scene::from_file");
    }
    const JsonDocument document(text, std::move(title));
    SceneReader(*contents->registry, document.root(), outside).fill(world, *contents);
    return contents;
}

} // namespace weft::detail

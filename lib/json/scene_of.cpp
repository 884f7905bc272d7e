// Writes entities as a scene, one to a line. An entity is called by its place in the list, as in
// "e12", and has that name written only if something leads to it.

#include "support/nearest_word.hpp"
#include "types/copying.hpp"
#include "world/guards.hpp"
#include "json/document.hpp"
#include "json/value_writing.hpp"

#include <weft/json.hpp>

#include <unordered_map>
#include <unordered_set>

namespace weft::detail {

namespace {

class SceneWriter {
public:
    SceneWriter(const Core& core, const RowSet& rows, const json::NameFor& outside)
        : core_(&core), storage_(&core.storage()), outside_(&outside) {
        storage_->for_each_entity(rows.blocks(), [&](Entity entity) {
            places_.emplace(entity, entities_.size());
            entities_.push_back(entity);
        });
        order_siblings();
        is_named_.resize(entities_.size());
    }

    std::string write() {
        std::vector<std::string> lines;
        for (const Entity entity : entities_) {
            holder_ = entity;
            lines.push_back(line_of(entity));
        }
        std::string text = "{\"entities\": [";
        for (std::size_t i = 0; i < lines.size(); ++i) {
            text += i > 0 ? ",\n  {" : "\n  {";
            if (is_named_[i]) {
                text += R"("name": "e)" + std::to_string(i) + (lines[i].size() > 2 ? "\", " : "\"");
            }
            text.append(lines[i], 1);
        }
        return text + "\n]}\n";
    }

private:
    /// A scene gives each parent its children in the order of the text, so siblings swap places.
    void order_siblings() {
        const auto& hierarchy = storage_->links.hierarchy();
        std::unordered_set<Entity> parents;
        for (const Entity entity : entities_) {
            parents.insert(hierarchy.target_of(entity));
        }
        parents.erase(Entity{});
        for (const Entity parent : parents) {
            std::vector<Entity> children;
            std::vector<std::size_t> places;
            hierarchy.for_each_source(parent, [&](Entity child) {
                if (const auto listed = places_.find(child); listed != places_.end()) {
                    children.push_back(child);
                    places.push_back(listed->second);
                }
            });
            std::ranges::sort(places);
            for (std::size_t i = 0; i < places.size(); ++i) {
                entities_[places_[children[i]] = places[i]] = children[i];
            }
        }
    }

    /// Empty for null, for a dead entity, and for one that the caller cuts.
    std::string name_for(Entity handle) {
        handle = latest_handle(&core_->provisional_map, handle);
        if (is_provisional(handle)) {
            throw Error("weft: scene_of found a provisional handle in " + name_of(holder_) +
                        "; call insert_all first");
        }
        if (const auto listed = places_.find(handle); listed != places_.end()) {
            is_named_[listed->second] = true;
            return 'e' + std::to_string(listed->second);
        }
        if (storage_->entities.find(handle) == nullptr) {
            return "";
        }
        if (!*outside_) {
            throw Error("weft: a handle, a parent or a link of " + name_of(holder_) + " leads to " +
                        name_of(handle) +
                        ", which is not in the scene; give scene_of json::name_of " +
                        "to keep such ties, or a function that names or cuts them");
        }
        std::string name = (*outside_)(handle);
        if (name.starts_with('e') && name.size() > 1 &&
            name.find_first_not_of("0123456789", 1) == std::string::npos) {
            throw Error("weft: scene_of keeps names such as " + in_quotes(name) +
                        " for the scene's own entities");
        }
        return name;
    }

    /// `depth` is that of the object that holds it.
    void append_value(std::string& out, const Component& type, const std::byte* value,
                      std::size_t depth) {
        if (type.is_tag() || !type.is_stored()) {
            out += "{}";
            return;
        }
        append_json(
            out, type, value, [&](Entity handle) { return name_for(handle); }, depth);
        require_copyable(type);
    }

    std::string line_of(Entity entity) {
        std::string line = "{";
        if (const std::string parent = name_for(storage_->links.hierarchy().target_of(entity));
            !parent.empty()) {
            append_key(line, "parent");
            append_json_string(line, parent);
        }
        const Location at = *storage_->entities.find(entity);
        const Table& table = storage_->tables[at.table];
        std::string components = "{";
        (table.mask_at(at.row) - core_->registry->local()).for_each([&](ComponentId id) {
            const Component& type = (*core_->registry)[id];
            append_key(components, type.stored_name);
            append_value(components, type, storage_->find(entity, type), 4);
        });
        std::string links = "{";
        for (const Component& relation : core_->registry->relations().all()) {
            append_links(links, relation, entity);
        }
        for (const auto& [key, object] :
             {std::pair("components", &components), std::pair("links", &links)}) {
            if (object->size() > 1) {
                append_key(line, key);
                line += *object + '}';
            }
        }
        return line + '}';
    }

    /// A symmetric link is written at the earlier of its ends.
    void append_links(std::string& out, const Component& relation, Entity source) {
        std::string list = "[";
        storage_->links[relation.id].for_each_end(
            source, LinkSide::from, [&](Entity target, std::byte* value) {
                const auto listed = places_.find(target);
                if (relation.options.symmetric && listed != places_.end() &&
                    listed->second < places_[source]) {
                    return;
                }
                if (const std::string name = name_for(target); !name.empty()) {
                    separate(list);
                    append_json_string(list += R"({"to": )", name);
                    if (!relation.is_tag()) {
                        append_key(list, "value");
                        append_value(list, relation, value, 6);
                    }
                    list += '}';
                }
            });
        if (list.size() > 1) {
            append_key(out, relation.stored_name);
            out += list + ']';
        }
    }

    const Core* core_;
    const Storage* storage_;
    const json::NameFor* outside_;
    std::vector<Entity> entities_;
    std::unordered_map<Entity, std::size_t> places_;
    std::vector<bool> is_named_;
    Entity holder_; ///< The entity that is being written.
};

} // namespace

} // namespace weft::detail

std::string weft::json::scene_of(const World& world, const IdSet& ids, const NameFor& outside) {
    detail::Core& core = detail::Core::of(world);
    const detail::SetArgument set(core, ids, "scene_of");
    const detail::ReadingCall call(core, "scene_of");
    return detail::SceneWriter(core, set.rows(), outside).write();
}

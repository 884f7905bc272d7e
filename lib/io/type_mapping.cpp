#include "io/type_mapping.hpp"

#include "io/encoding.hpp"

#include <set>

namespace weft::detail {

namespace {

bool is_by_layout(StorageMode mode) {
    return mode == StorageMode::plain || mode == StorageMode::memberwise;
}

/// How well a C++ type agrees with what was stored. A later one is better.
enum class Likeness : std::uint8_t { none, same_names, same };

Component old_type_of(const Conversion& conversion) {
    return Component::make({conversion.old_type, std::nullopt, conversion.old_codec}, {});
}

} // namespace

class TypeMapping::Maker {
public:
    Maker(TypeMapping& mapping, const Registry& registry, std::span<const Conversion> conversions)
        : mapping_(&mapping), stored_(&mapping.stored_), registry_(&registry),
          conversions_(conversions), name_(stored_->name),
          title_(std::string("the ") + registry.noun() + " '" + stored_->name + "'") {}

    void make() {
        const bool is_dropped = read_conversions();
        const Component* const named = registry_->find(name_);
        if (add_conversions(named) || is_dropped || (named != nullptr && named->is_local())) {
            return;
        }
        if (named == nullptr) {
            throw Error("it has " + title_ +
                        (name_ != stored_->name ? ", renamed to '" + name_ + "'" : "") +
                        ", which is unknown to this world; register it under that name, or rename, "
                        "convert or drop it with Conversions");
        }
        refuse_misnamed_conversion(*named);
        if (stored_->layout != nullptr && named->layout != nullptr &&
            are_identical(*stored_->layout, *named->layout)) {
            // The file is of today's type, which has taken the name of a dropped member anew.
            std::erase_if(rules_, [](const MemberRule& rule) { return !rule.to; });
        }
        mapping_->routes_.push_back({nullptr, decoder_for(*named, rules_), {named}});
        mapping_->targets_.push_back(named);
    }

private:
    /// Follows the type through its renames. Returns whether it is then dropped.
    bool read_conversions() {
        std::set<std::string> names{name_};
        for (const Conversion& conversion : conversions_) {
            const auto within_type = [&](const std::string& path) {
                return path.starts_with(name_ + '.') ? path.substr(name_.size()) : path;
            };
            if (conversion.old_type != nullptr) {
                if (names.contains(conversion.name)) {
                    candidates_.push_back(&conversion);
                }
            } else if (conversion.name == name_) {
                if (conversion.is_drop()) {
                    return true;
                }
                names.insert(name_ = *conversion.new_name);
            } else if (conversion.name.starts_with(name_ + '.')) {
                rules_.push_back({within_type(conversion.name),
                                  conversion.new_name
                                      ? std::optional(within_type(*conversion.new_name))
                                      : std::nullopt});
            }
        }
        return false;
    }

    /// Whether nothing but its size is known of what was stored, or of a C++ type.
    [[nodiscard]] bool goes_by_size(const Component& type) const {
        return stored_->mode == StorageMode::plain &&
               (stored_->layout == nullptr || stored_->layout->kind == Kind::opaque ||
                type.layout->kind == Kind::opaque ||
                (!type.layout->is_flat && type.codec.mode != StorageMode::memberwise));
    }

    /// A type that Weft could not save is still read, if its bytes are all there is to it.
    static bool is_read_by_layout(const Component& type) {
        const auto holds_address = [](const Layout& part) { return part.facts->holds_address; };
        return is_by_layout(type.codec.mode) ||
               (type.codec.mode == StorageMode::unstated && type.codec.is_trivial &&
                !find_part(*type.layout, holds_address));
    }

    [[nodiscard]] Likeness likeness_of(const Component& type) const {
        if (!is_by_layout(stored_->mode) || !is_read_by_layout(type)) {
            return stored_->mode == type.codec.mode ? Likeness::same : Likeness::none;
        }
        if (goes_by_size(type)) {
            return type.codec.is_trivial && type.size == stored_->size ? Likeness::same
                                                                       : Likeness::none;
        }
        if (are_identical(*stored_->layout, *type.layout)) {
            return Likeness::same;
        }
        return has_same_names(*type.layout, {}) || has_same_names(*type.layout, rules_)
                   ? Likeness::same_names
                   : Likeness::none;
    }

    [[nodiscard]] bool has_same_names(const Layout& layout,
                                      std::span<const MemberRule> rules) const {
        std::set<std::string> stored;
        std::set<std::string> own;
        for (const Layout::Part& member : stored_->layout->parts) {
            if (const auto path = apply_rules(rules, '.' + member.name)) {
                stored.insert(path->substr(0, path->find('.', 1)));
            }
        }
        for (const Layout::Part& member : layout.parts) {
            own.insert('.' + member.name);
        }
        return stored == own;
    }

    /// Adds the conversions whose old types are most like the stored one. Returns whether any is.
    bool add_conversions(const Component* named) {
        const bool is_current = named != nullptr && likeness_of(*named) == Likeness::same;
        std::vector<std::pair<const Conversion*, std::shared_ptr<const Component>>> chosen;
        Likeness best = is_current ? Likeness::same : Likeness::same_names;
        for (const Conversion* conversion : candidates_) {
            auto old = std::make_shared<const Component>(old_type_of(*conversion));
            if (const Likeness likeness = likeness_of(*old); likeness >= best) {
                if (std::exchange(best, likeness) != likeness) {
                    chosen.clear();
                }
                chosen.emplace_back(conversion, std::move(old));
            }
        }
        for (const auto& [conversion, old] : chosen) {
            const bool needs_rules = best != Likeness::same && !has_same_names(*old->layout, {});
            mapping_->routes_.push_back(
                {old,
                 decoder_for(*old, needs_rules ? std::span(rules_) : std::span<MemberRule>()),
                 {nullptr, {converter_for(*conversion, 0)}}});
        }
        // A plain type with no layout is of an older format, so it is no file of this program's.
        const bool may_be_new = stored_->mode != StorageMode::plain || stored_->layout != nullptr;
        if (is_current && may_be_new && std::ranges::count(mapping_->targets_, named) > 0) {
            throw Error(title_ +
                        " is stored just as it is now, so its conversion would be applied " +
                        "to new files too; register the new type under another name");
        }
        return !chosen.empty();
    }

    /// For a changed type that is about to be matched member by member. A conversion from just the
    /// stored type to today's was meant for it, whatever name it was given.
    void refuse_misnamed_conversion(const Component& named) const {
        if (conversions_.empty() || likeness_of(named) == Likeness::same) {
            return;
        }
        for (const Conversion& conversion : conversions_) {
            if (conversion.old_type != nullptr && leads_to(conversion, named) &&
                likeness_of(old_type_of(conversion)) == Likeness::same) {
                throw Error("the conversion of '" + conversion.name + "' fits " + title_ +
                            ", which has changed and has no conversion; convert '" + name_ + "'");
            }
        }
    }

    /// Whether the conversion makes the target, by itself or through a chain.
    [[nodiscard]] bool leads_to(const Conversion& first, const Component& target) const {
        std::vector<const Conversion*> reached{&first};
        for (std::size_t i = 0; i < reached.size(); ++i) {
            for (const ComponentType* type : reached[i]->new_types) {
                const Component* const registered = registry_->find(*type);
                if (registered == &target) {
                    return true;
                }
                for (const Conversion& next : conversions_) {
                    if (registered == nullptr && next.old_type != nullptr &&
                        same_type(*next.old_type, *type) &&
                        std::ranges::count(reached, &next) == 0) {
                        reached.push_back(&next);
                    }
                }
            }
        }
        return false;
    }

    // NOLINTNEXTLINE(misc-no-recursion): a chain is no longer than the list of conversions.
    std::shared_ptr<const Converter> converter_for(const Conversion& conversion,
                                                   std::size_t depth) {
        if (depth > conversions_.size()) {
            throw Error("the conversions of " + title_ + " go round in a circle");
        }
        Converter converter{&conversion, {}};
        for (const ComponentType* type : conversion.new_types) {
            Outlet& outlet = converter.outlets.emplace_back();
            if (const Component* const target = registry_->find(*type)) {
                outlet.target = add_target(*target);
                continue;
            }
            for (const Conversion& next : conversions_) {
                if (next.old_type != nullptr && same_type(*next.old_type, *type)) {
                    if (!outlet.converters.empty() &&
                        outlet.converters.back()->conversion->consumes) {
                        throw Error("several conversions take " + type_name(*type) +
                                    "; let each take it as a const reference");
                    }
                    outlet.converters.push_back(converter_for(next, depth + 1));
                }
            }
            if (outlet.converters.empty()) {
                throw Error("the conversion of " + title_ + " returns " + type_name(*type) +
                            ", which is no " + registry_->noun() +
                            " of this world, and which no other conversion takes");
            }
        }
        return std::make_shared<const Converter>(std::move(converter));
    }

    /// Returns null for a local type, which no file fills.
    const Component* add_target(const Component& target) {
        if (std::ranges::count(mapping_->targets_, &target) > 0) {
            throw Error("several conversions fit " + title_ + ", and each would make " +
                        target.name + " of it; keep only the one that is meant");
        }
        return target.is_local() ? nullptr : mapping_->targets_.emplace_back(&target);
    }

    [[nodiscard]] Decoder decoder_for(const Component& type,
                                      std::span<const MemberRule> rules) const {
        const StorageMode mode = stored_->mode;
        const bool gets_default =
            type.codec.mode == StorageMode::transient ||
            (mode == StorageMode::tag && is_by_layout(type.codec.mode) && type.has_default());
        if (gets_default) {
            return {type, StorageMode::transient};
        }
        if (is_by_layout(mode) && type.is_tag() && stored_->layout != nullptr &&
            stored_->layout->kind == Kind::record) {
            Layout empty;
            empty.kind = Kind::record;
            plan_reading(*stored_->layout, empty, name_, rules, true); // Each must be dropped.
            return Decoder(type);
        }
        if (is_by_layout(mode) && is_read_by_layout(type) && !goes_by_size(type) &&
            (type.layout->is_flat || type.codec.mode == StorageMode::memberwise)) {
            const bool takes_bytes = type.layout->takes_any_bytes ||
                                     (type.layout->is_flat && type.codec.value_mask != nullptr);
            Decoder decoder(type, StorageMode::plain);
            if (!takes_bytes || !rules.empty() || !are_identical(*stored_->layout, *type.layout)) {
                decoder.mode = StorageMode::memberwise;
                decoder.reader = std::make_shared<ValueReader>(*stored_->layout, *type.layout,
                                                               name_, rules, type.has_default());
            }
            return decoder;
        }
        if (likeness_of(type) != Likeness::same) {
            throw Error(
                title_ + " was " + way_of(*stored_) + ", and here it is " +
                way_of(stored_type(type)) + "; convert it with Conversions" +
                (mode == StorageMode::serialized ? ", or register it as weft::serialized" : ""));
        }
        if (mode == StorageMode::plain && !rules.empty() && stored_->layout != nullptr &&
            stored_->layout->kind != Kind::opaque) {
            throw Error(title_ + " is opaque here, so its members cannot be renamed or dropped");
        }
        return {type, mode};
    }

    TypeMapping* mapping_;
    const StoredType* stored_;
    const Registry* registry_;
    std::span<const Conversion> conversions_;
    std::string name_; ///< After the renames.
    std::string title_;
    std::vector<MemberRule> rules_;
    std::vector<const Conversion*> candidates_;
};

TypeMapping::TypeMapping(const Component& type, StorageMode mode)
    : stored_{type.name}, routes_{{nullptr, Decoder(type, mode), {&type}}}, targets_{&type} {}

TypeMapping::TypeMapping(const StoredType& stored, const Registry& registry,
                         std::span<const Conversion> conversions)
    : stored_(stored) {
    Maker(*this, registry, conversions).make();
}

bool TypeMapping::is_verbatim() const {
    return routes_.size() == 1 && routes_[0].old_type == nullptr &&
           (routes_[0].decoder.mode == StorageMode::plain || targets_[0]->is_tag());
}

// NOLINTNEXTLINE(misc-no-recursion): it follows a chain of conversions.
void TypeMapping::send(Values values, std::size_t count, const Outlet& outlet,
                       std::vector<Values>& results) {
    for (const std::shared_ptr<const Converter>& converter : outlet.converters) {
        const auto& [conversion, outlets] = *converter;
        std::vector<Values> made;
        for (std::size_t n = 0; n < outlets.size(); ++n) {
            // A component knows whether it is cleaned up by hand, but a resource not how to move.
            const Component* const target = outlets[n].target;
            made.emplace_back(
                target != nullptr && !target->is_trivial() ? *target : *conversion->new_types[n],
                count);
        }
        std::vector<std::byte*> places(made.size());
        for (std::size_t i = 0; i < count; ++i) {
            std::ranges::transform(made, places.begin(),
                                   [&](const Values& own) { return own.at(i); });
            conversion->convert(places.data(), values.at(i));
            std::ranges::for_each(made, &Values::note_built);
        }
        for (std::size_t n = 0; n < outlets.size(); ++n) {
            send(std::move(made[n]), count, outlets[n], results);
        }
    }
    if (outlet.target != nullptr) {
        results.push_back(std::move(values));
    }
}

std::vector<Values> TypeMapping::decode(std::span<const std::byte> section, std::size_t count,
                                        ReadContext& context) const {
    std::vector<Values> results;
    for (const Route& route : routes_) {
        try {
            send(route.decoder.decode(section, count, context), count, route.outlet, results);
        } catch (const std::bad_alloc&) {
            throw;
        } catch (const std::exception& error) {
            if (std::string_view(error.what()).starts_with("the member ")) {
                throw;
            }
            throw Error("'" + stored_.name + "' is corrupt or has changed: " + error.what());
        }
    }
    return results;
}

std::string renamed(const std::string& name, std::span<const Conversion> conversions) {
    std::string latest = name;
    for (const Conversion& conversion : conversions) {
        if (conversion.name == latest && conversion.new_name) {
            latest = *conversion.new_name;
        }
    }
    return latest;
}

} // namespace weft::detail

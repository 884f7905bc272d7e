#pragma once

#include "model/plain_relation.hpp"
#include "support/fixtures.hpp"

#include <weft/changes.hpp>
#include <weft/io.hpp>
#include <weft/local.hpp>

#include <bitset>
#include <map>
#include <optional>
#include <random>
#include <set>

namespace test {

struct Aim {
    Entity target;
};

/// Local.
struct Label {
    int value;
};

/// Which of Health, the name, Frozen and Aim are toggled.
using Toggled = std::bitset<4>;

/// A world beside a plain description of what it should hold. Its operations depend neither on
/// storage order nor on the values of handles.
class Model {
public:
    Model(unsigned seed, Toggled toggled);

    /// Does one random operation to both, and returns its name.
    const char* step();

    /// Validates the world and compares the two. Empty if all is well.
    std::string disagreement();

    /// All that the world has, and that its hooks have seen, with entities numbered by age.
    [[nodiscard]] std::vector<std::uint64_t> summary() const;
    [[nodiscard]] std::uint64_t hash() const { return weft::hash(world_); }

private:
    /// One entity. Each has a Number and an Aim.
    struct Record {
        int number = 0;
        std::optional<int> health;
        std::optional<std::string> name;
        bool frozen = false;
        Entity aim;

        /// One each for Health, the name and Frozen.
        [[nodiscard]] unsigned key_bits() const {
            return (health ? 1U : 0U) | (name ? 2U : 0U) | (frozen ? 4U : 0U);
        }

        friend bool operator==(const Record&, const Record&) = default;
    };

    struct Set {
        IdSet real;
        std::set<Entity> members; ///< The dead too.
    };

    struct Staged {
        Entity provisional;
        Record record;
    };

    struct Edit {
        enum Kind : std::uint8_t {
            attach_health,
            attach_name,
            attach_frozen,
            detach_health,
            detach_name,
            detach_frozen,
            remove,
            remove_subtree,
            link,
            unlink,
            set_parent,
        };

        Kind kind;
        Entity target;
        Entity parent; ///< Or the target of a link.
        int value;
        std::size_t relation = 0;
    };

    struct Keys {
        [[nodiscard]] bool match(const Record& record) const {
            return (record.key_bits() & with) == with && (record.key_bits() & without) == 0;
        }

        unsigned with;
        unsigned without;
    };

    /// All of the description that a restore brings back.
    struct History {
        std::map<Entity, Record> records;
        std::map<Entity, Entity> parents;
        std::vector<PlainRelation> relations = plain_relations();
        std::vector<Staged> staged;
        std::map<std::optional<std::uint64_t>, std::vector<Edit>> staged_edits; ///< By batch.
        std::vector<Entity> issued;
        std::map<Entity, std::size_t> ages; ///< The places in `issued`.
        std::set<Entity> unseen_writes;
        std::vector<Entity> had_health;
    };

    struct Saved {
        weft::Snapshot snapshot;
        std::uint64_t hash = 0;
        History history;
    };

    void insert();
    void insert_from_pass();
    void commit();
    void spawn();
    void remove_one();
    void remove_set();
    void capture();
    void select();
    void combine();
    void write();
    void trim();
    void use_provisional();
    void edit_entities();
    void edit_several();
    void change_capacity();
    void edit_set();
    void stage_edits();
    void remove_subtree();
    void clone();
    void look_for_changes();
    void take_snapshot();
    void restore();
    void merge();
    void aim();
    void spawn_many();
    void load_elsewhere();
    void ask();
    void run_frame();
    void reorder();
    void propagate();
    void instantiate();
    void link_to_hub();
    void follow_links();
    void visit_links();
    void label();

    void watch_labels(weft::Builder& builder);
    void check_labels();

    static std::vector<PlainRelation> plain_relations();
    static void add_relations(weft::Builder& builder);
    void watch_links(weft::Builder& builder);
    template <class To>
    static void issue_link(const Edit& edit, To& to);
    bool apply_link(const Edit& edit);
    void check_links(World& world);
    /// With those that go with them. Returns how many that were.
    std::size_t erase(std::vector<Entity> doomed, bool with_children = false);

    Keys random_keys();
    [[nodiscard]] weft::Key key_for(unsigned bits) const;
    [[nodiscard]] std::vector<Entity> by_age(std::vector<Entity> entities) const;
    [[nodiscard]] std::size_t age_of(Entity entity) const;
    static weft::Builder types(Toggled toggled);

    [[nodiscard]] std::vector<Entity> find_oldest() const;
    Edit random_edit(std::span<const Entity> oldest);
    template <class To, class Target>
    static void issue(const Edit& edit, To& to, const Target& target);
    bool apply(const Edit& edit);
    void make_edit(const Edit& edit);
    void stage_edit(const Edit& edit, const weft::Stage& stage, std::optional<std::uint64_t> batch);
    /// Returns whether one of them is refused.
    bool commit_edits();
    void settle_aims();
    [[nodiscard]] Entity parent_of(Entity child) const;
    World build_world(unsigned seed, Toggled toggled);

    std::size_t below(std::size_t limit) { return random_() % limit; }
    static Record make_record(int number);
    Entity any_entity();
    Set& any_set() { return sets_[below(sets_.size())]; }
    [[nodiscard]] std::set<Entity> living(const std::set<Entity>& entities) const;
    static Record read(const World& world, Entity entity);
    void add(Entity entity, const Record& record);
    void expect(bool holds, const char* what);

    std::mt19937 random_;
    std::string fault_;
    History history_;
    std::uint64_t hooks_seen_ = 0; ///< A sum, since their order follows storage.
    std::set<Entity> named_;       ///< Kept by hooks alone, through restores too.
    std::map<Entity, int> labels_;
    std::map<Entity, int> labels_by_hooks_;
    std::map<Entity, int> mirror_; ///< Of Health.
    Saved saved_;
    World world_;
    weft::Changes<Health> changes_{world_};
    weft::Removals<Health> removals_{world_};
    weft::Changes<Health> local_changes_{world_, weft::local};
    weft::Removals<Health> local_removals_{world_, weft::local};
    std::array<Set, 6> sets_;
    int next_number_ = 0;
};

} // namespace test

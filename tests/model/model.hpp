#pragma once

#include "support/fixtures.hpp"

#include <weft/changes.hpp>
#include <weft/io.hpp>

#include <map>
#include <optional>
#include <random>
#include <set>

namespace test {

struct Aim {
    Entity target;
};

/// A world beside a plain description of what it should hold.
class Model {
public:
    explicit Model(unsigned seed);

    /// Does one random operation to both, and returns its name.
    const char* step();

    /// Validates the world and compares the two. Empty if all is well.
    std::string disagreement();

private:
    /// One entity. Each has a Number and an Aim.
    struct Record {
        int number = 0;
        std::optional<int> health;
        std::optional<std::string> name;
        bool frozen = false;
        Entity aim;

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
            set_parent, // And any value after it.
        };

        Kind kind;
        Entity target;
        Entity parent;
        int value;
    };

    /// All of the description that a restore brings back.
    struct History {
        std::map<Entity, Record> records;
        std::map<Entity, Entity> parents;
        std::set<Entity> named; ///< Kept by hooks.
        std::vector<Entity> issued;
        std::set<Entity> ever_issued;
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
    void shrink();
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

    Edit random_edit();
    template <class To, class Target>
    static void issue(const Edit& edit, To& to, const Target& target);
    bool apply(const Edit& edit);
    void commit_edits();
    void settle_aims();
    [[nodiscard]] Entity parent_of(Entity child) const;
    World build_world(unsigned seed);

    std::size_t below(std::size_t limit) { return random_() % limit; }
    static Record make_record(int number);
    Entity any_entity();
    Set& any_set() { return sets_[below(sets_.size())]; }
    [[nodiscard]] std::set<Entity> living(const std::set<Entity>& entities) const;
    [[nodiscard]] Record read(Entity entity) const;
    void add(Entity entity, const Record& record);
    void expect(bool holds, const char* what);

    std::mt19937 random_;
    std::string fault_;
    History history_;
    Saved saved_;
    World world_;
    weft::Changes<Health> changes_{world_};
    weft::Removals<Health> removals_{world_};
    std::map<std::optional<std::uint64_t>, std::vector<Edit>> staged_edits_; ///< By batch.
    std::vector<Staged> staged_;
    std::array<Set, 6> sets_;
    int next_number_ = 0;
};

} // namespace test

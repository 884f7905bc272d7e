#pragma once

#include "staging/command_writer.hpp"
#include "staging/prefab_tree.hpp"
#include "staging/run_time_shape.hpp"

#include <atomic>
#include <deque>

namespace weft::detail {

/// The components that the root has in place of a prefab's, or besides them.
struct Overrides {
    /// Throws Error if one holds a name: only those in the prefab itself have been looked up.
    void require_no_names(const Registry& registry) const;
    [[nodiscard]] bool has(const Registry& registry, const Component& type) const;
    /// Lists the node's values, and then these.
    void list_with(const Registry& registry, const PrefabNode& node, RunTimeShape& all) const;

    const Shape& shape;
    std::span<const Value> values;
    bool are_bitwise; ///< Whether copying their bytes will do.
};

/// A prefab in the forms that instantiating takes.
struct PrefabPlan : NonCopyable {
    /// The components of one entity.
    struct Row : NonCopyable {
        struct Bytes {
            const std::byte* source;
            std::size_t size;
            std::size_t place; ///< In the shape.
        };

        explicit Row(const PrefabNode& own);

        const PrefabNode* node;
        std::vector<const ComponentType*> types;
        std::vector<Bytes> bytes; ///< Without the tags.
        Shape shape;
        bool is_bitwise = true;
    };

    /// Throws Error if a name in it means no entity or several, or if its links close a cycle.
    explicit PrefabPlan(const PrefabNode& root);

    PrefabParts parts;
    std::deque<Row> rows; ///< For each part.
    bool is_lone;         ///< Whether it is one entity, with no link and no name among its handles.
};

struct PrefabTree::State : NonCopyable {
    State(std::shared_ptr<const Registry> types, PrefabNode node)
        : registry(std::move(types)), root_(std::move(node)) {}
    ~State() { delete plan_.load(); }

    /// Throws Error if the prefab has been moved from.
    static State& of(const PrefabTree& prefab);
    /// Throws Error as well if it is of a world with another registry.
    static const State& of(const PrefabTree& prefab, const Registry& registry);

    [[nodiscard]] const PrefabNode& root() const { return root_; }
    [[nodiscard]] PrefabNode& edit() {
        delete plan_.exchange(nullptr);
        return root_;
    }
    /// For any thread, and lock-free: those that find no plan each make one, and the first stays.
    [[nodiscard]] const PrefabPlan& plan() const {
        const PrefabPlan* const made = plan_;
        return made != nullptr ? *made : make_plan();
    }

    const std::shared_ptr<const Registry> registry;

private:
    WEFT_NOINLINE const PrefabPlan& make_plan() const;

    PrefabNode root_;
    mutable std::atomic<const PrefabPlan*> plan_ = nullptr;
};

/// Stages a prefab's entities, all or none, and returns the root.
Entity stage_prefab(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabTree& prefab, const Overrides& overrides);

} // namespace weft::detail

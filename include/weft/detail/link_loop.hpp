#pragma once

// The loop of `Relation::each` and `unlink_if`, and the compiled side of a Relation.

#include <weft/detail/link_lists.hpp>
#include <weft/detail/pass.hpp>
#include <weft/detail/world_link.hpp>
#include <weft/sim/rng.hpp>

namespace weft::detail {

/// One link on its way to a closure.
struct LinkVisit {
    Slot source;
    Slot target;
    std::byte* value;
};

/// The loop looks up the handles, so that a closure which ignores them does not pay for that.
struct LinkBatch {
    /// By the GlobalIds of its ends if both have one, and else by their handles.
    [[nodiscard]] Rng rng_for(const RngSource& source, LinkVisit link) const {
        if (ids != nullptr) {
            const auto id_of = [&](Slot slot) {
                const Location& at = entries[static_cast<std::size_t>(slot)].location;
                const auto* const column = typed<const std::uint64_t>(ids->column(at));
                return column != nullptr ? column + static_cast<std::size_t>(at.row) : nullptr;
            };
            if (const auto *from = id_of(link.source), *to = id_of(link.target);
                from != nullptr && to != nullptr) {
                return source.branch(*to).for_shared(*from);
            }
        }
        return source.branch(handle_in(entries, link.target).bits())
            .for_own(handle_in(entries, link.source).bits());
    }

    const IndexEntry* entries;
    const LinkVisit* links;
    const ComponentColumns* ids; ///< Null unless GlobalId is registered.
};

template <class Fn, class T, class Parameters = typename Signature<Fn>::Parameters>
struct LinkLoop {
    static constexpr bool fits = false;
};

/// Its first column is a LinkBatch. The others are the same for each link.
template <class Fn, class T, class Source, class Target, class V, class... Ps>
struct LinkLoop<Fn, T, TypeList<Source, Target, V&, Ps...>> {
    static constexpr bool fits = std::is_same_v<std::remove_cvref_t<Source>, Entity> &&
                                 std::is_same_v<std::remove_cvref_t<Target>, Entity> &&
                                 std::is_same_v<std::remove_const_t<V>, T>;
    static constexpr bool writes = !std::is_const_v<V>;

    /// A closure with only the parameters after the link, for the usual checks.
    using Rest = void (*)(Ps...);

    template <class P>
    static constexpr bool takes = (... || std::is_same_v<std::remove_cvref_t<Ps>, P>);
    static constexpr bool sends = (... || (ParameterTraits<Ps>::description.role == Role::sender));

    template <class P>
    static auto argument(std::byte* column, const LinkBatch& batch, LinkVisit link) {
        if constexpr (ParameterTraits<P>::description.role == Role::rng) {
            return batch.rng_for(*typed<const RngSource>(typed<std::byte*>(column)[row_binding]),
                                 link);
        } else {
            return ParameterTraits<P>::at(typed<ElementOf<P>>(column), 0);
        }
    }

    static void run(std::byte* closure, const Rows& rows) {
        [&fn = *typed<Fn>(closure), rows]<std::size_t... I>(std::index_sequence<I...>) {
            const LinkBatch batch = *typed<const LinkBatch>(rows.columns[0]);
            for (std::size_t i = 0; i < rows.count; ++i) {
                const LinkVisit link = batch.links[i];
                const auto call = [&] {
                    return fn(handle_in(batch.entries, link.source),
                              handle_in(batch.entries, link.target), *typed<V>(link.value),
                              argument<Ps>(rows.columns[I + 1], batch, link)...);
                };
                if constexpr (std::is_void_v<ResultOf<Fn>>) {
                    call();
                } else {
                    rows.flags[i] = call();
                }
            }
        }(std::index_sequence_for<Ps...>{});
    }

    static constexpr std::array<Parameter, 1 + sizeof...(Ps)> parameters{
        parameter_for<V>(Role::link), ParameterTraits<Ps>::description...};
    static constexpr Kernel kernel{.parameters = parameters,
                                   .dense = &run,
                                   .captures = capture_count<ResultOf<Fn>>,
                                   .calls_pointer = std::is_pointer_v<Fn>};
};

template <class Fn, class T, Threading How>
constexpr bool check_link_closure() {
    if constexpr (!Signature<Fn>::known) {
        return check_parameters<Fn, Form::anywhere>();
    } else {
        using Loop = LinkLoop<Fn, T>;
        static_assert(Loop::fits, "weft: a closure over links takes '(weft::Entity source, "
                                  "weft::Entity target, T& link)' first, with or without const");
        constexpr bool races = How == Threading::parallel && Signature<Fn>::is_mutable;
        static_assert(!races, "weft: workers would race on a 'mutable' closure; remove 'mutable'");
        if constexpr (Loop::fits && !races) {
            return check_closure<typename Loop::Rest, How, Form::anywhere>();
        }
        return false;
    }
}

/// One relation of one world, whatever its type.
class AnyRelation {
public:
    enum class Direction : bool { to_targets, to_sources };

    AnyRelation(World& world, const ComponentType& type);

    /// The world of a Relation.
    template <class Relation>
    [[nodiscard]] static Core& core_of(const Relation& relation) {
        return relation.any_.world_.core("Relation");
    }

    void link(Entity source, Entity target, std::byte* value) const;
    void unlink(Entity source, Entity target) const;
    [[nodiscard]] bool linked(Entity source, Entity target) const;
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] IdSet follow(const IdSet& set, Direction direction) const;
    void each(Closure closure) const;
    [[nodiscard]] std::size_t unlink_if(Closure closure) const;

private:
    WorldLink world_;
    ComponentId id_;
};

} // namespace weft::detail

#include "copying.hpp"

#include "toggling.hpp"

#include <weft/io.hpp>
#include <weft/published.hpp>
#include <weft/weft.hpp>

#include <thread>

namespace stress {

namespace copying {

using weft::Entity;
using weft::World;

/// Writers raise both, one after the other.
struct Left {
    std::uint64_t value = 0;
};
struct Right {
    std::uint64_t value = 0;
    std::string text = "0";

    template <class Archive>
    void serialize(Archive& archive) {
        archive(value, text);
    }
};

/// Staged with the provisional handle of its own entity.
struct Self {
    Entity entity;
};

/// Local. It holds the handle of its entity, whatever restores come between.
using Sketch = std::unique_ptr<Entity>;

/// Both sides of each entity.
using Sides = weft::Published<std::pair<std::uint64_t, std::uint64_t>>;

constexpr std::size_t most_entities = 20'000;

weft::Builder builder(std::uint64_t seed) {
    weft::Builder builder;
    builder.with<Left>("left", weft::plain).with<Right>("right", weft::serialized);
    builder.with<Self>("self", weft::plain).refs(&Self::entity);
    builder.with<Sketch>("sketch", weft::local);
    return toggle_some<Left, Right, Self>(builder, seed);
}

/// One thread.
class Copier {
public:
    Copier(Monitor& monitor, World& world, const Sides& sides, weft::Builder types,
           std::uint64_t seed)
        : monitor_(&monitor), world_(&world), sides_(sides), random_(seed),
          own_(types.threads(1).build()), snapshot_(weft::snapshot(world)) {}

    void act() {
        switch (random_.below(10)) {
        case 0:
        case 1: return insert();
        case 2: return static_cast<void>(world_->insert_all());
        case 3: return raise();
        case 4: return take_snapshot();
        case 5: return restore();
        case 6: return merge();
        case 7: return draw();
        case 8: return read_published();
        default: return audit(*world_);
        }
    }

    void audit(World& world) const {
        world.iterate([&](Entity e, const Left* left, const Right* right, const Self* self,
                          const Sketch* sketch) {
            monitor_->check(sketch == nullptr || **sketch == e,
                            "copying: a local value has strayed");
            monitor_->check(left != nullptr && right != nullptr && left->value == right->value &&
                                right->text == std::to_string(right->value),
                            "copying: an entity is torn");
            monitor_->check(self != nullptr && self->entity == e,
                            "copying: a handle leads to a stranger");
        });
    }

private:
    void insert() {
        if (world_->size() < most_entities) {
            weft::Batch batch = world_->batch(random_.below(4));
            for (std::uint32_t count = random_.below(1500); count > 0; --count) {
                const Entity entity = batch.insert(Left{}, Right{});
                batch.attach(entity, Self{entity});
            }
        }
    }

    void restore() {
        try {
            weft::restore(*world_, snapshot_);
        } catch (const weft::Error& error) {
            monitor_->check(std::string_view(error.what()).find("Batch is open") !=
                                std::string_view::npos,
                            "copying: a restore failed, and not for another thread's batch");
        }
    }

    void raise() {
        world_->iterate([](Entity e, Left& left, Right& right, weft::Stage stage) {
            ++left.value;
            right.text = std::to_string(++right.value);
            if (mix(e.bits() + left.value) % 8 == 0) {
                stage.remove(e);
            }
        });
    }

    void draw() {
        weft::Schedule drawing(*world_, weft::local);
        drawing.job("sketch", [](World& world) {
            for (const Entity e : world.query().without<Sketch>()) {
                world.attach(e, std::make_unique<Entity>(e));
            }
        });
        drawing.publish("sides", sides_, [](const Left& left, const Right& right) {
            return std::pair{left.value, right.value};
        });
        drawing.run(1);
    }

    void read_published() {
        const Sides::Frame latest = sides_.latest();
        const auto is_whole = [](const auto& sides) { return sides.first == sides.second; };
        monitor_->check(latest.number() >= latest_number_ &&
                            std::ranges::all_of(latest.items(), is_whole),
                        "publishing: a result is torn, or older than the one before");
        latest_number_ = latest.number();
    }

    void take_snapshot() {
        weft::snapshot(*world_, snapshot_);
        weft::restore(own_, snapshot_);
        audit(own_);
    }

    /// From the copy, since a set of the shared world could expire at any moment.
    void merge() {
        if (world_->size() < most_entities) {
            const weft::IdSet some = own_.iterate([](Entity e) { return e.bits() % 3 == 0; });
            weft::merge(*world_, weft::pack(own_, some));
        }
    }

    Monitor* monitor_;
    World* world_;
    Sides sides_;
    std::uint64_t latest_number_ = 0;
    Random random_;
    World own_;
    weft::Snapshot snapshot_;
};

} // namespace copying

void run_copying_episode(Monitor& monitor, int threads, std::uint64_t seed) {
    Random random(seed);
    weft::Builder builder = copying::builder(seed).threads(threads);
    weft::World world = (random.one_in(4) ? builder.shake(seed) : builder).build();

    const copying::Sides sides;
    std::vector<test::JoiningThread> copiers(static_cast<std::size_t>(threads) + 1);
    for (test::JoiningThread& thread : copiers) {
        thread = test::JoiningThread([&, own_seed = random.next()] {
            try {
                copying::Copier copier(monitor, world, sides, copying::builder(seed), own_seed);
                for (int i = 0; i <= 120 / threads; ++i) {
                    copier.act();
                    monitor.count_operation();
                }
                copier.audit(world);
            } catch (const std::exception& error) {
                monitor.fail(std::string("unexpected exception: ") + error.what());
            }
        });
    }
}

} // namespace stress

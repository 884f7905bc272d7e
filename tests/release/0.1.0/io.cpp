// Snapshots, hashes, files and export, as a program for release 0.1.0 uses them.

#include <weft/changes.hpp>
#include <weft/hierarchy.hpp>
#include <weft/io.hpp>
#include <weft/io/compare.hpp>
#include <weft/io/conversions.hpp>
#include <weft/io/export.hpp>
#include <weft/io/file.hpp>
#include <weft/io/pack.hpp>
#include <weft/io/serialized.hpp>
#include <weft/io/snapshot.hpp>
#include <weft/sim.hpp>

#include "check.hpp"
#include "everyday_names.hpp"

#include <cereal/archives/binary.hpp>

#include <array>
#include <cstring>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace {

using weft::Entity;
using weft::IdSet;
using Entities = std::vector<Entity>;

struct Pos {
    float x, y;
};
struct Frozen {};
struct Leash {
    Entity holder;
};
struct Cache {
    int value = -1;
};
struct Score {
    int points;
};

// Each of the ways in which cereal finds a type's functions.
struct Label {
    std::string text;
    Entities friends;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(CEREAL_NVP(text), friends);
    }
};
struct Split {
    int value = 0;

    template <class Archive>
    void save(Archive& archive) const {
        archive(-value);
    }
    template <class Archive>
    void load(Archive& archive) {
        archive(value);
        value = -value;
    }
};
struct Versioned {
    std::vector<double> values;

    template <class Archive>
    void serialize(Archive& archive, std::uint32_t /*version*/) {
        archive(values);
    }
};
struct Motto {
    std::string text;
};
template <class Archive>
void serialize(Archive& archive, Motto& motto) {
    archive(motto.text);
}

weft::Builder usual_types() {
    weft::Builder builder;
    builder.with<Pos>("pos", weft::plain)
        .with<Frozen>("frozen")
        .with<Leash>("leash", weft::plain)
        .with<Label>("label", weft::serialized)
        .with<Cache>("cache", weft::transient)
        .refs(&Leash::holder, &Label::friends)
        .resource(Score{1}, "score", weft::plain)
        .resource(Motto{"first"}, "motto", weft::serialized)
        .resource<Cache>("scratch", weft::transient);
    return builder;
}

struct Scene {
    explicit Scene(const weft::Builder& builder = usual_types()) : world(builder.build()) {
        e.push_back(world.spawn(Pos{1, 2}, Frozen{}));
        e.push_back(world.spawn(Pos{3, 4.5F}, Leash{e[0]}, Cache{5}));
        e.push_back(world.spawn(Label{"third", e}));
        weft::Hierarchy(world).set_parent(e[2], e[1]);
    }

    void disturb() {
        world.remove(e[0]);
        world.spawn(Pos{9, 9});
        world.get<Label>(e[2]).text = "changed";
        world.resource<Score>().points = 2;
        world.resource<Motto>().text = "second";
        world.resource<Cache>().value = 6;
        world.insert(Frozen{});
    }

    void expect_undisturbed() {
        CHECK(world.insert_all().empty() && world.size() == 3 && world.has<Frozen>(e[0]));
        CHECK(world.get<Pos>(e[1]).y == 4.5F && world.get<Cache>(e[1]).value == -1);
        CHECK(world.get<Label>(e[2]).text == "third");
        CHECK(world.get<Label>(e[2]).friends == Entities{e[0], e[1]});
        CHECK(world.resource<Score>().points == 1 && world.resource<Motto>().text == "first");
        CHECK(world.resource<Cache>().value == 6 && weft::Hierarchy(world).parent(e[2]) == e[1]);
    }

    weft::World world;
    Entities e;
};

std::string contents(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

void snapshots() {
    static_assert(std::is_nothrow_move_constructible_v<weft::Snapshot>);
    static_assert(std::is_nothrow_move_assignable_v<weft::Snapshot>);
    Scene scene(usual_types().track<Pos>());
    const weft::World& reader = scene.world;
    weft::Changes<Pos> changes(reader);
    const std::uint64_t before = weft::hash(reader);

    weft::Snapshot reused;
    CHECK(reused.empty());
    CHECK_THROWS(weft::restore(scene.world, reused));
    const weft::Snapshot first = weft::snapshot(reader);
    weft::snapshot(reader, reused);
    CHECK(!first.empty() && first.bytes() > 0 && !reused.empty());
    weft::Snapshot copy = first;
    weft::Snapshot moved = std::move(copy);
    CHECK(copy.empty()); // NOLINT(bugprone-use-after-move)
    copy = reused;
    moved = std::move(copy);

    CHECK(changes.take().size() == 2);
    scene.disturb();
    CHECK(weft::hash(reader) != before);
    weft::restore(scene.world, moved);
    CHECK(weft::hash(reader) == before && changes.take().size() == 2);
    scene.expect_undisturbed();

    weft::World twin = usual_types().track<Pos>().build();
    restore(twin, first);
    CHECK(hash(twin) == before);
    weft::World stranger = weft::Builder().with<Pos>().build();
    CHECK_THROWS(weft::restore(stranger, first));
    stranger.spawn(Pos{});
    CHECK(!snapshot(stranger).empty());
}

void rollback() {
    weft::World world = usual_types().build();
    CHECK_THROWS(weft::RollbackRing(0));
    weft::RollbackRing ring(3);
    static_assert(noexcept(ring.clear()));
    for (int points = 0; points < 5; ++points) {
        world.resource<Score>().points = points;
        ring.record(std::as_const(world));
    }
    CHECK(std::as_const(ring).size() == 3 && std::as_const(ring).capacity() == 3);
    CHECK_THROWS(ring.rewind(world, 3));

    weft::RollbackRing copy = ring;
    ring.rewind(world, 1);
    CHECK(world.resource<Score>().points == 3 && ring.size() == 2);
    weft::RollbackRing moved = std::move(copy);
    copy = ring;
    ring = std::move(moved);
    ring.rewind(world, 0);
    CHECK(world.resource<Score>().points == 4 && copy.size() == 2);
    ring.clear();
    CHECK(ring.size() == 0 && ring.capacity() == 3);
}

void comparisons() {
    const weft::Difference example{
        .entity = Entity::from_bits(7), .component = "a", .message = "b"};
    const auto& [entity, component, message] = example;
    CHECK(entity.bits() == 7 && component == "a" && message == "b");
    CHECK(weft::Difference{{}, "c", "d"}.message == "d");

    const Scene a;
    Scene b;
    b.world.get<Cache>(b.e[1]).value = 8;
    CHECK(weft::hash(a.world) == weft::hash(b.world) && !weft::diff(a.world, b.world));
    b.world.get<Pos>(b.e[1]).x = 8;
    CHECK(weft::hash<Pos>(a.world) != weft::hash<Pos>(b.world));
    const std::map<std::string, std::uint64_t> hashes = weft::component_hashes(a.world);
    CHECK(hashes.at("pos") == weft::hash<Pos>(a.world));
    CHECK(hashes.at("label") == weft::hash<Label>(b.world));
    const std::optional<weft::Difference> found = weft::diff(a.world, b.world);
    CHECK(found && found->entity == a.e[1] && found->component == "pos" && !found->message.empty());
}

void files(const release::TemporaryDirectory& directory) {
    Scene scene;
    const std::filesystem::path path = directory / "scene.weft";
    const std::uint64_t before = weft::hash(scene.world);
    weft::save(std::as_const(scene.world), path);
    scene.disturb();
    weft::load(scene.world, path);
    CHECK(weft::hash(scene.world) == before);
    scene.expect_undisturbed();

    save(scene.world, path.string());
    load(scene.world, path.c_str(), {});
    CHECK_THROWS(weft::load(scene.world, directory / "missing.weft"));
    CHECK_THROWS(weft::save(scene.world, directory / "missing/scene.weft"));
    CHECK(weft::hash(scene.world) == before);
}

void serialized_types(const release::TemporaryDirectory& directory) {
    struct Ping {};
    struct Hunt : weft::Contest<Entity> {};
    const Versioned initial{{0.5}};
    const weft::Builder builder =
        weft::Builder()
            .with<Split>("split", weft::serialized)
            .with<Versioned>("versioned", weft::serialized)
            .resource(initial, "initial", weft::serialized)
            .resource<weft::Events<int>>("news", weft::serialized)
            .resource<weft::Events<Ping>>("pings", weft::serialized)
            .resource<weft::Mailbox<std::string>>("mail", weft::serialized)
            .resource<Hunt>("hunt", weft::serialized);
    weft::World world = builder.build();
    const Entity entity = world.spawn(Split{3}, Versioned{{1, 2}});
    world.resource<weft::Events<int>>().send(4);
    world.resource<weft::Events<Ping>>().send({});
    world.resource<weft::Mailbox<std::string>>().send({entity, "hello"});
    world.resource<Hunt>().send({entity, entity, 0.25});
    weft::save(world, directory / "serialized.weft");

    weft::World loaded = builder.build();
    weft::load(loaded, directory / "serialized.weft");
    CHECK(loaded.get<Split>(entity).value == 3 && loaded.get<Versioned>(entity).values.size() == 2);
    CHECK(loaded.resource<Versioned>().values == initial.values);
    CHECK(*loaded.resource<weft::Events<int>>().begin() == 4);
    CHECK(loaded.resource<weft::Events<Ping>>().size() == 1);
    CHECK(loaded.resource<weft::Mailbox<std::string>>()[entity].front() == "hello");
    CHECK(loaded.resource<Hunt>().winning_bid(entity)->priority == 0.25);

    std::stringstream stream;
    cereal::BinaryOutputArchive out(stream);
    out(entity, world.resource<Hunt>(), world.resource<weft::Events<int>>());
    cereal::BinaryInputArchive in(stream);
    Entity handle;
    Hunt hunt;
    weft::Events<int> news;
    in(handle, hunt, news);
    CHECK(handle == entity && hunt.winner(entity) == entity && news.size() == 1);
    CHECK(weft::save_minimal(out, entity) == entity.bits());
    weft::load_minimal(in, handle, 7);
    CHECK(handle.bits() == 7);
}

struct Pos3 {
    float x, y, z;
};

Pos3 lifted(const Pos& old) {
    return {old.x, old.y, 7};
}

void conversions(const release::TemporaryDirectory& directory) {
    struct Title {
        std::string text;
    };
    struct Total {
        std::int64_t points;
    };
    const Scene old;
    weft::save(old.world, directory / "old.weft");
    weft::World world = weft::Builder()
                            .with<Pos3>("pos", weft::plain)
                            .with<Frozen>("frozen")
                            .with<Title>("title")
                            .resource<Total>("score", weft::plain)
                            .build();
    CHECK_THROWS(weft::load(world, directory / "old.weft"));

    weft::Conversions all;
    const weft::Conversions& same =
        all.convert("pos", lifted)
            .convert(
                "score",
                [factor = 10](Score score) mutable { return Total{score.points * factor++}; },
                weft::plain)
            .convert(
                "label", [](Label&& label) { return Title{std::move(label.text)}; },
                weft::serialized)
            .drop("leash")
            .drop("cache")
            .drop("scratch")
            .drop("motto");
    CHECK(&same == &all);
    weft::Conversions copy = all;
    weft::Conversions moved = std::move(copy);
    copy = moved;
    moved = std::move(copy);
    weft::load(world, directory / "old.weft", moved);
    CHECK(world.get<Pos3>(old.e[1]).z == 7 && world.get<Title>(old.e[2]).text == "third");
    CHECK(world.resource<Total>().points == 10);

    const std::vector<std::byte> packed = weft::pack(old.world, old.world.select({old.e[1]}));
    std::vector<weft::Renaming> renamings;
    CHECK(weft::merge(world, packed, all).size() == 1);
    CHECK(weft::merge(world, packed, renamings, all).size() == 1);
    CHECK(world.get<Pos3>(renamings.at(0).after).y == 4.5F);
}

void packs() {
    const weft::Renaming example{.before = Entity::from_bits(1), .after = Entity::from_bits(2)};
    const auto [before, after] = example;
    CHECK(before.bits() == 1 && after.bits() == 2 && weft::Renaming{after, before}.after == before);

    const Scene from;
    const std::vector<std::byte> packed =
        weft::pack(from.world, from.world.select({from.e[1], from.e[2]}));
    int added = 0;
    weft::World world = usual_types().on_add<Label>([&] { ++added; }).build();
    CHECK(weft::merge(world, packed).size() == 2);
    CHECK(merge(world, std::span(packed), {}).size() == 2);
    std::vector<weft::Renaming> renamings;
    const IdSet merged = weft::merge(world, packed, renamings);
    CHECK(renamings.size() == 2 && added == 3);
    CHECK(renamings.at(0).before == from.e[1] && renamings.at(1).before == from.e[2]);

    const Entity leashed = renamings.at(0).after;
    const Entity labelled = renamings.at(1).after;
    CHECK(merged == world.select({leashed, labelled}) && !world.get<Leash>(leashed).holder);
    CHECK(world.get<Label>(labelled).friends == Entities{Entity{}, leashed});
    CHECK(weft::Hierarchy(world).parent(labelled) == leashed);
    CHECK_THROWS(weft::merge(world, std::span(packed).first(packed.size() / 2)));
}

/// Whether a NumPy file has `part` in its header, and ends with these values.
template <class T>
bool npy_has(const std::filesystem::path& path, const char* part, const std::vector<T>& values) {
    const std::string file = contents(path);
    std::string data(values.size() * sizeof(T), '\0');
    std::memcpy(data.data(), values.data(), data.size());
    return file.starts_with("\x93NUMPY") && file.find(part) != std::string::npos &&
           file.ends_with(data);
}

void exports(const release::TemporaryDirectory& directory) {
    Scene scene;
    const weft::Query all = scene.world.query();
    const weft::SerialQuery backwards = all.sorted_by([](const Pos& p) { return -p.x; });
    const std::filesystem::path npy = directory / "out.npy";
    const std::filesystem::path csv = directory / "out.csv";

    weft::export_npy(all, npy, [](const Pos& p) { return double{p.y}; });
    CHECK(npy_has<double>(npy, "<f8", {2, 4.5}));
    const auto both = [](const Pos& p) { return std::array{p.x, p.y}; };
    weft::export_npy(backwards, npy, both);
    CHECK(npy_has<float>(npy, "<f4", {3, 4.5F, 1, 2}));
    weft::export_npy(all, npy, {"across", "up"}, both);
    CHECK(npy_has<float>(npy, "across", {1, 2, 3, 4.5F}));
    const std::vector<std::string> names{"id", "holder"};
    weft::export_npy(backwards, npy, names, [](Entity self, const Leash& leash) {
        return std::pair{self, leash.holder};
    });
    CHECK(npy_has<Entity>(npy, "<u8", {scene.e[1], scene.e[0]}));
    CHECK_THROWS(weft::export_npy(all, npy, {"one"}, both));

    enum class Kind : std::uint8_t { third = 3 };
    weft::export_csv(backwards, csv, {"y"}, [](const Pos& p) { return p.y; });
    CHECK(contents(csv) == "\"y\"\n4.5\n2\n");
    weft::export_csv(all, csv, {"a", "b", "c", "d", "e", "f", "g", "h"},
                     [](Entity self, const Label& label) {
                         return std::tuple{self,
                                           label.text,
                                           std::string_view("a,\"b\""),
                                           "=1",
                                           true,
                                           Kind::third,
                                           std::int8_t{-4},
                                           0.1};
                     });
    CHECK(contents(csv).ends_with("\n" + std::to_string(scene.e[2].bits()) +
                                  R"(,"third","a,""b""","'=1",1,3,-4,0.1)" + "\n"));
    CHECK_THROWS(weft::export_csv(all, csv, {"one"}, both));
}

} // namespace

int main() {
    const release::TemporaryDirectory directory;
    use_everyday_names();
    snapshots();
    rollback();
    comparisons();
    files(directory);
    serialized_types(directory);
    conversions(directory);
    packs();
    exports(directory);
    return release::exit_status();
}

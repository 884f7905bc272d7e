// Every type registers and works, whether or not Weft can see its members.

#include "support/fixtures.hpp"
#include "support/folder.hpp"

#include <weft/io.hpp>

#include <Eigen/Core>
#include <glm/gtc/quaternion.hpp>
#include <glm/mat4x4.hpp>
#include <glm/vec3.hpp>

#include <any>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <variant>

namespace odd {

using weft::Entity;

struct Pos {
    float x, y;
};
struct AnonymousUnion {
    int kind;
    union {
        int whole;
        float real;
    };
};
struct NamedUnion {
    Entity owner;
    union Either {
        int whole;
        float real;
    } either;
};
struct BitFields {
    unsigned low : 4, high : 28;
};
struct Derived : Pos {
    Entity owner;
};
struct OnlyDerived : Pos {};
struct Reference {
    const int& number;
};
struct Explicit {
    explicit Explicit(int given) : value(given) {}
    int value;
};
struct ExplicitDefault {
    explicit ExplicitDefault() = default;
    int value = 0;
};
struct HoldsExplicit {
    Entity owner;
    Explicit first;
    ExplicitDefault second;
    std::string name;
};
struct LateDefault {
    int before = 0;
    Explicit middle{1};
    Entity owner;
};
struct ExplicitAndArray {
    Explicit first;
    int more[3]; // NOLINT(modernize-avoid-c-arrays)
};
struct MoveOnly {
    std::unique_ptr<int> one;
    std::vector<std::deque<std::unique_ptr<int>>> many;
    Entity owner;
};
struct Immovable {
    std::mutex mutex;
    std::atomic<int> count;
    Entity owner;
};
struct Tree {
    Entity owner;
    std::vector<Tree> branches;
    std::map<int, Tree> named;
};
struct Anything {
    std::any any;
    std::function<void()> call;
    std::tuple<> nothing;
    void (*function)();
    int Pos::*member;
    Entity owner;
};
struct Constant {
    const int number = 0;
    mutable std::string text;
};
struct Arrays {
    char name[5000];   // NOLINT(modernize-avoid-c-arrays)
    Pos corners[2][2]; // NOLINT(modernize-avoid-c-arrays)
    std::array<Entity, 2> ends;
};
struct NoElements {
    std::array<int, 0> none;
};
struct Descriptor {
    ~Descriptor() { number = -1; }
    int number;
};
// clang-format off
struct Widest {
    char a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7,
         d0, d1, d2, d3, d4, d5, d6, d7, e0, e1, e2, e3, e4, e5, e6, e7, f0, f1, f2, f3, f4, f5, f6, f7,
         g0, g1, g2, g3, g4, g5, g6, g7, h0, h1, h2, h3, h4, h5, h6, h7;
};
struct TooWide {
    char a0, a1, a2, a3, a4, a5, a6, a7, b0, b1, b2, b3, b4, b5, b6, b7, c0, c1, c2, c3, c4, c5, c6, c7,
         d0, d1, d2, d3, d4, d5, d6, d7, e0, e1, e2, e3, e4, e5, e6, e7, f0, f1, f2, f3, f4, f5, f6, f7,
         g0, g1, g2, g3, g4, g5, g6, g7, h0, h1, h2, h3, h4, h5, h6, h7, last;
};
// clang-format on
struct Transform {
    glm::dvec3 at;
    glm::quat turn;
    glm::mat4 matrix;
    Entity owner;
};
struct Solver {
    Eigen::Vector3d force;
    Eigen::MatrixXd stiffness;
    Entity owner;
};
struct Particle {
    glm::vec3 at;
    std::string name;
};

class Account {
public:
    Account() = default;
    Account(Entity owner, int coins) : owner_(owner), coins_(coins), visits_(1) {}

    static constexpr auto members() {
        return weft::members("owner", &Account::owner_, "coins", &Account::coins_);
    }
    [[nodiscard]] std::tuple<Entity, int, int> all() const { return {owner_, coins_, visits_}; }

private:
    Entity owner_;
    int coins_ = 0;
    int visits_ = -1;
};
struct DescribedChild : Pos {
    Entity owner;
    Entity abroad;
};
struct Hidden {
    Entity abroad;
};
struct BadlyNamed {
    int a, b;
};

} // namespace odd

template <>
inline constexpr auto weft::describe<glm::vec3> =
    weft::members("x", &glm::vec3::x, "y", &glm::vec3::y, "z", &glm::vec3::z);
template <>
inline constexpr auto weft::describe<odd::Account> = odd::Account::members();
template <>
inline constexpr auto weft::describe<odd::DescribedChild> =
    weft::members("x", &odd::Pos::x, "y", &odd::Pos::y, "owner", &odd::DescribedChild::owner,
                  "abroad", weft::foreign(&odd::DescribedChild::abroad));
template <>
inline constexpr auto weft::describe<odd::Hidden> = weft::opaque;
template <>
inline constexpr auto weft::describe<odd::BadlyNamed> =
    weft::members("a", &odd::BadlyNamed::a, "a", &odd::BadlyNamed::b);

namespace test {

namespace {

/// Commits the value, moves it to another table, and returns why it cannot be hashed, if it cannot.
template <class T>
std::string use(T value) {
    World world = weft::Builder().with<T>().template with<Frozen>().build();
    const Entity e = world.insert(std::move(value));
    world.insert_all();
    world.attach(e, Frozen{});
    CHECK(world.query().with<T, Frozen>().count() == 1);
    return error_from([&] { static_cast<void>(weft::hash(world)); });
}

template <class T>
void check_opaque(T value, const char* part) {
    const std::string message = use(std::move(value));
    CAPTURE(message);
    CHECK(message.find(part) != std::string::npos);
    CHECK(message.find("weft::describe") != std::string::npos);
}

/// Whether a commit puts the real handle into the value's `owner`.
template <class T>
bool finds_owner(T value) {
    World world = weft::Builder().with<T>().template with<Frozen>().build();
    const Entity owner = value.owner = world.insert(Frozen{});
    const Entity e = world.insert(std::move(value));
    world.insert_all();
    return world.get<T>(e).owner == world.resolve(owner);
}

} // namespace

TEST_CASE("a type whose members cannot be bound is opaque, and the error says what to do") {
    static const int number = 3;
    check_opaque(odd::AnonymousUnion{}, "odd::AnonymousUnion");
    check_opaque(odd::BitFields{}, "weft::plain");
    check_opaque(odd::Derived{}, "odd::Derived");
    check_opaque(odd::OnlyDerived{}, "odd::OnlyDerived");
    check_opaque(odd::Reference{number}, "odd::Reference");
    check_opaque(odd::Explicit(1), "odd::Explicit");
    check_opaque(odd::ExplicitAndArray{odd::Explicit(1), {}}, "odd::ExplicitAndArray");
    check_opaque(odd::TooWide{}, "odd::TooWide");
    check_opaque(odd::Hidden{}, "odd::Hidden");
    check_opaque(glm::mat4(1), "glm::mat");
    check_opaque(Eigen::MatrixXd(2, 2), "Eigen::Matrix");
    check_opaque(odd::NamedUnion{}, "odd::NamedUnion.either");
    check_opaque(odd::MoveOnly{}, "odd::MoveOnly.one");
    check_opaque(odd::Transform{}, "odd::Transform.at");
    check_opaque(odd::NoElements{}, "odd::NoElements.none");
    check_opaque(odd::Descriptor{1}, "destructor");
}

TEST_CASE("the members of other aggregates are all found") {
    struct Local {
        odd::Pos at;
        std::list<std::u16string> lines;
    };
    CHECK(use(Local{}).empty());
    CHECK(use(odd::Tree{}).empty());
    CHECK(use(odd::Constant{1, "one"}).empty());
    CHECK(use(odd::Arrays{}).empty());
    CHECK(use(odd::Widest{}).empty());
    CHECK(use(odd::Particle{}).empty());
    CHECK(use(std::vector<bool>{true}).empty());
}

TEST_CASE("a handle is found beside members that are opaque") {
    CHECK(finds_owner(odd::NamedUnion{}));
    CHECK(finds_owner(odd::HoldsExplicit{{}, odd::Explicit(1), odd::ExplicitDefault(), ""}));
    CHECK(finds_owner(odd::LateDefault{}));
    CHECK(finds_owner(odd::MoveOnly{}));
    CHECK(finds_owner(odd::Anything{}));
    CHECK(finds_owner(odd::Transform{}));
    CHECK(finds_owner(odd::Solver{Eigen::Vector3d::Zero(), {}, {}}));
    CHECK(finds_owner(odd::DescribedChild{}));

    World world = weft::Builder().resource<odd::Immovable>().with<Frozen>().build();
    world.resource<odd::Immovable>().owner = world.insert(Frozen{});
    CHECK(*world.insert_all().begin() == world.resource<odd::Immovable>().owner);
}

TEST_CASE_METHOD(TemporaryFolder, "plain keeps the opaque members of a struct by their names") {
    struct Reordered {
        Entity owner;
        glm::quat turn;
        std::optional<glm::mat4> shear;
        glm::mat4 matrix;
        glm::dvec3 at;
    };
    World old = weft::Builder().with<odd::Transform>("transform", weft::plain).build();
    const Entity e = old.spawn(odd::Transform{{1, 2, 3}, {4, 5, 6, 7}, glm::mat4(8), {}});
    weft::save(old, path / "a");

    World world = weft::Builder().with<Reordered>("transform", weft::plain).build();
    weft::load(world, path / "a");
    world.get<Reordered>(e).shear = glm::mat4(9);
    weft::save(world, path / "a");
    weft::load(world, path / "a");
    const Reordered& now = world.get<Reordered>(e);
    CHECK((now.at == glm::dvec3(1, 2, 3) && now.turn == glm::quat(4, 5, 6, 7)));
    CHECK((now.matrix == glm::mat4(8) && now.shear == glm::mat4(9)));
}

TEST_CASE_METHOD(TemporaryFolder, "a described class is stored by the members that it lists") {
    const weft::Builder builder =
        weft::Builder().with<odd::Account>().with<odd::Particle>().with<odd::DescribedChild>();
    World old = builder.build();
    const Entity abroad = old.spawn(odd::Particle{{1, 2, 3}, "mote"});
    const Entity e =
        old.spawn(odd::Account(abroad, 5), odd::DescribedChild{{1, 2}, abroad, abroad});
    weft::save(old, path / "a");

    World world = builder.build();
    weft::load(world, path / "a");
    CHECK(world.get<odd::Account>(e).all() == std::tuple{abroad, 5, -1});
    world.get<odd::Particle>(abroad).at.z = 4;
    CHECK(weft::diff(old, world).value().message ==
          "odd::Particle.at.z of entity 0v1 differs: 3 and 4");

    const IdSet added = weft::merge(world, weft::pack(old, everyone(old)));
    const auto& child =
        world.get<odd::DescribedChild>(world.query().in(added).with<odd::Account>().first());
    CHECK((added.contains(child.owner) && child.abroad == abroad));
    check_error([] { static_cast<void>(weft::Builder().with<odd::BadlyNamed>().build()); },
                {"describe<odd::BadlyNamed>", "'a'"});
}

TEST_CASE("a pack refuses a handle that Weft knows of and cannot reach") {
    weft::Builder builder = weft::Builder().with<odd::Derived>("derived", weft::plain);
    const auto pack_one = [&] {
        World world = builder.build();
        world.spawn(odd::Derived{});
        static_cast<void>(weft::pack(world, everyone(world)));
    };
    check_error(pack_one, {"odd::Derived", "weft::describe"});
    builder.refs(&odd::Derived::owner);
    CHECK(error_from(pack_one).empty());
}

} // namespace test

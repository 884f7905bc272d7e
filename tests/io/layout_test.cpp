// Layouts and values that no program would write.

#include "io/decoding.hpp"
#include "io/support.hpp"

namespace test {

namespace {

using weft::detail::Kind;
using weft::detail::Layout;

/// A pack of one entity, whose one component "it" has a layout that is made by hand.
class Forgery {
public:
    /// The first node is the type's own.
    Layout& add(Kind kind, std::size_t size = 0) {
        Layout& node = graph_->emplace_back();
        node.kind = kind;
        node.size = size;
        node.is_flat = size > 0;
        return node;
    }

    template <class Number>
    void append(Number number, std::size_t times = 1) {
        for (; times > 0; --times) {
            values_.number(number);
        }
    }

    /// The error from merging it as a Skill, or with its member "junk" dropped.
    [[nodiscard]] std::string error() const {
        using namespace weft::detail;
        const Layout& root = graph_->front();
        Manifest manifest;
        manifest.contents = Contents::pack;
        manifest.components.push_back({"it",
                                       root.is_flat ? StorageMode::plain : StorageMode::memberwise,
                                       root.size,
                                       {graph_, &root}});
        manifest.tables.push_back({{sizeof(Entity)}, {{0, {values_.out.size()}}}, {}});
        FieldWriter pack{manifest.encode()};
        pack.number(std::uint64_t{1} << 32);
        pack.out.insert(pack.out.end(), values_.out.begin(), values_.out.end());

        World world = weft::Builder().with<Skill>("it").build();
        return error_from([&] {
            merge_from(world, pack.out, nullptr, nullptr, weft::Conversions().drop("it.junk"),
                       Checksums::ignored);
        });
    }

private:
    std::shared_ptr<weft::detail::LayoutGraph> graph_ =
        std::make_shared<weft::detail::LayoutGraph>();
    weft::detail::FieldWriter values_;
};

} // namespace

TEST_CASE("a hostile layout is refused before it costs time or memory") {
    Forgery forgery;
    Layout& root = forgery.add(Kind::record);
    const auto add_recursive_list = [&](const char* name) {
        Layout& list = forgery.add(Kind::list);
        list.parts = {{"", 0, &root}};
        root.parts = {{name, 0, &list}};
    };
    std::string cause;

    SECTION("none: a sound one is taken") {
        add_recursive_list("leads_to");
        forgery.append(std::uint64_t{0});
    }
    SECTION("a struct that holds itself") {
        root.parts = {{"junk", 0, &root}};
        cause = "holds itself";
    }
    SECTION("a member beyond its struct") {
        root.size = 1;
        root.is_flat = true;
        root.parts = {{"junk", ~std::size_t{0}, &forgery.add(Kind::u8, 1)}};
        cause = "makes no sense";
    }
    SECTION("an array whose size overflows") {
        Layout& array = forgery.add(Kind::array, 8);
        array.length = (std::size_t{1} << 61) + 1;
        array.parts = {{"", 0, &forgery.add(Kind::u64, 8)}};
        root.parts = {{"junk", 0, &array}};
        cause = "makes no sense";
    }
    SECTION("a long array of nothing") {
        Layout& array = forgery.add(Kind::array);
        array.length = std::size_t{1} << 60;
        array.parts = {{"", 0, &forgery.add(Kind::record)}};
        root.parts = {{"junk", 0, &array}};
        forgery.append(char{}, 100);
        cause = "end too soon";
    }
    SECTION("members that double at each level") {
        Layout* level = &root;
        for (int depth = 0; depth < 30; ++depth) {
            Layout& list = forgery.add(Kind::list);
            level->parts = {{"leads_to", 0, &list}, {"leads_to", 0, &list}};
            list.parts = {{"", 0, level = &forgery.add(Kind::record)}};
        }
        forgery.append(char{});
        cause = "both become";
    }
    SECTION("too many parts") {
        for (int i = 0; i < 5000; ++i) {
            root.parts.push_back({"junk", 0, &forgery.add(Kind::u8, 1)});
        }
        cause = "too many parts";
    }
    SECTION("a list that is longer than its bytes") {
        add_recursive_list("leads_to");
        forgery.append(std::uint64_t{1} << 40);
        cause = "longer than its bytes";
    }
    SECTION("lists within lists that each claim all the bytes") {
        add_recursive_list("leads_to");
        forgery.append(std::uint64_t{70'000}, 10'000);
        cause = "longer than its bytes";
    }
    SECTION("lists within lists without end") {
        add_recursive_list(GENERATE("leads_to", "junk"));
        forgery.append(std::uint64_t{1}, 100'000);
        cause = "1,000 deep";
    }
    const std::string error = forgery.error();
    CAPTURE(error);
    CHECK((cause.empty() ? error.empty() : error.find(cause) != std::string::npos));
}

} // namespace test

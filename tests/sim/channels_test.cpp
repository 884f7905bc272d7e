#include "schedule/support.hpp"

#include <weft/sim/contest.hpp>
#include <weft/sim/events.hpp>
#include <weft/sim/mailbox.hpp>

#include <cmath>

namespace test {

namespace {

using weft::Sender;
using Numbers = weft::Events<int>;
using Mail = weft::Mailbox<std::string>;
struct Seats : weft::Contest<int> {};

struct Post {
    template <class Channel = Numbers>
    [[nodiscard]] auto received() {
        return std::vector(world.resource<Channel>().begin(), world.resource<Channel>().end());
    }

    World world = builder()
                      .resource<Numbers>()
                      .resource<weft::Events<Counted>>()
                      .resource<Mail>()
                      .resource<Seats>()
                      .on_add<Mortal>([](const Number& n, Sender<Numbers> to) { to.send(n.value); })
                      .shake()
                      .build();
};

} // namespace

TEST_CASE_METHOD(Post,
                 "events arrive in serial order when their pass ends, and stay until cleared") {
    populate(world, 5000);
    const auto send_odd = [](const Number& n, Sender<Numbers> to, Res<const Numbers> before) {
        if (n.value % 2 == 1) {
            to.send(n.value + int(before->size()));
        }
    };
    world.iterate(send_odd);
    CHECK(received() == sequence(5000, [](int n) { return n % 2 == 1; }));
    world.iterate(send_odd);
    CHECK(received().back() == 4999 + 2500);

    world.resource<Numbers>().clear();
    populate(world, 3, Mortal{}); // A hook sends too.
    world.access([](Sender<Numbers> to) { to.send(7); });
    CHECK(received() == std::vector{0, 1, 2, 7});
}

TEST_CASE("a large delivery, which the workers copy, follows what was there") {
    World world = builder().resource<Numbers>().build();
    populate(world, 400'000);
    world.access([](Sender<Numbers> to) { to.send(0); });
    world.iterate([](const Number& n, Sender<Numbers> to) { to.send(n.value + 1); });
    CHECK(std::ranges::equal(world.resource<Numbers>(), sequence(400'001)));
}

TEST_CASE_METHOD(Post, "what a pass or a step sent is dropped if it throws") {
    populate(world, 100);
    bool fail = true;
    const auto send = [&](const Number& n, Sender<weft::Events<Counted>> to) {
        to.send(Counted{n.value});
        if (fail && n.value == 50) {
            throw std::out_of_range("planted");
        }
    };
    Schedule frame(world);
    frame.system("send", send);
    CHECK_THROWS_AS(world.iterate(send), std::out_of_range);
    CHECK_THROWS_AS(frame.run(1), std::out_of_range);
    CHECK(Counted::living == 0);

    fail = false;
    frame.run(1);
    CHECK(Counted::living == 100);
}

TEST_CASE_METHOD(Post, "a schedule orders senders and readers as they were added") {
    populate(world, 2000, Health{});
    Schedule frame(world);
    std::vector<std::size_t> seen;
    const auto look = [&](Res<Numbers> numbers) { seen.push_back(numbers->size()); };
    frame.job("before", look);
    frame.system("first", [](const Number& n, Sender<Numbers> to) { to.send(n.value); });
    frame.system("fused with it", [](Health& h) { ++h.now; });
    frame.system("second", [](const Number& n, Sender<Numbers> to) { to.send(2000 + n.value); });
    frame.system("reader", [](Health& h, Res<const Numbers> all) { h.now = int(all->size()); });
    frame.job("after", look);
    frame.run(1);

    CHECK(seen == std::vector<std::size_t>{0, 4000});
    CHECK(received() == sequence(4000));
    CHECK(world.iterate([](const Health& h) { return h.now != 4000; }).empty());
    CHECK(has(frame.graph(), "Events<int>"));
}

TEST_CASE_METHOD(Post, "each entity reads its own mail in serial order") {
    const std::vector<Entity> all = handles(populate(world, 1000, Health{}));
    world.iterate([&](const Number& n, Sender<Mail> mail) {
        if (n.value % 100 < 3) {
            mail.send({all[std::size_t(n.value % 100)], std::to_string(n.value / 100)});
        }
    });
    // Too little to be indexed at once, so the readers do that.
    world.access([&](Sender<Mail> mail) { mail.send({all[1], "!"}); });

    const std::vector<std::string> read = world.query().collect([](Entity e, Res<const Mail> mail) {
        std::string text;
        for (const std::string& message : (*mail)[e]) {
            text += message;
        }
        return text;
    });
    CHECK(std::vector(read.begin(), read.begin() + 4) ==
          std::vector<std::string>{"0123456789", "0123456789!", "0123456789", ""});

    Mail& mail = world.resource<Mail>();
    CHECK(numbers(world, world.select(mail.targets())) == std::vector{0, 1, 2});
    CHECK(received<Mail>().back().target == all[1]);
    const Mail copy = mail;
    mail.clear();
    CHECK(mail[all[1]].empty());
    CHECK(copy[all[1]].size() == 11);
}

TEST_CASE_METHOD(Post, "the highest bid wins, and the first among equals") {
    const std::vector<Entity> all = handles(populate(world, 3000));
    world.iterate([](Entity e, const Number& n, Sender<Seats> seats) {
        const int round = n.value / 100;
        seats.send({n.value % 100, e, round == 0 ? std::nan("") : round % 10});
    });
    const IdSet winners = world.iterate([](Entity e, const Number& n, Res<const Seats> seats) {
        return seats->winner(n.value % 100) == e;
    });
    CHECK(numbers(world, winners) == sequence(1000, [](int n) { return n >= 900; }));

    Seats& seats = world.resource<Seats>();
    CHECK(seats.winning_bid(5)->priority == 9);
    CHECK(seats.winner(100) == Entity{});
    seats.send({5, all[0], 10});
    CHECK(seats.winner(5) == all[0]);
}

TEST_CASE_METHOD(Post,
                 "a Sender is refused outside its closure's thread, and if it is unregistered") {
    world.access([](Sender<Numbers> to) {
        std::string message;
        on_threads(1, [&](int) { message = error_from([&] { to.send(1); }); });
        CHECK(has(message, "outside its closure"));
    });
    check_error([&] { world.access([](Sender<weft::Events<char>>) {}); },
                {".resource<weft::Events<char>"});
}

TEST_CASE("a channel that is read between direct sends answers as one that is read at the end") {
    weft::Mailbox<int> mail;
    weft::Contest<int> contest;
    const auto target = [](int i) { return Entity::from_bits(std::uint64_t(1 + i * 7 % 13)); };
    for (int i = 0; i < 300; ++i) {
        mail.send({target(i), i});
        contest.send({i % 11, target(i), double(i * 5 % 17)});
        const auto fresh_mail = mail;
        const auto fresh_contest = contest;
        for (int other = 0; other < 13; ++other) {
            REQUIRE(std::ranges::equal(mail[target(other)], fresh_mail[target(other)]));
            REQUIRE(contest.winner(other) == fresh_contest.winner(other));
        }
        REQUIRE(mail.targets() == fresh_mail.targets());
    }
}

TEST_CASE("letters and bids can be sent without braces") {
    World world = builder().resource<Mail>().resource<Seats>().build();
    const Entity e = world.spawn(Number{});
    world.resource<Mail>().send(e, "first");
    world.resource<Seats>().send(7, e);
    world.iterate([](Entity self, Sender<Mail> mail, Sender<Seats> seats) {
        mail.send(self, {'n', 'e', 'x', 't'});
        seats.send(7, self, 2);
    });
    CHECK(std::ranges::equal(world.resource<Mail>()[e], std::array{"first", "next"}));
    CHECK(world.resource<Seats>().winning_bid(7)->priority == 2);
}

} // namespace test

#include "contacts/model.hpp"

#include "state_hash.hpp"

#include <weft/bulk.hpp>
#include <weft/sim/events.hpp>
#include <weft/sim/rng.hpp>

#include <numeric>

namespace contacts {

namespace {

using weft::Entity;
using NewContacts = weft::Events<NewContact>;

} // namespace

weft::Builder Share::builder() const {
    weft::Builder builder;
    return builder.with<Person>();
}

void Share::link(weft::World& world, std::vector<NewContact>&& contacts) {
    if (handles_.empty()) {
        handles_.resize(world.size());
        world.iterate(
            [&](Entity entity, const Person& person) { handles_[person.value] = entity; });
    }
    const weft::Stage stage = world.stage();
    for (const NewContact& contact : contacts) {
        stage.link(handles_[contact.source.value], handles_[contact.target.value], contact.value);
    }
    world.insert_all();
}

Epidemic::Epidemic(Share& share, const Settings& settings)
    : share_(&share), settings_(settings), world_(share.builder()
                                                      .toggled<Susceptible>()
                                                      .toggled<Infected>()
                                                      .toggled<Recovered>()
                                                      .relation<Contact>({.symmetric = true})
                                                      .resource<NewContacts>()
                                                      .resource<Germs>()
                                                      .seed(settings.seed)
                                                      .build()),
      is_dead_(settings.people) {
    const std::pair own = share.divide(settings.people);
    weft::spawn_n(world_, own.second - own.first, [&](std::size_t i) {
        return std::pair{Person{own.first + i}, Susceptible{}};
    });
    const weft::IdSet cases =
        world_.iterate([](const Person& person) { return person.value < first_cases; });
    world_.attach(cases, Infected{});
    world_.detach<Susceptible>(cases);

    world_.iterate([&](weft::Sender<NewContacts> contacts, weft::Rng rng) {
        for (auto links = static_cast<int>(settings.degree / 2 + rng.uniform()); links > 0;
             --links) {
            contacts.send(any_two(rng));
        }
    });
    make_new_contacts();
}

/// Both ends are drawn at random, so each person's number of contacts follows Poisson's law.
NewContact Epidemic::any_two(weft::Rng& rng) const {
    for (;;) {
        const std::uint64_t a = rng.below(settings_.people);
        const std::uint64_t b = rng.below(settings_.people);
        if (a != b && !is_dead_[a] && !is_dead_[b]) {
            // If a pair is drawn twice in a day, it does not matter which comes last.
            weft::Rng pair(settings_.seed, day_, std::min(a, b), std::max(a, b));
            return {{a}, {b}, {pair.chance(settings_.transmission)}};
        }
    }
}

void Epidemic::make_new_contacts() {
    auto& contacts = world_.resource<NewContacts>();
    share_->link(world_, {contacts.begin(), contacts.end()});
    contacts.clear();
}

void Epidemic::live_a_day() {
    ++day_;
    const weft::IdSet cases = world_.query().with<Infected>().ids();
    const weft::IdSet caught = infect_contacts(cases);
    bury(world_.iterate_ids(cases, [&](weft::Rng rng) { return rng.chance(settings_.fatality); }));
    world_.attach(cases, Recovered{});
    world_.detach<Infected>(cases);
    world_.attach(caught, Infected{});
    world_.detach<Susceptible>(caught);
    if (settings_.rewire > 0) {
        rewire();
    }
}

weft::IdSet Epidemic::infect_contacts(const weft::IdSet& cases) {
    world_.iterate_ids(cases,
                       [](Entity person, weft::Links<Contact> contacts, weft::Sender<Germs> germs) {
                           for (const auto& [other, contact] : contacts.from(person)) {
                               if (contact.transmits) {
                                   germs.send(other, Germ{});
                               }
                           }
                       });
    share_->deliver_germs(world_);
    const weft::IdSet exposed = world_.select(world_.resource<Germs>().targets());
    world_.resource<Germs>().clear();
    return world_.query().in(exposed).with<Susceptible>().ids();
}

void Epidemic::bury(const weft::IdSet& dying) {
    const std::vector<std::uint64_t> all = share_->gather(
        world_.query().in(dying).collect([](const Person& person) { return person.value; }));
    for (const std::uint64_t person : all) {
        is_dead_[person] = true;
    }
    deaths_ += all.size();
    world_.remove(dying);
    if (!all.empty()) {
        share_->drop_contacts_of_dead(world_);
    }
}

void Epidemic::rewire() {
    weft::Relation<Contact>(world_).each([&](Entity a, Entity b, const Contact&, weft::Stage stage,
                                             weft::Sender<NewContacts> contacts, weft::Rng rng) {
        if (rng.chance(settings_.rewire)) {
            stage.unlink<Contact>(a, b);
            contacts.send(any_two(rng));
        }
    });
    make_new_contacts();
}

std::uint64_t Epidemic::total(std::uint64_t own) {
    const std::vector<std::uint64_t> parts = share_->gather({own});
    return std::accumulate(parts.begin(), parts.end(), std::uint64_t{0});
}

std::size_t Epidemic::count_links() {
    return total(weft::Relation<Contact>(world_).size());
}

std::uint64_t Epidemic::hash() {
    const auto hash_of = [](const auto&... values) {
        example::StateHash hash;
        hash.add(values...);
        return hash.value();
    };
    const auto of_person = [&](Entity entity, const Person& person, const Recovered* recovered,
                               weft::Links<Contact> contacts, weft::View<const Person> people) {
        std::uint64_t of_contacts = 0;
        for (const auto& [other, contact] : contacts.from(entity)) {
            of_contacts += hash_of(people.get<Person>(other));
        }
        return hash_of(person, int{recovered != nullptr}, of_contacts);
    };
    return total(world_.query().reduce(std::uint64_t{0}, of_person, std::plus{}));
}

} // namespace contacts

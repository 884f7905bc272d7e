#include "contacts/run.hpp"

#include "progress.hpp"
#include "state_hash.hpp"

#include <cstdio>
#include <optional>

namespace contacts {

Options::Options(example::Program& program) {
    Settings& s = settings;
    program.number("--people", s.people, "The population, first cases included", first_cases,
                   100'000'000);
    program.number("--degree", s.degree, "A person's contacts, on average", 0, 1000);
    program.number("--transmission", s.transmission, "The chance that a case infects a contact", 0,
                   1);
    program.number("--rewire", s.rewire, "The share of the links that each day replaces", 0, 1);
    program.number("--fatality", s.fatality, "The chance that a case dies", 0, 1);
    program.number("--seed", s.seed, "Seed for the network, and for who is infected");
    program.file("--csv", csv, "Write each day's counts");
}

void run(Share& share, const Options& options, Reports reports) {
    Epidemic epidemic(share, options.settings);
    example::Inspection inspection(options.inspect, epidemic.world());
    std::optional<example::Progress> progress;
    if (reports == Reports::yes) {
        progress.emplace(options.csv,
                         std::vector<std::string>{"day", "susceptible", "infected", "recovered",
                                                  "dead", "links"},
                         0);
    }
    for (;; epidemic.live_a_day()) {
        const std::size_t infected = epidemic.count<Infected>();
        const std::initializer_list<double> counts{
            static_cast<double>(epidemic.count<Susceptible>()), static_cast<double>(infected),
            static_cast<double>(epidemic.count<Recovered>()),
            static_cast<double>(epidemic.deaths()),
            options.csv.empty() ? 0 : static_cast<double>(epidemic.count_links())};
        if (progress) {
            progress->add(epidemic.day(), counts);
        }
        if (infected == 0) {
            break;
        }
        inspection.poll();
    }

    const std::size_t people = options.settings.people;
    const std::size_t links = epidemic.count_links();
    const std::size_t spared = epidemic.count<Susceptible>();
    example::StateHash hash;
    hash.add(epidemic.hash());
    if (progress) {
        std::printf("people=%zu links=%zu days=%zu deaths=%zu attack_rate=%.6f hash=%s\n", people,
                    links, epidemic.day(), epidemic.deaths(),
                    1 - static_cast<double>(spared) / static_cast<double>(people),
                    hash.text().c_str());
    }
}

} // namespace contacts

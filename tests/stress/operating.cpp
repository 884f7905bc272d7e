#include "operating.hpp"

#include "operations/operations.hpp"
#include "random.hpp"
#include "support/joining_thread.hpp"
#include "world/validate.hpp"

#include <list>

namespace stress {

namespace {

void operate(Monitor& monitor, operations::Operand& operand, std::uint64_t seed, int count) {
    using operations::Operation;
    Random random(seed);
    for (int i = 0; i < count; ++i) {
        const Operation& operation = operations::all()[random.next() % operations::all().size()];
        try {
            if (operation.kind == Operation::Kind::unclaimed) {
                operand.world.edit([&](weft::World& /*world*/) { operation(operand); });
            } else if (operation.kind != Operation::Kind::replacing) { // `copying` has those.
                operation(operand);
            }
        } catch (const weft::Error& error) {
            const std::string_view why = error.what();
            const auto says = [&](const char* words) { return why.find(words) != why.npos; };
            if (!says("is dead") && !says("expired") && !says("has not ended")) {
                monitor.fail(operation.name + (": " + std::string(why)));
            }
        }
        monitor.count_operation();
    }
}

} // namespace

void run_operating_episode(Monitor& monitor, int threads, std::uint64_t seed) {
    weft::World world = operations::builder(threads).build();
    std::list<operations::Operand> operands;
    for (int i = 0; i < threads; ++i) {
        operands.emplace_back(world, "");
    }
    {
        std::vector<test::JoiningThread> players;
        for (operations::Operand& operand : operands) {
            players.emplace_back(
                [&, own_seed = ++seed] { operate(monitor, operand, own_seed, 1 + 400 / threads); });
        }
    }
    weft::detail::validate(world);
    for (const operations::Operand& operand : operands) {
        monitor.check(operand.all.size() == 10, "conservation: an operation took another's entity");
    }
}

} // namespace stress

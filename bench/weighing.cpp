#include "weighing.hpp"

#include <chrono>
#include <fstream>
#include <malloc.h>
#include <spawn.h>
#include <stdexcept>
#include <sys/wait.h>
#include <unistd.h>

namespace bench {
namespace {

double resident_bytes() {
#if defined(__GLIBC__)
    malloc_trim(0);
#endif
    double mapped = 0;
    double pages = 0;
    if (!(std::ifstream("/proc/self/statm") >> mapped >> pages)) {
        throw std::runtime_error("the memory case needs /proc/self/statm");
    }
    return pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

} // namespace

double seconds_for(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double bytes_for(const std::function<void()>& work) {
    const double before = resident_bytes();
    work();
    return std::max(resident_bytes() - before, 1.0);
}

void compile(std::vector<std::string> arguments) {
    const std::string source = arguments.front();
    arguments.insert(arguments.begin(),
                     {WEFT_BENCH_COMPILER, "-std=c++20", "-O2", "-c", "-o", "/dev/null"});
    std::erase(arguments, "-I");
    std::vector<char*> pointers;
    for (std::string& argument : arguments) {
        pointers.push_back(argument.data());
    }
    pointers.push_back(nullptr);
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0) {
        throw std::runtime_error("the compile case could not run " + arguments[0] + " on " +
                                 source);
    }
}

} // namespace bench

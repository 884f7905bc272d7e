#include "platform/platform.hpp"

#include <weft/error.hpp>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

namespace weft::detail {

namespace {

// Comparing type_info objects would be simpler, but with clang and libstdc++ that takes the
// private types of two files to be one. So look for the marks that they leave in a name.
bool is_private(const ComponentType& type) {
    const std::string_view mangled = type.info->name();
    const bool unnamed = mangled.find("_GLOBAL__N") != std::string_view::npos ||
                         mangled.find('$') != std::string_view::npos ||
                         mangled.find("._") != std::string_view::npos;
    // A local class starts with 'Z', and an 'L' before a length says that its function is static.
    bool in_static_function = false;
    for (std::size_t i = 1; mangled.starts_with('Z') && i + 1 < mangled.size(); ++i) {
        in_static_function |= mangled[i] == 'L' && mangled[i + 1] >= '1' && mangled[i + 1] <= '9';
    }
    return unnamed || in_static_function;
}

} // namespace

std::size_t last_cache_bytes() {
    long bytes = 0;
#if defined(_SC_LEVEL3_CACHE_SIZE)
    bytes = sysconf(_SC_LEVEL3_CACHE_SIZE);
#endif
    return bytes > 0 ? static_cast<std::size_t>(bytes) : std::size_t{32} << 20;
}

ThreadExitHook::ThreadExitHook(void (*on_exit)(void*)) {
    pthread_key_t key{};
    if (pthread_key_create(&key, on_exit) != 0) {
        throw Error("weft: the process has no thread-specific key left");
    }
    key_ = key;
}

ThreadExitHook::~ThreadExitHook() {
    pthread_key_delete(static_cast<pthread_key_t>(key_));
}

void ThreadExitHook::arm(void* argument) const {
    // Any other failure means that the key is deleted: the process is ending.
    if (pthread_setspecific(static_cast<pthread_key_t>(key_), argument) == ENOMEM) {
        throw std::bad_alloc();
    }
}

std::string type_name(const ComponentType& type) {
    const std::unique_ptr<char, decltype(&std::free)> readable(
        abi::__cxa_demangle(type.info->name(), nullptr, nullptr, nullptr), &std::free);
    return readable ? readable.get() : type.info->name();
}

bool same_type(const ComponentType& a, const ComponentType& b) {
    return a.info == b.info || (*a.info == *b.info && !is_private(a));
}

} // namespace weft::detail

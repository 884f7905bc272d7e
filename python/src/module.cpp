// weft._core, which the package wraps. Python checks and converts all values, and this part moves
// their bytes.

#include "shared_world.hpp"

#include <weft/io/compare.hpp>
#include <weft/io/file.hpp>

#include <pybind11/stl/filesystem.h>

namespace weft::binding {

namespace {

void translate_error(
    std::exception_ptr thrown) { // NOLINT(performance-unnecessary-value-param): pybind11's form.
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const std::string_view text = error.what();
        const py::object cause = py::bytes(text.substr(text.starts_with("weft: ") ? 6 : 0))
                                     .attr("decode")("utf-8", "replace");
        PyErr_SetObject(py::module_::import("weft._layout").attr("Error").ptr(), cause.ptr());
    }
}

void bind_all(py::module_& module) {
    py::register_exception_translator(&translate_error);
    WorldClass world(module, "World");
    bind_types(module, world);
    bind_changes(world);
    bind_columns(module, world);
    bind_running(module);

    world.def("save", [](SharedWorld& shared, const std::filesystem::path& path) {
        shared.use([&] { save(shared.world, path); });
    });
    world.def("load", [](SharedWorld& shared, const std::filesystem::path& path) {
        shared.use([&] { load(shared.world, path); });
    });
    world.def("hash", [](SharedWorld& shared) {
        std::uint64_t result = 0;
        shared.use([&] { result = hash(shared.world); });
        return result;
    });
}

} // namespace

} // namespace weft::binding

PYBIND11_MODULE(_core, module) {
    weft::binding::bind_all(module);
}

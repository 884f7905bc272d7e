add_library(weft_io
    compare.cpp
    cursors_part.cpp
    decoding.cpp
    encoding.cpp
    export.cpp
    export_members.cpp
    file.cpp
    files.cpp
    hook_replay.cpp
    links_part.cpp
    manifest.cpp
    outside.cpp
    pack.cpp
    placement.cpp
    read_plan.cpp
    resources_part.cpp
    saved_world.cpp
    snapshot.cpp
    stand_in_containers.cpp
    state_parts.cpp
    stored_layout.cpp
    stored_memories.cpp
    stored_objects.cpp
    stored_relations.cpp
    stored_value.cpp
    type_mapping.cpp
    unfinished_frame.cpp
    value_reader.cpp
    value_writer.cpp
    values.cpp
)
if(WIN32)
    target_sources(weft_io PRIVATE ../platform/files_windows.cpp)
    target_compile_definitions(weft_io PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
    # Or the macros of <windows.h> would reach the other sources.
    set_source_files_properties(../platform/files_windows.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
    target_sources(weft_io PRIVATE ../platform/files_posix.cpp)
endif()
add_library(weft::io ALIAS weft_io)
weft_module(weft_io)
set_target_properties(weft_io PROPERTIES EXPORT_NAME io)

target_include_directories(weft_io PRIVATE ..)
target_link_libraries(weft_io PUBLIC weft::weft cereal::cereal)
# Compiled in from its header, so that users have nothing more to link.
target_include_directories(weft_io SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(weft_io PRIVATE XXH_INLINE_ALL)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # With AVX-512, g++ 12 warns of its own intrinsics wherever xxHash uses them.
    set_source_files_properties(manifest.cpp PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)
endif()

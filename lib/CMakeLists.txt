add_library(weft
    change/bulk.cpp
    change/link_plan.cpp
    change/local_values.cpp
    change/one_row.cpp
    change/permutation.cpp
    change/replacement.cpp
    change/reservations.cpp
    change/toggle_plan.cpp
    change/transaction.cpp
    change/transaction_sets.cpp
    change/upkeep.cpp
    commit/command_fold.cpp
    commit/commit.cpp
    commit/provisional_map.cpp
    commit/references.cpp
    commit/short_commit.cpp
    dynamic/entities.cpp
    dynamic/pass.cpp
    dynamic/type.cpp
    dynamic/value.cpp
    exec/bias.cpp
    exec/job_shares.cpp
    exec/parallel_rows.cpp
    exec/partitioner.cpp
    exec/shaker.cpp
    exec/task_graph.cpp
    exec/workers.cpp
    exec/world_lock.cpp
    frames/channels.cpp
    frames/clocks.cpp
    links/border_rules.cpp
    links/cascade.cpp
    links/hierarchy.cpp
    links/levels.cpp
    links/link_commands.cpp
    links/link_forecast.cpp
    links/link_runner.cpp
    links/relation.cpp
    observe/cursors.cpp
    observe/hook_queue.cpp
    observe/observers.cpp
    pass/binding.cpp
    pass/chunk_runner.cpp
    pass/closure_ranges.cpp
    pass/kernel_call.cpp
    pass/match_list.cpp
    pass/pass.cpp
    pass/pass_plan.cpp
    pass/plain_pass.cpp
    pass/query.cpp
    pass/shuffler.cpp
    platform/platform.cpp
    platform/type_names.cpp
    platform/waiting.cpp
    schedule/bound_step.cpp
    schedule/frame_run.cpp
    schedule/fused_group.cpp
    schedule/plan.cpp
    schedule/publications.cpp
    schedule/reports.cpp
    schedule/schedule_record.cpp
    schedule/schedule_state.cpp
    schedule/state_stack.cpp
    schedule/steps.cpp
    sets/id_set.cpp
    sets/sets.cpp
    sim/buckets.cpp
    sim/cell_list.cpp
    sim/cells.cpp
    sim/kd_tree.cpp
    sim/lattice.cpp
    sim/portable_math.cpp
    sim/properties.cpp
    sim/reorder.cpp
    sim/rng.cpp
    sim/sample.cpp
    sim/series.cpp
    sim/series_file.cpp
    sim/trajectory.cpp
    sim/vtk.cpp
    sim/work.cpp
    staging/command_queue.cpp
    staging/command_writer.cpp
    staging/prefab.cpp
    staging/prefab_staging.cpp
    staging/prefab_tree.cpp
    staging/stage.cpp
    storage/adjacency.cpp
    storage/column.cpp
    storage/column_directory.cpp
    storage/entity_index.cpp
    storage/link_table.cpp
    storage/memory_pool.cpp
    storage/resources.cpp
    storage/row_set.cpp
    storage/storage.cpp
    storage/table.cpp
    storage/toggled_columns.cpp
    storage/write_log.cpp
    types/copying.cpp
    types/handles.cpp
    types/layout.cpp
    types/numbers.cpp
    types/registry.cpp
    types/run_time_type.cpp
    world/core.cpp
    world/draft.cpp
    world/guards.cpp
    world/printing.cpp
    world/world.cpp
)
add_library(weft::weft ALIAS weft)

target_include_directories(weft
    PUBLIC
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    PRIVATE .)
target_compile_features(weft PUBLIC cxx_std_20)
# No public header includes TBB, but programs that embed Weft set its limits and share its arenas.
target_link_libraries(weft PUBLIC TBB::tbb Threads::Threads)
weft_module(weft)

# Two units: one has all that a single call runs through, so that the compiler can inline it.
set_target_properties(weft PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources weft SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP running)
list(FILTER sources EXCLUDE REGEX "^(dynamic|exec|platform|schedule|sim)/|^types/(copying|handles|layout|numbers|run_time_type)|^world/draft")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP structure)

set_source_files_properties(platform/waiting.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # <windows.h>

# The sources are compiled as a few large units, in which g++ would soon stop inlining.
target_compile_options(weft PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=150>)

# Describes a set and a world, for the GDB printers, in a release build too.
if(NOT MSVC)
    set_source_files_properties(sets/sets.cpp PROPERTIES
        COMPILE_OPTIONS "-g;$<$<CXX_COMPILER_ID:Clang,AppleClang>:-fstandalone-debug>")
endif()

# A vector loop and its tail fuse multiply-add differently, so with fusing on, results would depend
# on where a pass was split.
if(WEFT_EXPORT_FP_CONTRACT)
    target_compile_options(weft PUBLIC $<$<COMPILE_LANGUAGE:CXX>:${weft_no_fusing_flag}>)
endif()

if(WEFT_BUILD_IO)
    add_subdirectory(io)
endif()
if(WEFT_BUILD_JSON)
    add_subdirectory(json)
endif()
if(WEFT_BUILD_INSPECTOR)
    add_subdirectory(inspector)
endif()
if(WEFT_BUILD_MPI)
    add_subdirectory(mpi)
endif()

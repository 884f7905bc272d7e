add_library(weft
    exec/bound_kernel.cpp
    exec/claims.cpp
    exec/itinerary.cpp
    exec/pacer.cpp
    exec/shake.cpp
    exec/sweep.cpp
    exec/task_graph.cpp
    exec/tour.cpp
    exec/workers.cpp
    schedule/agenda.cpp
    schedule/agenda_visit.cpp
    schedule/bound_step.cpp
    schedule/bound_step_run.cpp
    schedule/capture.cpp
    schedule/captured_sets.cpp
    schedule/dot.cpp
    schedule/plan.cpp
    schedule/plan_run.cpp
    schedule/quoting.cpp
    schedule/schedule.cpp
    schedule/standing_pass.cpp
    schedule/state_stack.cpp
    schedule/step.cpp
    schedule/step_list.cpp
    schedule/strand.cpp
    schedule/trace.cpp
    schedule/weave.cpp
    sim/buckets.cpp
    sim/cells.cpp
    sim/postbox.cpp
    sim/reorder.cpp
    sim/rng.cpp
    sim/sieve.cpp
    sim/sift.cpp
    storage/block_stamps.cpp
    storage/column.cpp
    storage/entity_index.cpp
    storage/forest.cpp
    storage/hole_filling.cpp
    storage/registry.cpp
    storage/resources.cpp
    storage/row_block.cpp
    storage/row_moves.cpp
    storage/row_set.cpp
    storage/storage.cpp
    storage/table.cpp
    storage/tables.cpp
    storage/type_name.cpp
    world/births.cpp
    world/builder.cpp
    world/core.cpp
    world/extras/bulk.cpp
    world/extras/changes.cpp
    world/extras/get_or_create.cpp
    world/extras/hierarchy.cpp
    world/extras/lookup.cpp
    world/guards.cpp
    world/held_sets.cpp
    world/id_set.cpp
    world/key.cpp
    world/observers.cpp
    world/pass.cpp
    world/printing.cpp
    world/query.cpp
    world/references.cpp
    world/set_state.cpp
    world/stage.cpp
    world/staging/block_pool.cpp
    world/staging/inbox.cpp
    world/staging/outbox.cpp
    world/staging/segment.cpp
    world/staging/stager.cpp
    world/staging/writer.cpp
    world/structure/arrivals.cpp
    world/structure/commit.cpp
    world/structure/edits.cpp
    world/structure/eviction.cpp
    world/structure/notices.cpp
    world/structure/removal.cpp
    world/structure/reshaping.cpp
    world/structure/shrink.cpp
    world/structure/spawning.cpp
    world/structure/transfers.cpp
    world/thread_state.cpp
    world/world.cpp
    world/world_link.cpp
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

# Describes a set and a world, for the GDB printers, in a release build too.
set_source_files_properties(world/set_state.cpp PROPERTIES
    COMPILE_OPTIONS "-g;$<$<CXX_COMPILER_ID:Clang>:-fstandalone-debug>")

# A vector loop and its tail fuse multiply-add differently, so with fusing on, results would depend
# on where a pass was split.
if(WEFT_EXPORT_FP_CONTRACT)
    target_compile_options(weft PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
endif()

if(WEFT_BUILD_IO)
    add_subdirectory(io)
endif()
if(WEFT_BUILD_MPI)
    add_subdirectory(mpi)
endif()

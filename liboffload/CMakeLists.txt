offload_add_component(offload_core
  core/BackgroundWork.cpp
  core/CompilerModule.cpp
  core/Context.cpp
  core/Copy.cpp
  core/Device.cpp
  core/Diversion.cpp
  core/ErrorStore.cpp
  core/Event.cpp
  core/Failure.cpp
  core/FailureInbox.cpp
  core/Fence.cpp
  core/Fill.cpp
  core/Graph.cpp
  core/GraphLaunch.cpp
  core/Handles.cpp
  core/HeldWork.cpp
  core/ImageChoice.cpp
  core/Launch.cpp
  core/Lifecycle.cpp
  core/Location.cpp
  core/Marker.cpp
  core/Platform.cpp
  core/Program.cpp
  core/Queue.cpp
  core/QueueFailure.cpp
  core/QueueProgress.cpp
  core/QueueSet.cpp
  core/Reflection.cpp
  core/Runtime.cpp
  core/ShapeBounds.cpp
  core/StoredLaunch.cpp
  core/ThreadPins.cpp
  core/Timeline.cpp
  core/TraceFile.cpp
  memory/AddressMap.cpp
  memory/BlockPool.cpp
  memory/ContextMemory.cpp
  memory/FreeWatches.cpp
  memory/KeptBlocks.cpp
  memory/Registrations.cpp
  memory/Staging.cpp
  api/Contexts.cpp
  api/Devices.cpp
  api/EntryPoints.cpp
  api/Errors.cpp
  api/Graphs.cpp
  api/ImplicitContexts.cpp
  api/Launches.cpp
  api/Memory.cpp
  api/Platforms.cpp
  api/Pools.cpp
  api/Programs.cpp
  api/Queues.cpp
  api/Result.cpp
  api/Trace.cpp
  api/Transfers.cpp)
target_include_directories(offload_core PUBLIC . "${PROJECT_BINARY_DIR}/generated")
target_link_libraries(offload_core PUBLIC offload_plugin_common)
# As one unit it builds several times faster, and the hot paths inline across files.
set_target_properties(offload_core PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)

add_library(offload SHARED "${PROJECT_SOURCE_DIR}/plugins/Plugins.cpp")
add_library(Offload::offload ALIAS offload)
set_target_properties(offload PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden LINK_DEPENDS "${PROJECT_BINARY_DIR}/generated/api/exports.map")
target_link_libraries(offload PUBLIC offload_headers
  PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,offload_core>" offload_plugins)
# nodelete: our threads and exit handler must not outlive our code.
target_link_options(offload PRIVATE
  "LINKER:--version-script=${PROJECT_BINARY_DIR}/generated/api/exports.map" LINKER:-z,nodelete LINKER:--as-needed)
if(NOT OFFLOAD_SANITIZE)
  # A C program then starts without the C++ library, and a vendor's library may bring any version of it.
  target_link_options(offload PRIVATE -static-libstdc++ -static-libgcc LINKER:--no-undefined)
endif()

add_subdirectory(compat)

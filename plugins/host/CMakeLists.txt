offload_add_component(offload_plugin_host
  HostPlugin.cpp
  HostProgram.cpp
  HostQueue.cpp
  Job.cpp
  JobQueue.cpp
  LaunchJobs.cpp
  Machine.cpp
  MemoryJobs.cpp
  Pages.cpp
  Scheduler.cpp
  SharedObject.cpp
  StackOverflow.cpp)
set_target_properties(offload_plugin_host PROPERTIES UNITY_BUILD ${OFFLOAD_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(offload_plugin_host PUBLIC offload_plugin_common)

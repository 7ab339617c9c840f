offload_add_component(offload_plugin_host
  HostImage.cpp
  HostPlugin.cpp
  HostProgram.cpp
  HostQueue.cpp
  Job.cpp
  LaunchJobs.cpp
  Machine.cpp
  MemoryJobs.cpp
  Pages.cpp
  Scheduler.cpp
  SharedObject.cpp
  Timeline.cpp)
target_link_libraries(offload_plugin_host PUBLIC offload_plugin_common)

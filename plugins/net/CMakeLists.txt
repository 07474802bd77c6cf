find_path(ZMQ_INCLUDE_DIR zmq.h)
if(NOT ZMQ_INCLUDE_DIR)
  message(WARNING "zmq.h was not found, so there is no `receive` or `send`; install libzmq3-dev")
  return()
endif()
find_package(Threads REQUIRED)

# libzmq is loaded by the first job that speaks ZeroMQ, so it is not linked.
clweave_add_plugin(net SOURCES plugin.cpp options.cpp receive.cpp send.cpp sample_queue.cpp
  sequencer.cpp socket.cpp tcp.cpp transport.cpp udp.cpp zeromq.cpp)
target_include_directories(clweave_plugin_net SYSTEM PRIVATE ${ZMQ_INCLUDE_DIR})
target_link_libraries(clweave_plugin_net PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

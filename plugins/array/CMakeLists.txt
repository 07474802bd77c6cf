clweave_add_plugin(array
  SOURCES check.cpp combiner.cpp constant.cpp differences.cpp elementwise.cpp frames.cpp
          interp.cpp joins.cpp layout.cpp roll.cpp
          partial_reduce.cpp passes.cpp plugin.cpp reduce.cpp scan_plan.cpp scans.cpp take.cpp
          take_along_axis.cpp units.cpp window.cpp window_shape.cpp
  KERNELS ${PROJECT_SOURCE_DIR}/kernels/array)

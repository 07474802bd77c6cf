clweave_add_plugin(matmul
  SOURCES bytes.cpp gram.cpp special.cpp
          chunks.cpp direct.cpp hopper.cpp identity.cpp panels.cpp passes.cpp plugin.cpp product.cpp
          solvers.cpp systems.cpp tensor.cpp tensor_cores.cpp thin.cpp tiled.cpp
  KERNELS ${PROJECT_SOURCE_DIR}/kernels/matmul)

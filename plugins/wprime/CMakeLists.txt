clweave_add_plugin(wprime
  SOURCES convolution.cpp direct.cpp factorials.cpp modulus.cpp plugin.cpp ports.cpp primes.cpp
          ranges.cpp sampling.cpp workspace.cpp
  KERNELS ${PROJECT_SOURCE_DIR}/kernels/wprime)

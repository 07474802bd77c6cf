# `cpack` in the build folder makes a .deb for the system on which it runs.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The clweave authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs YAML pipelines of plugin operations on OpenCL devices")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "The programs clweave and wprime, their plugins, and the headers and CMake\npackage for writing more plugins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The OpenCL loader opens a driver at run time, so no library names one.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
# Some formats and protocols load their libraries only when a job needs them, so no file names them.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS fonts-dejavu-core "libarchive13 | libarchive13t64"
  libmatio11 "libnetcdf19 | libnetcdf19t64" liblzf1 hdf5-filter-plugin
  hdf5-filter-plugin-blosc-serial hdf5-filter-plugin-zfp-serial bitshuffle libzmq5)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)

# Polarity::polarity loads the plugin into the compiler and, for LTO, into lld.
if(NOT TARGET Polarity::polarity)
  add_library(Polarity::polarity INTERFACE IMPORTED)
  # By the link that is named for this build of the plugin: the next build
  # changes the command line, so everything recompiles and no cache answers.
  set(_polarity "${CMAKE_CURRENT_LIST_DIR}/libpolarity-@BUILD@.so")
  target_compile_options(Polarity::polarity INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fpass-plugin=${_polarity};-fplugin=${_polarity}>")
  target_link_options(Polarity::polarity INTERFACE "--config=${CMAKE_CURRENT_LIST_DIR}/lld.cfg")
  unset(_polarity)
endif()

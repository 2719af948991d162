# Polarity::polarity loads the plugin into the compiler and, for LTO, into lld.
if(TARGET Polarity::polarity)
  return()
endif()
cmake_policy(VERSION 3.19)

# lld loads pass plugins for ELF, and for Mach-O from LLVM 20.
function(_polarity_lld_loads_plugins result)
  set(language CXX)
  if(CMAKE_C_COMPILER_LOADED)
    set(language C)
  endif()
  separate_arguments(flags UNIX_COMMAND "${CMAKE_${language}_COMPILER_ARG1} ${CMAKE_${language}_FLAGS}")
  if(CMAKE_${language}_COMPILER_TARGET)
    list(PREPEND flags "--target=${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  # Not CMAKE_EXECUTABLE_FORMAT, which a bare-metal project with -flto leaves unknown.
  execute_process(COMMAND "${CMAKE_${language}_COMPILER}" ${flags} -print-target-triple
    OUTPUT_VARIABLE triple COMMAND_ERROR_IS_FATAL ANY)
  if(triple MATCHES "^wasm|-(windows|uefi|aix|zos)" OR (triple MATCHES "-apple-" AND @LLVM@ EQUAL 19))
    set(${result} FALSE PARENT_SCOPE)
  else()
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()

# CMake exports even the PRIVATE links of a static library. How a library was
# optimised is nothing to its users, so this confines the target to the build.
function(_polarity_keep_out_of_exports directory)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    if(links MATCHES "Polarity::polarity")
      # install(EXPORT) drops the outer expression, and export() keeps the inner.
      string(REGEX REPLACE "(^|;|\\$<LINK_ONLY:)Polarity::polarity"
        "\\1$<BUILD_INTERFACE:$<TARGET_NAME_IF_EXISTS:Polarity::polarity>>" links "${links}")
      set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES "${links}")
    endif()
  endforeach()
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _polarity_keep_out_of_exports("${child}")
  endforeach()
endfunction()

function(_polarity_define_target home)
  add_library(Polarity::polarity INTERFACE IMPORTED GLOBAL)

  # By the link that is named for this build of the plugin: the next build
  # changes the command line, so everything recompiles and no cache answers.
  set(plugin "${home}/libpolarity-@BUILD@.so")
  target_compile_options(Polarity::polarity INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fpass-plugin=${plugin};-fplugin=${plugin}>")
  # A package's files keep their dates, so CMake would not see that this one
  # changed. It does configure again when a glob finds other names.
  string(REGEX REPLACE "[[*?]" "[\\0]" pattern "${home}")
  file(GLOB builds CONFIGURE_DEPENDS "${pattern}/libpolarity-*.so")

  _polarity_lld_loads_plugins(loads)
  if(loads)
    target_link_options(Polarity::polarity INTERFACE "--config=${home}/lld.cfg")
  endif()

  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}"
    CALL _polarity_keep_out_of_exports "${CMAKE_SOURCE_DIR}")
endfunction()

_polarity_define_target("${CMAKE_CURRENT_LIST_DIR}")

# warpwhy_embed_text(TARGET FILE HEADER FUNCTION)
#
# Defines FUNCTION, which HEADER declares as returning a std::string_view, to give the text of FILE.
function(warpwhy_embed_text target file header function)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  string(MAKE_C_IDENTIFIER ${function} name)
  set(source ${PROJECT_BINARY_DIR}/embedded/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
    "#include \"@header@\"\nstd::string_view @function@() { return R\"embedded(@text@)embedded\"; }\n")
  target_sources(${target} PRIVATE ${source})
endfunction()

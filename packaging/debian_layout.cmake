# CPack runs this on the staged files. Debian wants manual pages compressed, and its zsh looks in another folder.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
  execute_process(COMMAND gzip -9n ${share}/man/man1/warpwhy.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

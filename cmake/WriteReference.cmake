# cmake -DWARPWHY=EXECUTABLE -DSHARE=FOLDER -P WriteReference.cmake
# Writes the manual page and the completions where man and the shells look for them.
function(write_output file)
  execute_process(COMMAND ${WARPWHY} ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  file(WRITE ${SHARE}/${file} "${text}")
endfunction()

write_output(man/man1/warpwhy.1 manual)
write_output(bash-completion/completions/warpwhy completion bash)
write_output(zsh/site-functions/_warpwhy completion zsh)
write_output(fish/vendor_completions.d/warpwhy.fish completion fish)

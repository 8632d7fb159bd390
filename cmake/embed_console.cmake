# Writes OUTPUT, a source file that holds every file below FOLDER. Run it with `cmake -P`.
file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*)
list(FILTER files EXCLUDE REGEX "^\\.")
set(data "")
set(entries "")
set(count 0)
foreach(file IN LISTS files)
  # The hash makes the source change with the file, which the compiler's cache does not look at.
  file(SHA256 ${FOLDER}/${file} hash)
  file(SIZE ${FOLDER}/${file} size)
  set(symbol tarn_console_${count}_${hash})
  string(APPEND data
         "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${FOLDER}/${file}\"\n.popsection)\");\n"
         "extern \"C\" __attribute__((visibility(\"hidden\"))) const char ${symbol}[];\n")
  string(APPEND entries "    {\"/${file}\", {${symbol}, ${size}}},\n")
  math(EXPR count "${count} + 1")
endforeach()
file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "tarn/server/console_files.h"

@data@
std::span<const tarn::server::ConsoleFile> tarn::server::BuiltInConsole() {
  static const std::vector<ConsoleFile> files = {
@entries@  };
  return files;
}
]])

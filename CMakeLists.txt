cmake_minimum_required(VERSION 3.28)
project(tarn VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# A layer is compiled as one file, since most of the time goes to templates that its files share.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each layer as one file")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# GCC takes the files of such a build for headers, where a type of internal linkage would be a fault.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-subobject-linkage -Werror)
else()
  # Clang builds only for the sanitizers. It instantiates C++23's constexpr unique_ptr early, when
  # DuckDB's types are incomplete.
  add_compile_options(-w -D_GLIBCXX23_CONSTEXPR=)
endif()

find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(AWSSDK REQUIRED COMPONENTS s3 sts)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(indicators REQUIRED)
find_package(jwt-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(rapidcheck REQUIRED)
find_package(roaring REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(DEFLATE_LIBRARY deflate REQUIRED)
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)
find_library(KAFKA_LIBRARY rdkafka REQUIRED)
find_library(POSTGRES_LIBRARY pq REQUIRED)
find_library(SQLITE_LIBRARY sqlite3 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

# The DuckDB package holds only the library; `./dev` unpacks the headers of the same version.
set(TARN_DUCKDB "" CACHE PATH "Folder with the headers of DuckDB")
set(DUCKDB_INCLUDES src/include extension/parquet/include third_party/fastpforlib
                    third_party/parquet third_party/thrift)
list(TRANSFORM DUCKDB_INCLUDES PREPEND ${TARN_DUCKDB}/)

# One folder of src/tarn is one library. USES names the layers below it, and LINKS the outside
# libraries.
function(tarn_layer name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS src/tarn/${name}/*.cc)
  list(TRANSFORM ARG_USES PREPEND tarn_)
  add_library(tarn_${name} STATIC ${sources})
  target_include_directories(tarn_${name} PUBLIC src)
  target_link_libraries(tarn_${name} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_LINKS})
endfunction()

set(ARROW Arrow::arrow_shared Parquet::parquet_shared)
set(JSON nlohmann_json::nlohmann_json)

tarn_layer(base LINKS Threads::Threads ZLIB::ZLIB ${DEFLATE_LIBRARY} CURL::libcurl OpenSSL::Crypto)
tarn_layer(table USES base LINKS roaring::roaring)
tarn_layer(storage USES base LINKS ${AWSSDK_LINK_LIBRARIES})
tarn_layer(avro USES base LINKS ${ARROW} ${JSON})
tarn_layer(parquet USES table storage LINKS ${ARROW} ${ZSTD_LIBRARY})
tarn_layer(kafka USES base LINKS ${KAFKA_LIBRARY} ${JSON})
tarn_layer(payload USES avro kafka parquet LINKS ${ARROW} ${JSON} protobuf::libprotobuf
           simdjson::simdjson)
tarn_layer(iceberg USES avro parquet LINKS ${JSON})
tarn_layer(delta USES parquet LINKS ${ARROW} ${JSON} simdjson::simdjson)
tarn_layer(uniform USES delta iceberg LINKS ${JSON})
tarn_layer(catalog USES uniform LINKS ${SQLITE_LIBRARY} ${POSTGRES_LIBRARY} ${JSON})
tarn_layer(federation USES catalog LINKS ${JSON})
tarn_layer(engine USES parquet LINKS ${DUCKDB_LIBRARY} ${ARROW})
tarn_layer(maintenance USES catalog engine LINKS ${JSON})
tarn_layer(ingest USES engine LINKS ${ARROW} ${JSON} ${ICONV_LIBRARY} simdjson::simdjson)
tarn_layer(pipeline USES catalog engine payload LINKS ${ARROW})
tarn_layer(sql USES maintenance LINKS ${DUCKDB_LIBRARY})
tarn_layer(service USES sql ingest pipeline federation
           LINKS jwt-cpp::jwt-cpp yaml-cpp::yaml-cpp ${JSON})
tarn_layer(gitops USES service LINKS ${JSON})
tarn_layer(migration USES service LINKS ${JSON})
tarn_layer(server USES gitops migration LINKS OpenSSL::SSL prometheus-cpp::core ${JSON})
tarn_layer(cli USES server LINKS CLI11::CLI11 indicators::indicators ${JSON} ${EDIT_LIBRARY})
# DuckDB has its own Thrift, which must come before the one that Arrow brings.
foreach(layer engine sql)
  target_include_directories(tarn_${layer} SYSTEM BEFORE PRIVATE ${DUCKDB_INCLUDES})
endforeach()
target_compile_definitions(tarn_base PUBLIC TARN_VERSION="${PROJECT_VERSION}")
# These layers do no work for each row, and optimising them less shortens the build.
foreach(layer storage uniform catalog federation sql service gitops migration server cli)
  target_compile_options(tarn_${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()

# The script that Spark runs, as a string literal.
set(driver ${PROJECT_SOURCE_DIR}/src/tarn/service/spark_driver.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${driver})
file(READ ${driver} driver_text)
file(CONFIGURE OUTPUT generated/spark_driver.inc CONTENT "R\"python(@driver_text@)python\"\n" @ONLY)
target_include_directories(tarn_service PRIVATE ${PROJECT_BINARY_DIR}/generated)

# `./dev` builds the console first. Without that, the server has none.
add_custom_target(embed_console
                  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/console/dist
                          -DOUTPUT=${PROJECT_BINARY_DIR}/console.cc
                          -P ${PROJECT_SOURCE_DIR}/cmake/embed_console.cmake
                  BYPRODUCTS console.cc)
add_library(tarn_console STATIC console.cc)
set_target_properties(tarn_console PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(tarn_console PRIVATE tarn_base)
target_link_libraries(tarn_server PRIVATE tarn_console)

add_executable(tarn src/main.cc)
target_link_libraries(tarn PRIVATE tarn_cli)
# Most of a start is the loader's search for symbols, through the libraries in this order. The
# eighty small ones that Protobuf brings have to come last.
target_link_options(tarn PRIVATE LINKER:--as-needed ${DUCKDB_LIBRARY} -lstdc++ -lc
                    $<TARGET_FILE:Arrow::arrow_shared> $<TARGET_FILE:aws-cpp-sdk-core>
                    $<TARGET_FILE:aws-cpp-sdk-s3> $<TARGET_FILE:CURL::libcurl> ${POSTGRES_LIBRARY})

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS tests/unit/*.cc)
add_executable(tarn_unit_tests ${unit_tests})
target_include_directories(tarn_unit_tests PRIVATE tests)
target_link_libraries(tarn_unit_tests PRIVATE tarn_service GTest::gtest_main rapidcheck ${ARROW})
target_compile_options(tarn_unit_tests PRIVATE -O0)

file(GLOB simulation CONFIGURE_DEPENDS tests/simulation/*.cc)
add_executable(tarn_simulation ${simulation})
target_include_directories(tarn_simulation PRIVATE tests)
target_link_libraries(tarn_simulation PRIVATE tarn_sql tarn_pipeline)
target_compile_options(tarn_simulation PRIVATE $<$<CONFIG:Release>:-O1>)

# Only the preset `asan` has libFuzzer to link it with. Elsewhere it is there for clang-tidy.
file(GLOB fuzzers CONFIGURE_DEPENDS tests/fuzz/*.cc)
add_executable(tarn_fuzz EXCLUDE_FROM_ALL ${fuzzers})
target_include_directories(tarn_fuzz PRIVATE tests)
target_link_libraries(tarn_fuzz PRIVATE tarn_sql tarn_payload ${ARROW} ${JSON})
target_link_options(tarn_fuzz PRIVATE -fsanitize=fuzzer)

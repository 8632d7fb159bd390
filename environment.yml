# Everything native that Tarn builds, lints and tests with. `./dev` creates this environment.
name: tarn
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx_linux-64=14.3
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2.40
  - patchelf
  - pkg-config
  - nodejs=22
  # Libraries
  - libarrow=25.0
  - libparquet=25.0
  - libduckdb=1.5.1
  - croaring=4
  - nlohmann_json=3
  - libsqlite=3
  - libpq=18
  - cli11=2
  - libedit=3.1
  - fmt=12
  - indicators=2.3
  - libiconv=1
  - libdeflate=1
  - zlib=1
  - zstd=1.5
  - aws-sdk-cpp=1.11
  - libboost-headers=1.91
  - libcurl=8
  - jwt-cpp=0.7
  - openssl=3
  - librdkafka=2.14
  - libprotobuf=7.35
  - simdjson=4
  - yaml-cpp=0.8
  - prometheus-cpp=1.3
  # Tests and lint
  - gtest=1
  - rapidcheck=2023.4.13
  - clang-tools=22.1
  - clang-22=22.1 # for the compiler headers, such as stddef.h, that clang-tidy needs
  - compiler-rt22=22.1 # the sanitizers and libFuzzer
  - zsh=5
  - fish=4
  - shellcheck=0.11
  - python=3.12
  - pip
  - openjdk=21
  - maven=3
  - minio-server

# shellcheck shell=bash
# What ./dev sets up, all of it under $TARN_CACHE. Each need_* function does its work once, and
# again when its inputs change. Sourced by ./dev, which sets $root to the checkout.

duckdb_version=1.5.1
duckdb_sha256=b370d1620a34a4538ef66524fcee9de8171fa263c701036a92bc0b4c1f2f9c6d
duckdb_folders=(
  src/include
  extension/parquet/include
  third_party/{fastpforlib,parquet,thrift}
)
jars=(
  org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0
  org.apache.iceberg:iceberg-aws-bundle:1.12.0
  org.xerial:sqlite-jdbc:3.50.3.0
)
postgres=postgresql=18
kit_pom=${root:?}/tests/interop/kit/pom.xml
kafka_pom=$root/tests/kafka/pom.xml
connect_pom=$root/bench/connect/pom.xml
delta_pom=$root/tests/delta/pom.xml

TARN_CACHE=$(realpath -ms "${TARN_CACHE:-$HOME/.cache/tarn}")
export TARN_CACHE
export TARN_ENV=$TARN_CACHE/env
export TARN_DUCKDB=$TARN_CACHE/duckdb-$duckdb_version
export TARN_JARS=$TARN_CACHE/jars
export TARN_KIT=$TARN_CACHE/kit
export TARN_KAFKA=$TARN_CACHE/kafka
export TARN_CONNECT=$TARN_CACHE/connect
export TARN_DELTA=$TARN_CACHE/delta
export TARN_POSTGRES=$TARN_CACHE/postgres
# PostgreSQL does not run as root, so root's has to lie where another user can read it.
if ((EUID == 0)); then TARN_POSTGRES=/var/cache/tarn/postgres; fi
export JAVA_HOME=$TARN_ENV/lib/jvm
export PATH=$TARN_ENV/bin:$PATH
# Packages in the user's own site folder would shadow the pinned ones.
export PYTHONNOUSERSITE=1
export CCACHE_DIR=$TARN_CACHE/ccache CCACHE_BASEDIR=${root:?} CCACHE_NOHASHDIR=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
export AWS_EC2_METADATA_DISABLED=true MINIO_UPDATE=off SPARK_LOCAL_IP=127.0.0.1

say() { printf 'dev: %s\n' "$*" >&2; }

# locked FILE COMMAND…: runs COMMAND while no other process holds FILE.
locked() (
  mkdir -p "$(dirname "$1")"
  exec 9>"$1"
  flock --nonblock 9 || { say "waiting for another ./dev that holds $1"; flock 9; }
  # A daemon that the command leaves behind must not inherit the lock.
  "${@:2}" 9>&-
)

# once STAMP INPUTS FUNCTION: runs FUNCTION unless STAMP says that it finished for these INPUTS.
# A stamp lives in the folder that it vouches for, so deleting the folder brings the step back.
once() {
  local hash
  hash=$(sha256sum <<<"$2")
  is_stamped "$1" "$hash" || locked "$TARN_CACHE/setup.lock" run_and_stamp "$1" "$hash" "$3"
}

is_stamped() { [[ -f $1 && $(<"$1") == "$2" ]]; }

run_and_stamp() {
  # Whoever held the lock may have done the work meanwhile.
  if is_stamped "$1" "$2"; then return; fi
  rm -f "$1"
  # Standard output belongs to the command that the user asked for.
  "$3" </dev/null >&2
  printf '%s\n' "$2" >"$1"
}

find_conda() {
  # An installed conda is often only a shell function, which leaves its path in a variable.
  local candidate
  for candidate in micromamba mamba "${MAMBA_EXE:-}" conda "${CONDA_EXE:-}"; do
    if [[ -n $candidate ]] && command -v "$candidate"; then return; fi
  done
  cat >&2 <<'EOF'
error: ./dev needs micromamba, mamba or conda, and none is on PATH
hint: micromamba is a single file that needs no root. Put it on PATH as described at
      https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
EOF
  return 1
}

install_env() {
  local conda packages action=install
  conda=$(find_conda)
  if [[ ! -f $TARN_ENV/conda-meta/history ]]; then
    rm -rf "$TARN_ENV"
    action=create
  fi
  # The three tools differ in how they apply an environment file, and agree on a list of packages.
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^  - \([^ ]*\).*/\1/p' "$root/environment.yml")
  say "installing the compiler and libraries of environment.yml into $TARN_ENV"
  "$conda" "$action" --yes --quiet --prefix "$TARN_ENV" \
    --override-channels --channel conda-forge "${packages[@]}"
}

install_postgres() {
  local conda
  conda=$(find_conda)
  say "installing PostgreSQL into $TARN_POSTGRES"
  rm -rf "$TARN_POSTGRES"
  "$conda" create --yes --quiet --prefix "$TARN_POSTGRES" \
    --override-channels --channel conda-forge "$postgres"
}

install_python_packages() {
  say "installing the Python packages of requirements.txt"
  python -m pip install --quiet --root-user-action ignore -r "$root/requirements.txt"
}

# The libduckdb package has no C++ headers, so they come from the same version's source archive.
install_duckdb_headers() (
  say "fetching the headers of DuckDB $duckdb_version"
  scratch=$(mktemp -d "$TARN_CACHE/download.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  echo "duckdb==$duckdb_version --hash=sha256:$duckdb_sha256" >"$scratch/pinned.txt"
  python -m pip download --quiet --no-deps --no-binary duckdb -r "$scratch/pinned.txt" -d "$scratch"
  mkdir -p "$TARN_DUCKDB"
  tar -xzf "$scratch/duckdb-$duckdb_version.tar.gz" -C "$TARN_DUCKDB" --strip-components 3 \
    --no-same-owner "${duckdb_folders[@]/#/duckdb-$duckdb_version/external/duckdb/}"
)

# maven_dependency GOAL OPTION…
maven_dependency() {
  # The environment's JDK has its own list of certificate authorities, which lacks any that this
  # system adds for a proxy or a mirror.
  local store options=${MAVEN_OPTS:-}
  for store in /etc/ssl/certs/java/cacerts /etc/pki/java/cacerts; do
    if [[ -r $store ]]; then options="-Djavax.net.ssl.trustStore=$store $options"; fi
  done
  MAVEN_OPTS=$options mvn --quiet --batch-mode \
    "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:$1" "${@:2}"
}

install_jars() {
  say "fetching Iceberg's Spark runtime and AWS bundle, and the SQLite JDBC driver"
  local jar artifact version wanted=()
  for jar in "${jars[@]}"; do
    maven_dependency copy -Dartifact="$jar" -DoutputDirectory="$TARN_JARS"
    IFS=: read -r _ artifact version <<<"$jar"
    wanted+=(! -name "$artifact-$version.jar")
  done
  # Spark loads the whole folder, so an earlier version must not stay beside its successor.
  find "$TARN_JARS" -name '*.jar' "${wanted[@]}" -delete
}

# Apart from Spark's jars, whose runtime holds the same classes with their dependencies renamed.
install_kit() {
  say "fetching Iceberg's catalog tests and its reference server"
  rm -rf "$TARN_KIT"
  maven_dependency copy-dependencies --file "$kit_pom" -DoutputDirectory="$TARN_KIT"
}

install_kafka() {
  say "fetching the Kafka broker"
  rm -rf "$TARN_KAFKA"
  maven_dependency copy-dependencies --file "$kafka_pom" -DoutputDirectory="$TARN_KAFKA"
}

install_connect() {
  say "fetching Kafka Connect and Iceberg's sink"
  rm -rf "$TARN_CONNECT"
  maven_dependency copy-dependencies --file "$connect_pom" -DoutputDirectory="$TARN_CONNECT"
}

install_delta() {
  say "fetching Delta Spark"
  rm -rf "$TARN_DELTA"
  maven_dependency copy-dependencies --file "$delta_pom" -DoutputDirectory="$TARN_DELTA"
}

install_node_packages() {
  say "installing the console's packages"
  npm ci --prefix "$root/console" --no-audit --no-fund --loglevel error
}

build_console() {
  say "building the console"
  npm run --prefix "$root/console" --silent build -- --logLevel warn
}

need_env() {
  once "$TARN_ENV/.environment.stamp" "$(<"$root/environment.yml")" install_env
}

need_python_packages() {
  need_env
  # Another version of Python starts with an empty site folder.
  once "$TARN_ENV/.requirements.stamp" "$(python --version; cat "$root/requirements.txt")" \
    install_python_packages
}

need_node_packages() {
  need_env
  once "$root/console/node_modules/.stamp" "$(node --version; cat "$root/console/package-lock.json")" \
    install_node_packages
}

need_console() {
  need_node_packages
  local sources
  sources=$(cd "$root/console" && find . \( -name node_modules -o -name dist -o -name 'test*' \) \
    -prune -o -type f -print0 | sort -z | xargs -0 sha256sum)
  once "$root/console/dist/.stamp" "$sources" build_console
}

need_duckdb_headers() {
  need_env
  once "$TARN_DUCKDB/.stamp" "$duckdb_sha256 ${duckdb_folders[*]}" install_duckdb_headers
}

need_jars() {
  need_env
  once "$TARN_JARS/.stamp" "${jars[*]}" install_jars
}

need_kit() {
  need_env
  once "$TARN_KIT/.stamp" "$(<"$kit_pom")" install_kit
}

need_kafka() {
  need_env
  once "$TARN_KAFKA/.stamp" "$(<"$kafka_pom")" install_kafka
}

need_postgres() {
  once "$TARN_POSTGRES/.stamp" "$postgres" install_postgres
}

need_connect() {
  need_env
  once "$TARN_CONNECT/.stamp" "$(<"$connect_pom")" install_connect
}

need_delta() {
  need_env
  once "$TARN_DELTA/.stamp" "$(<"$delta_pom")" install_delta
}

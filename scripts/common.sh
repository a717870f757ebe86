# shellcheck shell=bash
# Sourced by the other scripts: finds the project and its JDK, installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=$(realpath -m "${KILN_BUILD_DIR:-$root/build}")

die() {
    echo "$0: $*" >&2
    exit 1
}

# Prints the home of a JDK of the given version, even where another is the default.
find_jdk() {
    local home javac chosen=KILN_JDK_$1
    javac=$(command -v javac || true)
    for home in "${!chosen:-}" "/usr/lib/jvm/java-$1-openjdk-amd64" "${JAVA_HOME:-}" "${javac:+$(realpath "$javac")}" \
        /usr/lib/jvm/* "$root/build-jdks/$1/lib/jvm"; do
        home=${home%/bin/javac}
        if [[ -x $home/bin/javac ]] && grep -qs "^JAVA_VERSION=\"$1[.\"-]" "$home/release"; then
            echo "$home"
            return
        fi
    done
    return 1
}

# Whether this machine has what a Debian package provides, however it got there.
is_installed() {
    case $1 in
    lld-22) command -v ld.lld-22 ;;
    ninja-build) command -v ninja ;;
    dpkg-dev) command -v dpkg-shlibdeps ;;
    man-db) command -v man ;;
    maven | junit4 | clojure | sat4j | lib*-java) [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>&1) == installed ]] ;;
    llvm-22-dev) test -e /usr/lib/llvm-22/include/llvm-c/Core.h ;;
    libclang-rt-22-dev) compgen -G '/usr/lib/llvm-22/lib/clang/22/lib/*/libclang_rt.fuzzer*.a' ;;
    libzydis-dev) has_header Zydis/Zydis.h ;;
    libffi-dev) has_header ffi.h ;;
    libcmocka-dev) has_header cmocka.h ;;
    libgmp-dev) has_header gmp.h ;;
    zlib1g-dev) has_header zlib.h ;;
    nodejs) command -v node ;;
    node-typescript) command -v tsc ;;
    libxxhash-dev) has_header xxhash.h ;;
    openjdk-17-jdk-headless) find_jdk 17 ;;
    *) command -v "$1" ;;
    esac >/dev/null
}

has_header() {
    [[ -e /usr/include/$1 || -e /usr/include/x86_64-linux-gnu/$1 || -e /usr/local/include/$1 ]]
}

install_packages() {
    local package missing=() as_root=()
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ! grep -qsx 'ID=debian' /etc/os-release || ! grep -qsx 'VERSION_ID="12"' /etc/os-release; then
        die "install your system's equivalent of these Debian packages: ${missing[*]}"
    fi
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    # An unrelated source that cannot be reached fails the update, and need not stop the installation.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
        </dev/null >&2 || die "could not install ${missing[*]}"
}

# Installs the build's dependencies, and sets `jdk`.
prepare() {
    [[ $(uname -sm) == "Linux x86_64" ]] || die "kiln runs only on x86-64 Linux"
    install_packages clang-22 lld-22 llvm-22-dev libzydis-dev libffi-dev libcmocka-dev libxxhash-dev libgmp-dev \
        zlib1g-dev cmake ninja-build openjdk-17-jdk-headless
    jdk=$(find_jdk 17)
}

# install_from_conda_forge PACKAGE FOLDER does nothing without micromamba.
install_from_conda_forge() {
    command -v micromamba >/dev/null || return 0
    echo "Installing $1 in $2" >&2
    micromamba create --quiet --yes --prefix "$root/$2" --channel conda-forge "$1" </dev/null >&2 ||
        die "could not install $1"
}

# Sets SPARK_HOME, unless it is set or Spark cannot be had.
prepare_spark() {
    local python=$root/build-spark/bin/python
    [[ -z ${SPARK_HOME:-} ]] || return 0
    [[ -x $python ]] || install_from_conda_forge pyspark=4.1 build-spark
    [[ -x $python ]] || return 0
    SPARK_HOME=$("$python" -c 'import pyspark; print(pyspark.__path__[0])')
    export SPARK_HOME
}

# Tells the build where JDK 21 and 25 are. Debian 12 has neither, so a missing one comes from conda-forge.
configure_newer_jdks() {
    local version home options=()
    for version in 21 25; do
        find_jdk "$version" >/dev/null || install_from_conda_forge "openjdk=$version" "build-jdks/$version"
        home=$(find_jdk "$version") ||
            echo "Leaving out the tests on JDK $version: install micromamba, or set KILN_JDK_$version to its home" >&2
        options+=("-DKILN_JDK_$version=$home")
    done
    configure "${options[@]}"
}

# Takes CMake options, which the build directory then remembers.
configure() {
    cmake -S "$root" -B "$build_dir" -G Ninja -DJAVA_HOME="$jdk" "$@" >/dev/null
}

# Builds the given targets. Progress goes to standard error, which leaves standard output to the program being run.
build() {
    [[ -f $build_dir/build.ninja ]] || configure -DCMAKE_BUILD_TYPE=Release
    if [[ -t 2 ]]; then
        ninja -C "$build_dir" "$@" </dev/null >&2
    else
        ninja -C "$build_dir" --quiet "$@" </dev/null | sed '/^ninja: no work to do/d' >&2
    fi
}

build_vm() {
    build kiln jvm kiln-llvm
}

# Compiles the `apps` and `services` workloads, and installs the libraries that they drive.
build_workloads() {
    local packages
    mapfile -t packages <"$root/bench/apps/packages.txt"
    install_packages "${packages[@]}"
    build app_classes service_classes
}

# Takes options for ctest, and ends with a count of the tests that passed and failed.
run_tests() {
    local results=$build_dir/test-results.xml status=0 total passed
    rm -f "$results"
    ctest --test-dir "$build_dir" --parallel "$(nproc)" --output-on-failure --no-tests=error \
        --output-junit "$results" "$@" || status=$?
    [[ -f $results ]] || return "$status"
    total=$(grep -c '<testcase ' "$results" || true)
    passed=$(grep -c '<testcase .* status="run"' "$results" || true)
    echo "$passed passed, $((total - passed)) failed"
    return "$status"
}

# shellcheck shell=bash disable=SC2034 # The scripts that source this use its variables.
# Gives a test of the command line its folder and environment. The script's arguments are NAME BUILD_FOLDER JDK.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/launch/checks.sh
source "$here/checks.sh"

build=$(realpath "$2")
jdk=$(realpath "$3")
release=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$jdk/release")
kiln=$build/bin/kiln
vm_name="Kiln for OpenJDK 64-Bit Server VM"

unset JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS
export LC_ALL=C.UTF-8 JAVA_HOME=$jdk CLASSPATH=$build/classes/launch
ulimit -c 0
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# refused MESSAGE OPTION...
refused() {
    exits 1 "$kiln" "${@:2}" Show
    has stderr "^$1\$" '^Error: Could not create the Java Virtual Machine\.$'
}

# fails_to_start MESSAGE OPTION...
fails_to_start() {
    exits 1 "$kiln" "${@:2}" Show
    has stdout '^Error occurred during initialization of VM$' "$1"
    is stderr
}

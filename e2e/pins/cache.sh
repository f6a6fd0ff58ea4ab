# shellcheck shell=bash
# Installs pinned tools into the cache. Source this file from bash.

# shellcheck disable=SC2034 # for the scripts that source this one
pins=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/weir
mkdir -p "$cache"

# folder_for NAME INSTALLER FILE... is named after the installer and the files, so a changed pin installs anew.
folder_for() {
  echo "$cache/$1-$({ declare -f "$2" && cat "${@:3}" </dev/null; } | sha256sum | cut -c1-12)"
}

# cached NAME INSTALLER FILE... prints the folder that `INSTALLER FOLDER FILE...` has filled.
cached() (
  set -euo pipefail
  folder=$(folder_for "$@") name=$1 installer=$2
  shift 2
  exec 9>"$cache/$name.lock"
  flock 9
  if [ ! -e "$folder/.complete" ]; then
    echo "installing $name in $folder" >&2
    rm -rf "$folder"
    mkdir "$folder"
    "$installer" "$folder" "$@" >&2
    touch "$folder/.complete"
  fi
  echo "$folder"
)

installing=()

# provide VARIABLE PATH NAME INSTALLER FILE... is cached in the background. It exports
# the folder with PATH after it, which is there once await_provided has returned.
provide() {
  local folder
  folder=$(folder_for "${@:3}")
  export "$1=$folder$2"
  cached "${@:3}" >/dev/null &
  installing+=($!)
}

await_provided() {
  local job
  for job in "${installing[@]}"; do
    wait "$job"
  done
}

# install_jars copies the class path of the pom's profile that the folder is named after.
install_jars() {
  local profile=${1##*/}
  # Maven does not guard its local repository against a second Maven.
  flock "$cache/maven.lock" mvn --quiet --batch-mode --file "$2" --activate-profiles "${profile%-*}" \
    dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$1"
}

install_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
}

install_node() {
  cp "$2" "$3" "$1"
  npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error
}

# install_conda takes a file with one NAME=VERSION of conda-forge's on each line.
install_conda() {
  rmdir "$1" # micromamba wants to make it
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge --file "$2"
}

# need COMMAND PACKAGE installs a Debian package if its command is missing.
need() {
  command -v "$1" >/dev/null && return
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "$1 is missing: install it (on Debian: sudo apt-get install $2)" >&2
    return 1
  fi
  flock "$cache/apt.lock" apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive flock "$cache/apt.lock" apt-get install -y -qq --no-install-recommends "$2" >&2
}

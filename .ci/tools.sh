# shellcheck shell=bash
# Sourced by the checks, from the repository's root, to install what they need and to say what they skip.

# have_data PATH WHAT: whether outside data is there. If not, WHAT is skipped, and .ci/run repeats that at its end.
have_data() {
    [ -d "$1" ] && return
    echo "SKIPPED $2: there is no $1" | tee -a "${TAILBOARD_SKIPPED:-/dev/null}"
    return 1
}

# need_python PACKAGE...: puts a virtual environment with these packages on PATH.
need_python() {
    local venv=${TAILBOARD_VENV:-$PWD/target/venv}
    [ -x "$venv/bin/python" ] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet "$@"
    export PATH="$venv/bin:$PATH"
}

# need_debian PACKAGE...: installs those that are missing.
need_debian() {
    local package sudo=()
    for package in "$@"; do
        dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' && continue
        [ "$(id -u)" = 0 ] || sudo=(sudo)
        "${sudo[@]}" apt-get update -qq
        "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
        return
    done
}

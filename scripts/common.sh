# shellcheck shell=bash
# For the other scripts to source: what each needs, and the way to get it.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Prints what follows the names of the LLVM programs to use, such as "-16": the oldest version that
# Weft supports and apt offers. Without apt, the plain names serve.
llvm_suffix() {
    local version
    version=$(apt-cache pkgnames clang-tidy- 2>/dev/null | sed 's/.*-//' | sort -n | awk '$1 >= 16' | sed -n 1p) || true
    echo "${version:+-$version}"
}

# Sets WEFT_LLVM, which the presets read, unless the caller has; and installs that clang.
need_clang() {
    if [ -z "${WEFT_LLVM+set}" ]; then
        if [ -z "$(llvm_suffix)" ] && command -v apt-get >/dev/null; then
            as_root apt-get update -qq >&2 # A new machine has no package lists.
        fi
        WEFT_LLVM=$(llvm_suffix)
    fi
    export WEFT_LLVM
    need "clang$WEFT_LLVM"
}

# shellcheck disable=SC2034
{
    cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
    build_packages=(g++ cmake ninja-build libtbb-dev libcli11-dev libcereal-dev libxxhash-dev nlohmann-json3-dev
        libcpp-httplib-dev pkgconf)
    demo_packages=("${build_packages[@]}" libsdl2-dev libimgui-dev libstb-dev)
    package_packages=("${build_packages[@]}" dpkg-dev file)
    mpi_packages=(libopenmpi-dev openmpi-bin iproute2)
    test_packages=("${demo_packages[@]}" "${mpi_packages[@]}" catch2 librandom123-dev graphviz gnuplot-nox
        python3-numpy python3-xxhash python3-matplotlib libnanoflann-dev libglm-dev libeigen3-dev relacy-dev gdb valgrind
        libbox2d-dev python3-jsonschema chromium chromium-driver python3-selenium fonts-dejavu-core
        pybind11-dev python3-dev python3-pandas python3-pytest python3-scipy python3-ase python3-meshio)
}

# With paths made relative, the cache also serves a clone in another folder.
if command -v ccache >/dev/null; then
    export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
    export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
    export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
fi

as_root() {
    if [ "$(id -u)" -eq 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "That needs root, and there is no sudo. As root, run: $*" >&2
        return 1
    fi
}

# need PACKAGE...: installs those that are missing. Without apt it lists them, and carries on in
# case they are there under other names.
need() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Install your system's versions of: $*" >&2
        return
    fi
    local package missing=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed$' ||
            missing+=("$package")
    done
    if [ ${#missing[@]} -gt 0 ]; then
        echo "Installing ${missing[*]}" >&2
        as_root apt-get update -qq >&2 || echo "Carrying on with the old package lists." >&2
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
    fi
}

# The benchmark's peer EnTT is not in Debian 12. Takes it from conda-forge, if micromamba is there.
fetch_entt() {
    local prefix=$PWD/build/entt
    if [ ! -d "$prefix/include/entt" ] && command -v micromamba >/dev/null; then
        echo "Installing EnTT in $prefix" >&2
        micromamba create -y -q -p "$prefix" -c conda-forge --no-deps entt=3.16 >&2 ||
            echo "Carrying on without EnTT." >&2
    fi
    export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$prefix
}

# build PRESET [TARGET...]
build() {
    cmake --preset "$1" --log-level=WARNING >/dev/null
    cmake --build --preset "$1" --parallel "$cores" ${2:+--target} "${@:2}" >&2
}

# shellcheck shell=bash
# For the scripts that need a build of oneTBB which the distribution does not have.

# Unpacks the distribution's source, through a private copy of its package sources as deb-src.
fetch_tbb_source() {
    local work=$PWD/build/tbb-source
    [ -e "$work/onetbb" ] && return
    need dpkg-dev
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,cache,sources}
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Identifier: Packages' | grep -E " $(. /etc/os-release && echo "$VERSION_CODENAME")(-updates|-security)? " |
        sort -u >"$work/sources.list"
    local apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list"
        -o "Dir::Etc::SourceParts=$work/sources" -o "Dir::State::Lists=$work/lists"
        -o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update
    (cd "$work" && "${apt[@]}" source onetbb >/dev/null)
    mv "$work"/onetbb-*/ "$work/onetbb"
}

# build_tbb NAME CMAKE_OPTION...: installs it in build/tbb-NAME/prefix, unless it is there.
build_tbb() {
    local work=$PWD/build/tbb-$1
    [ -e "$work/installed" ] && return
    fetch_tbb_source
    echo "Building oneTBB in $work" >&2
    rm -rf "$work"
    # oneTBB 2021.8 asks for policies that CMake 4 no longer has.
    cmake -S build/tbb-source/onetbb -B "$work/build" -G Ninja -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INSTALL_PREFIX="$work/prefix" -DTBB_STRICT=OFF \
        -DTBB_TEST=OFF -DTBBMALLOC_BUILD=OFF -DTBB_ENABLE_IPO=OFF \
        -DTBB_DISABLE_HWLOC_AUTOMATIC_SEARCH=ON \
        -DCMAKE_POLICY_VERSION_MINIMUM=3.5 --no-warn-unused-cli "${@:2}" >/dev/null
    cmake --build "$work/build" --parallel "${cores:?}" --target install >/dev/null
    touch "$work/installed"
}

name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container:
      image: debian:12
      # For GDB, the sanitizers, and MPI's shared memory.
      options: --cap-add SYS_PTRACE --security-opt seccomp=unconfined --shm-size 1g
    timeout-minutes: 90
    steps:
      # Without git, the checkout would be a plain download, which the scripts cannot list.
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  platforms:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        platform: [oldest, catch3, libc++, mingw, arm64, mpich]
    container:
      image: debian:12
      # For the network namespaces that stand for hosts, and MPI's shared memory.
      options: --privileged --shm-size 1g
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates curl bzip2
      - uses: actions/checkout@v5
      - if: contains(fromJSON('["oldest", "catch3", "mpich"]'), matrix.platform)
        uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: scripts/test-platforms ${{ matrix.platform }}

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: MSVC, os: windows-2022, triplet: x64-windows }
          - { name: Apple clang, os: macos-15, triplet: arm64-osx }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.3"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/checkout@v5
        with:
          repository: microsoft/vcpkg
          path: build/vcpkg
      - if: runner.os == 'Windows'
        name: Put MSVC in the environment
        shell: pwsh
        run: |
          $studio = vswhere -latest -property installationPath
          & "$studio/Common7/Tools/Launch-VsDevShell.ps1" -Arch amd64 -SkipAutomaticLocation
          'PATH', 'INCLUDE', 'LIB', 'LIBPATH' | ForEach-Object {
            "$_=$([Environment]::GetEnvironmentVariable($_))" >> $env:GITHUB_ENV
          }
      - run: build/vcpkg/bootstrap-vcpkg.${{ runner.os == 'Windows' && 'bat' || 'sh' }} -disableMetrics
      - run: >-
          build/vcpkg/vcpkg install --vcpkg-root build/vcpkg --triplet ${{ matrix.triplet }}
          tbb catch2 cereal cli11 random123 xxhash
      - run: cmake --preset portable --toolchain ${{ github.workspace }}/build/vcpkg/scripts/buildsystems/vcpkg.cmake
      - run: cmake --build --preset portable
      - run: ctest --preset portable --no-tests=error

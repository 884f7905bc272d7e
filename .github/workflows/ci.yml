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
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  platforms:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        platform: [oldest, libc++, mingw, arm64, mpich]
    container:
      image: debian:12
      # For the network namespaces that stand for hosts, and MPI's shared memory.
      options: --privileged --shm-size 1g
    timeout-minutes: 90
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates curl bzip2
      - uses: actions/checkout@v4
      - if: matrix.platform == 'oldest'
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: scripts/test-platforms ${{ matrix.platform }}

  native:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: MSVC, os: windows-2022, triplet: x64-windows }
          - { name: Apple clang, os: macos-14, triplet: arm64-osx }
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      MACOSX_DEPLOYMENT_TARGET: "13.3"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: microsoft/vcpkg
          path: build/vcpkg
      - if: runner.os == 'Windows'
        uses: ilammy/msvc-dev-cmd@v1
      - run: build/vcpkg/bootstrap-vcpkg.${{ runner.os == 'Windows' && 'bat' || 'sh' }} -disableMetrics
      - run: >-
          build/vcpkg/vcpkg install --vcpkg-root build/vcpkg --triplet ${{ matrix.triplet }}
          tbb catch2 cereal cli11 random123 xxhash
      - run: cmake --preset portable --toolchain ${{ github.workspace }}/build/vcpkg/scripts/buildsystems/vcpkg.cmake
      - run: cmake --build --preset portable
      - run: ctest --preset portable --no-tests=error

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

# Builds and tests on each system's own toolchain. `.ci/run` has the full checks, on Debian.
name: systems
on:
  push:
  pull_request:
permissions:
  contents: read

jobs:
  make:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make test

  cmake:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4

      - name: Install both VMs on Linux
        if: runner.os == 'Linux'
        run: tools/dependencies test

      - name: Install both VMs on macOS
        if: runner.os == 'macOS'
        run: |
          brew install lua@5.4 luajit
          echo "CMAKE_PREFIX_PATH=$(brew --prefix lua@5.4):$(brew --prefix luajit)" >>"$GITHUB_ENV"

      - name: Install LuaJIT on Windows
        if: runner.os == 'Windows'
        run: |
          vcpkg install luajit:x64-windows
          prefix="$VCPKG_INSTALLATION_ROOT/installed/x64-windows"
          echo "CMAKE_PREFIX_PATH=$prefix" >>"$GITHUB_ENV"
          printf '%s\n' "$prefix/bin" "$prefix/tools/luajit" >>"$GITHUB_PATH"

      - name: Build
        env:
          VMS: ${{ runner.os == 'Windows' && 'luajit' || 'lua54;luajit' }}
        run: |
          cmake -B build -D FLOW_TESTS=ON -D FLOW_LUA="$VMS"
          cmake --build build --config Release --parallel 4

      - name: Test
        run: ctest --test-dir build --build-config Release --output-on-failure

      - name: Install, and build a game with find_package
        run: |
          cmake --install build --config Release --prefix "$RUNNER_TEMP/flow"
          cmake -S scripts/examples/embedded -B game -D CMAKE_PREFIX_PATH="$RUNNER_TEMP/flow"
          cmake --build game --config Release
          if [ -d game/Release ]; then game/Release/game; else game/game; fi

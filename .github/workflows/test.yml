name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command: [scripts/test, scripts/test --full]
    # Ubuntu has Chromium and Firefox only as snaps, which no isolated desktop can run.
    container:
      image: rust:bookworm
      options: --privileged --init
    steps:
      - name: Let the tests make user namespaces
        run: echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - uses: actions/checkout@v4
        with:
          # The compat suite builds the released commit.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: Swatinem/rust-cache@v2
      - run: ${{ matrix.command }}

  native:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    env:
      LINUX_ONLY: --exclude handrail-atspi --exclude handrail-x11 --exclude handrail-wayland --exclude handrail-testkit --exclude handrail-fuzz
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo clippy --workspace ${{ env.LINUX_ONLY }} --all-targets --locked -- --deny warnings
      - run: cargo test --workspace ${{ env.LINUX_ONLY }} --locked
      # A Mac needs a person to grant its permissions.
      - run: cargo run --locked --package handrail -- doctor --self-test
        if: runner.os == 'Windows'

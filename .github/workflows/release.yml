# Builds the wheels, the source package and the executables. For a tag, it drafts a release with them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older Ubuntu, so that the executables run with its older C library too.
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
          - { runner: windows-11-arm, target: aarch64-pc-windows-msvc, suffix: .exe }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      RGP: target/release/rgp${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Build the executable
        run: |
          rustup toolchain install stable --profile minimal --no-self-update
          cargo +stable build --release --locked -p rgp-cli
      - name: Try the executable
        run: ./scripts/try-command "$RGP"
      - name: Pack the executable
        run: |
          mkdir dist "rgp-$TARGET"
          cp "$RGP" README.md LICENSE-APACHE LICENSE-MIT "rgp-$TARGET"
          cp rgp-report/web/vendor/uplot/LICENSE "rgp-$TARGET/LICENSE-uPlot"
          tar -czf "dist/rgp-$TARGET.tar.gz" "rgp-$TARGET"
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist --target-dir target/wheel
      - name: Try the wheel
        run: |
          python -m pip install dist/*.whl
          python -c "import rgpy; assert rgpy.open('testdata/demo.rgp').dispatches().height > 0"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: [build, source]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --title "$GITHUB_REF_NAME" --notes "See CHANGELOG.md."

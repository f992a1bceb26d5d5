# A tag such as v0.1.0 builds every platform and publishes to npm and GitHub. Run by hand, it only builds and packs.
name: Release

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
  test:
    runs-on: ubuntu-24.04
    container: rust:1-bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: git config --global --add safe.directory "$PWD" && rustup component add clippy rustfmt
      - run: scripts/test

  build:
    strategy:
      matrix:
        # The oldest Ubuntu decides which glibc the Linux binaries need.
        include:
          - { platform: linux-x64, runner: ubuntu-22.04 }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64, runner: windows-2025, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup default stable
      - run: cargo build --release --locked -p secateur
      - run: target/release/secateur demo
      - run: mkdir dist && cp target/release/secateur${{ matrix.suffix }} dist/secateur-${{ matrix.platform }}${{ matrix.suffix }}
      - uses: actions/upload-artifact@v4
        with:
          name: secateur-${{ matrix.platform }}
          path: dist

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Pack
        run: |
          binaries=()
          for file in dist/secateur-*; do
            platform=${file#dist/secateur-}
            binaries+=("${platform%.exe}=$file")
          done
          node npm/pack.ts packages "${binaries[@]}" > tarballs.txt
      - name: Publish
        if: github.event_name == 'push'
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
          GH_TOKEN: ${{ github.token }}
        run: |
          test "$GITHUB_REF_NAME" = "v$(jq -r .version plugin/package.json)"
          xargs -n 1 npm publish --access public < tarballs.txt
          (cd dist && sha256sum secateur-* > SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" dist/* --generate-notes

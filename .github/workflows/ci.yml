name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm  # Debian, whose chromium package is the browser itself
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0  # .ci/check-install refuses a shallow clone
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  # What the README tells a new user to type.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python bootstrap.py sim run scenarios/varl-vs-goblin.yaml
      - run: python bootstrap.py pytest

"""The same as `rlzoo play`: run it with --help."""

import sys

from rlzoo.cli.main import main

if __name__ == "__main__":
    main(["play", *sys.argv[1:]])

"""The same as `rlzoo train`: run it with --help."""

import sys

from rlzoo.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])

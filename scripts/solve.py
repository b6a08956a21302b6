"""The same as `rlzoo solve`: run it with --help."""

import sys

from rlzoo.cli.main import main

if __name__ == "__main__":
    main(["solve", *sys.argv[1:]])

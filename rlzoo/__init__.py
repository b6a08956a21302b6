"""Classic reinforcement learning with the answers included.

Importing rlzoo registers its environments with Gymnasium. The public names, listed in
`__init__.pyi`, load on first use.
"""

from pathlib import Path

import lazy_loader

_root = Path(__file__).parent.parent
if (_root / "pyproject.toml").is_file() and (_root / "envs" / "registry.py").is_file():
    # In a checkout, envs/ and agents/ stand beside this package, not inside it.
    __path__.append(str(_root))

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

from .envs.registry import register_all  # noqa: E402

register_all()

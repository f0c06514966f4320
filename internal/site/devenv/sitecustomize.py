"""Written by muster: see _muster_redirect. It then runs the sitecustomize that it hides, if there is one."""
import os
import sys

import _muster_redirect


def _run_hidden():
    here = os.path.dirname(os.path.abspath(__file__))
    rest = [entry for entry in sys.path if os.path.abspath(entry) != here]
    if sys.version_info >= (3, 6):
        from importlib.machinery import PathFinder
        spec = PathFinder.find_spec("sitecustomize", rest)
        if spec is not None:
            from importlib.util import module_from_spec
            sys.modules["sitecustomize"] = module = module_from_spec(spec)
            spec.loader.exec_module(module)


try:
    _run_hidden()
finally:
    _muster_redirect.install()

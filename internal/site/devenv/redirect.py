"""Written by muster: imports that would come from the user's checkout come from this worktree.

An editable install names the checkout in a .pth file, an import hook or a tree of
links. Judging each module by where it is found covers them all.
"""
import os
import sys

TREE, CHECKOUTS = PLACES


def _under(path, folder):
    return path == folder or path.startswith(folder + os.sep)


def _twin(path):
    """Returns the worktree's counterpart of a path to the project's own code, or None."""
    if not isinstance(path, str) or not os.path.isabs(path):
        return None
    path = os.path.realpath(path)
    if _under(path, TREE):
        return None
    for checkout in CHECKOUTS:
        if _under(path, checkout):
            rest = path[len(checkout):]
            for prefix in _PREFIXES:
                if _under(path, prefix) and not _under(checkout, prefix):
                    return None  # an interpreter that is kept in the checkout
            for part in rest.split(os.sep):
                if part.startswith(".") or part in ("site-packages", "dist-packages", "node_modules"):
                    return None
            return TREE + rest
    return None


class _Redirect(object):
    def find_module(self, name, path=None):  # Python 2
        return None

    def find_spec(self, name, path=None, target=None):
        if path is not None and not isinstance(path, str):
            twins = [(_twin(entry), entry) for entry in path]
            if any(twin for twin, _ in twins):
                path = [twin or entry for twin, entry in twins]
        finders = list(sys.meta_path)
        for finder in finders[finders.index(self) + 1:] if self in finders else []:
            if not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec is not None:
                return self._move(spec)
        return None

    def _move(self, spec):
        twin = _twin(spec.origin)
        if twin is None:
            return spec
        if not os.path.exists(twin):
            raise ModuleNotFoundError("No module named %r" % spec.name, name=spec.name)
        from importlib.util import spec_from_file_location
        return spec_from_file_location(spec.name, twin)


_PREFIXES = set(os.path.realpath(p) for p in (sys.prefix, getattr(sys, "base_prefix", sys.prefix)))
_FINDER = _Redirect()


def install():
    """It may be called again, after more .pth files have been read."""
    for i, entry in enumerate(list(sys.path)):
        twin = _twin(entry)
        if twin is not None and twin not in sys.path:
            # The original goes last. Its modules are redirected, but it may hold the package's metadata.
            sys.path[i] = twin
            sys.path.append(entry)
    if _FINDER in sys.meta_path:
        sys.meta_path.remove(_FINDER)
    sys.meta_path.insert(0, _FINDER)

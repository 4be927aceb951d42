"""Shares the tests out among pytest-xdist's processes."""

from xdist.scheduler import LoadFileScheduling

# Their files share trained projects or warm trainers, which each process would otherwise have to make for itself.
KEPT_TOGETHER = ("tests/analysis/", "tests/contract/", "tests/engine/", "tests/export/")


class ByFileOrFolder(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next(filter(nodeid.startswith, KEPT_TOGETHER), None) or super()._split_scope(nodeid)

"""The way into every process of ours: `python -m modelbuilder`, and the executable of a desktop bundle."""

import sys
from pathlib import Path

from modelbuilder.worker.tether import Tether
from modelbuilder.worker.workspace import Workspace


def main() -> None:
    # A child is tethered before it loads anything slow, or it would outlive a parent that dies meanwhile.
    match sys.argv[1:]:
        case ["--role", "worker", folder]:
            workspace = Workspace(Path(folder))
            tether = Tether(workspace)
            from modelbuilder.jobs.__main__ import serve

            serve(tether, workspace)
        case ["--role", "trainer", name]:
            tether = Tether()
            from modelbuilder.trainers.host import host

            host(tether, name)
        case ["--role", "probe", "gpu"]:
            tether = Tether()
            from modelbuilder.jobs.doctor import probe_gpu

            probe_gpu(tether)
        case _:
            from modelbuilder import cli

            cli.main()


if __name__ == "__main__":
    main()

"""The way into every process of ours: `python -m modelbuilder`, and the executable of a desktop bundle."""

import sys


def main() -> None:
    match sys.argv[1:]:
        case ["--role", "worker", folder]:
            from modelbuilder.jobs.__main__ import serve

            serve(folder)
        case ["--role", "trainer", name]:
            from modelbuilder.trainers.host import host

            host(name)
        case ["--role", "probe", "gpu"]:
            from modelbuilder.jobs.doctor import probe_gpu

            probe_gpu()
        case _:
            from modelbuilder import cli

            cli.main()


if __name__ == "__main__":
    main()

import gc
import threading

from PySide6.QtCore import QObject

from modelbuilder.gui.collecting import collect_garbage_on_the_thread_of


def test_garbage_is_destroyed_on_the_windows_thread_whichever_thread_allocates(qtbot):
    destroyed_on, kept, owner = [], [], QObject()

    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            destroyed_on.append(threading.current_thread())

    gc.enable()
    collect_garbage_on_the_thread_of(owner)
    Cycle()
    busy = threading.Thread(target=lambda: kept.extend([] for _ in range(20_000)))
    busy.start()
    busy.join()
    qtbot.waitUntil(lambda: bool(destroyed_on))
    assert destroyed_on == [threading.main_thread()]

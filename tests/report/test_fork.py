import subprocess
import sys

# The first page imports matplotlib, and the second only draws.
SCRIPT = """
import os, signal, threading, time
import pairlens as pl
from pairlens._views.blocks import Chart, Verdict
from pairlens._views.result import Result

class Slow(Result):
    def _view(self):
        yield Verdict("Slow", "Fine.", [])
        yield Chart("A chart", "", lambda axes: axes.xaxis.set_major_formatter(tick))

def tick(value, place):
    if threading.current_thread() is not threading.main_thread() and not drawing.is_set():
        drawing.set()
        time.sleep(0.5)
    return ""

drawing = threading.Event()
for wait in lambda: time.sleep(0.05), drawing.wait:
    drawing.clear()
    thread = threading.Thread(target=Slow().to_html)
    thread.start()
    wait()
    if not (child := os.fork()):
        signal.alarm(30)
        Slow().to_html()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0, "the child hung"
    thread.join()
"""


def test_a_child_that_was_forked_while_a_page_was_drawn_can_draw():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

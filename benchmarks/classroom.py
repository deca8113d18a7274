"""A class of visitors on real websockets, against a server on loopback. It stops by itself."""

import asyncio
import contextlib
import json
import os
import random
import time

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks.harness import header, row, server

VISITORS = int(os.environ.get("CLASSROOM_VISITORS", 30))
DURATION = float(os.environ.get("CLASSROOM_SECONDS", 300))
PAUSE = 10  # seconds between a visitor's changes, on average
SUPERSEDED = ForwardMsg.FINISHED_EARLY_FOR_RERUN

SIGMA_T = "σₜ", "σₜ halfway"

# For each page, the sliders that a student moves and the range that they stay in.
MOVES = {
    "": {"β": (0.003, 0.2), "Steps T": (10, 300), **dict.fromkeys(SIGMA_T, (0.03, 0.4))},
    "forward": {"β": (0.003, 0.2), "Steps T": (10, 300)},
    "training": {"Bin width": (0.005, 0.2), "Training points": (100, 100_000)},
    "score": {"σ min": (0.01, 0.2), "Step size": (0.05, 1), "Noise levels": (3, 20)},
    "samplers": {"Model calls": (3, 50)},
    "flow": {"The point's time u": (0.05, 0.95), "Sampler steps": (2, 100)},
    "guidance": {"Guidance scale": (0, 8), "Noise level σ": (0.05, 5)},
    "tune": {},
}
OTHER_DATA = ("moons", "digits", "pair", "ring", "comb", "spiral")  # for every third visitor


class Visitor:
    """Speaks the browser's side of Streamlit's protocol."""

    def __init__(self, socket, url, query, page=""):
        self.socket, self.url, self.query, self.page = socket, url, query, page
        self.elements, self.errors, self.deferred = [], [], 0

    async def _run(self, set_widget=None):
        message = BackMsg()
        request = message.rerun_script
        request.query_string, request.page_name = self.query, self.page
        request.context_info.url = f"{self.url}/{self.page}"
        if set_widget:
            set_widget(request.widget_states.widgets.add())
        await self.socket.send(message.SerializeToString())
        elements = {}
        while True:
            reply = ForwardMsg.FromString(await asyncio.wait_for(self.socket.recv(), 300))
            kind = reply.WhichOneof("type")
            if kind == "delta":
                elements[tuple(reply.metadata.delta_path)] = reply.delta.new_element
            elif kind == "page_info_changed":
                self.query = reply.page_info_changed.query_string
            elif kind == "script_finished" and reply.script_finished != SUPERSEDED:
                break
        self.elements = list(elements.values())

    async def arrive(self):
        """A new session first asks the tab for its stored work, and a new tab has none."""
        start = time.perf_counter()
        await self._run()
        ask = next(c for c in self.shown("bidi_component") if c.component_name == "storage")

        def answer(state):
            state.id, state.json_value = ask.id, json.dumps({"reply": {"reconnected": False}})

        await self.rerun(answer)
        return time.perf_counter() - start

    async def rerun(self, set_widget=None):
        start = time.perf_counter()
        await self._run(set_widget)
        self.deferred += any(b.label == "Explain the error" for b in self.shown("button"))
        self.errors += [str(e) for e in self.shown("exception")]
        self.errors += [e.body for e in self.shown("alert") if e.format == e.ERROR]
        if not any(c.component_name == "chart" for c in self.shown("bidi_component")):
            self.errors.append(f"no chart on /{self.page}")
        return time.perf_counter() - start

    def shown(self, kind):
        return [getattr(e, kind) for e in self.elements if e.WhichOneof("type") == kind]

    async def change_something(self, rng):
        sliders = [s for s in self.shown("slider") if s.label in MOVES[self.page]]
        if not sliders or rng.random() < 0.3:
            self.page = rng.choice(list(MOVES))
            return await self.rerun()
        slider = rng.choice(sliders)
        low, high = MOVES[self.page][slider.label]
        option = rng.choice([o for o in slider.options if low <= float(o.replace(",", "")) <= high])

        def move(state):
            state.id = slider.id
            state.string_array_value.data.append(option)

        return await self.rerun(move)

    async def press(self, button):
        def click(state):
            state.id, state.trigger_value = button.id, True

        return await self.rerun(click)


def open_socket(url):
    address = url.replace("http", "ws") + "/_stcore/stream"
    return connect(
        address, subprotocols=["streamlit"], origin=url, max_size=None, proxy=None, open_timeout=60
    )


async def student(url, number, ordinary, heavy):
    rng = random.Random(number)
    data = "book" if number % 3 else OTHER_DATA[number // 3 % len(OTHER_DATA)]
    trains = number % 5 == 0
    await asyncio.sleep(rng.uniform(0, PAUSE))
    async with open_socket(url) as socket:
        query = f"data.kind={data}" + "&diffusion.model.kind=network" * trains
        me = Visitor(socket, url, query + "&view.tune_tab=sweep" * (number % 10 == 1))
        (heavy if trains else ordinary).append(await me.arrive())
        end = time.monotonic() + DURATION
        while time.monotonic() < end:
            await asyncio.sleep(rng.uniform(0.5, 1.5) * PAUSE)
            buttons = [b for b in me.shown("button") if b.label in ("Train", "Retrain")]
            sweeps = [b for b in me.shown("button") if b.label == "Run sweep"]
            if sweeps:
                heavy.append(await me.press(sweeps[0]))
                me.page = ""
                ordinary.append(await me.rerun())
            elif trains and buttons and me.page != "score" and rng.random() < 0.3:
                heavy.append(await me.press(buttons[0]))
            else:
                ordinary.append(await me.change_something(rng))
        return me


async def lesson_rush(url):
    async def one():
        async with open_socket(url) as socket:
            me = Visitor(socket, url, "view.lesson=book&view.revealed=true", "lessons")
            await me.arrive()
            return me.errors

    start = time.perf_counter()
    errors = await asyncio.gather(*(one() for _ in range(VISITORS)))
    row(
        f"{VISITORS} open lesson 1, revealed, on a cold server",
        f"all served in {time.perf_counter() - start:.1f} s, {sum(map(len, errors))} errors",
    )


def summed(process, measure):
    """Over the server and its workers."""
    root, total = psutil.Process(process.pid), 0
    for member in (root, *root.children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += measure(member)
    return total


async def lecture(url, process):
    ordinary, heavy, memory = [], [], []
    work = asyncio.gather(*(student(url, n, ordinary, heavy) for n in range(VISITORS)))
    while not work.done():
        memory.append(summed(process, lambda p: p.memory_info().rss) / 2**20)
        await asyncio.sleep(1)
    errors = [error for me in work.result() for error in me.errors]
    for name, times in (("ordinary reruns", ordinary), ("trainings and sweeps", heavy)):
        median, high, worst = np.percentile(times, [50, 95, 100])
        row(
            name,
            f"{len(times)}: median {median:.2f} s, 95th percentile {high:.2f} s, max {worst:.2f} s",
        )
    used = summed(process, lambda p: sum(p.cpu_times()[:4])) / (len(ordinary) + len(heavy))
    row("the server's processor time for each request", f"{used:.3f} s")
    row("pages that put off the error's cause and fix", sum(me.deferred for me in work.result()))
    row("errors", len(errors), *errors[:3])
    row(
        "peak memory in each fifth of the run",
        ", ".join(f"{part.max():.0f}" for part in np.array_split(memory, 5)) + " MB",
    )


def main():
    header("what", "measured")
    with server() as (url, _):
        asyncio.run(lesson_rush(url))
    with server() as (url, process):
        asyncio.run(lecture(url, process))

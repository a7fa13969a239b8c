"""Runs one Python node. `runner.ts` is the other side of the conversation.

Every message is a frame: two 32-bit lengths, a JSON header, and a packed batch or nothing.
This side asks and the other answers, in order.
"""

from __future__ import annotations

import decimal
import difflib
import gc
import importlib
import importlib.util
import json
import math
import os
import signal
import struct
import sys
import traceback
import warnings
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import Iterator

from calls import asks_for_table, method_of
from columns import rows_of
from pending import pending_post
from sources import pin_sources

LENGTHS = struct.Struct("<II")
LIFELINE = 3
FLUSH_BYTES = 256 * 1024
DECIMAL_DIGITS = 120


def die_with_parent() -> None:
    """Leaves a process that kills this group when the run's end of the lifeline closes.

    A thread would not do, since one long call into C can keep every other thread from running.
    On Windows, Node's job object does the same.
    """
    if not hasattr(os, "fork"):
        return
    if os.fork() == 0:
        os.closerange(0, LIFELINE)
        try:
            os.read(LIFELINE, 1)
        finally:
            os.killpg(0, signal.SIGKILL)
    os.close(LIFELINE)


class Channel:
    """Takes over stdin and stdout, so that whatever the node prints goes to its log."""

    def __init__(self) -> None:
        self.answers = os.fdopen(os.dup(0), "rb")
        self.questions = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def tell(self, header: dict, body: bytes = b"") -> None:
        text = json.dumps(header, separators=(",", ":"), check_circular=False).encode()
        self.questions.write(LENGTHS.pack(len(text), len(body)) + text + body)

    def ask(self, header: dict, body: bytes = b"") -> tuple[dict, bytes]:
        self.tell(header, body)
        return self.answer()

    def answer(self) -> tuple[dict, bytes]:
        self.questions.flush()
        lengths = self.answers.read(LENGTHS.size)
        if not lengths:
            os._exit(1)
        text_length, body_length = LENGTHS.unpack(lengths)
        return json.loads(self.answers.read(text_length)), self.answers.read(body_length)


class Rows:
    """A side input, which can be read once."""

    def __init__(self, host: Host, side: int) -> None:
        self.host, self.side = host, side

    def __iter__(self) -> Iterator[object]:
        for answer, body in self.batches():
            yield from self.host.rows(answer, body)

    def table(self) -> object:
        name = self.host.start["sides"][self.side]
        tables = [self.host.table(answer, body) for answer, body in self.batches()]
        return frames().joined(tables) if tables else self.host.table({"table": name, "sizes": []}, b"")

    def batches(self) -> Iterator[tuple[dict, bytes]]:
        self.host.call("open", side=self.side)
        try:
            yield from self.host.batches({"op": "side", "side": self.side})
        finally:
            self.host.channel.tell({"op": "close", "side": self.side})


@lru_cache(maxsize=None)
def frames():
    """The module for data frames, which needs pyarrow."""
    if importlib.util.find_spec("pyarrow") is None:
        raise ImportError(f"tables and data frames need pyarrow, which {sys.executable} lacks; install it, or name another python in config.yaml")
    spec = importlib.util.spec_from_file_location("playpen_frames", os.path.join(os.path.dirname(__file__), "frames.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Host:
    def __init__(self, channel: Channel, name: str) -> None:
        self.channel, self.name = channel, name
        start, _ = channel.ask({"op": "start"})
        self.start = start
        self.rejects, self.is_threaded, self.thread = start["rejects"], start["isThreaded"], start["thread"]
        if start["sources"]:
            pin_sources(start["sources"])
        self.api = importlib.import_module("playpen.node")
        self.base = importlib.import_module(f"playpen.node_{name}").BaseNode
        if any(field.type == "decimal" for kind in (*self.base._queues.values(), *dict(self.base._outputs).values()) for field in kind._fields.values()):
            # The usual 28 digits would round a sum or a product of two fields, and say nothing.
            decimal.getcontext().prec = decimal.DefaultContext.prec = DECIMAL_DIGITS
        self.faults = (self.api.MisuseError, importlib.import_module("playpen.values").FieldTypeError, NameError, ImportError, NotImplementedError)
        self.cursor = self.api.Cursor(self.refuse)
        # A thread that the node has started may never pass its error on.
        self.refusal: Exception | None = None

        # For each output, each post's input row or -1, and then its changes.
        self.posts: list[list] = [[] for _ in self.base._outputs]
        self.outputs = [
            kind(self.cursor, self.sender(self.posts[at]), partial(self.send_frame, at)) for at, (_, kind) in enumerate(self.base._outputs)
        ]
        # The rows of the batch that the current `group` or `batch` call has, and for `group` the position of each of its objects.
        self.span: tuple[int, int] | None = None
        self.positions: dict[int, int] = {}
        self.unsent = 0
        # While a worker call may yet be rejected: how many posts of each output came before it.
        self.marks: list[int] | None = None
        self.known: dict[str, object] = {}
        self.at: str | int = "in its file"
        # Whether that call has sent posts ahead, which the other side holds.
        self.has_held = False

    def run(self) -> None:
        user = self.create(importlib.import_module(f"{self.name}U"))
        self.at = "in init"
        getattr(user, "init", lambda: None)()
        self.call("sendFacts")
        if self.method == "worker":
            self.run_rows(getattr(user, "worker", lambda thread, row: None))
        else:
            self.run_groups(getattr(user, self.method))
        self.at = "in term"
        getattr(user, "term", lambda: None)()
        pending = pending_post(user)
        if pending is not None:
            self.refuse(f"it ended while a thread that posts was still at work, in {pending}; join the thread first")
        if self.refusal is not None:
            raise self.refusal
        self.call("sendFacts")

    def run_rows(self, worker) -> None:
        cursor = self.cursor
        rejects, thread = self.rejects, self.thread
        assignments = [output._given for output in self.outputs]
        for answer, body in self.batches({"op": "next"}):
            for self.at, cursor.row in enumerate(self.rows(answer, body)):
                for given in assignments:
                    if given:
                        given.clear()
                result = self.attempt(worker, thread, cursor.row) if rejects else worker(thread, cursor.row)
                if result is not None and (isinstance(result, dict) or any(result is each for each in (cursor.row, *self.outputs))):
                    raise self.api.MisuseError("worker returned a row, which goes nowhere; send one with self.<Queue>.Post()")
            cursor.row = None
            for given in assignments:
                given.clear()

    def run_groups(self, method) -> None:
        """Calls `group` for each key, or `batch` for each batch."""
        cursor = self.cursor
        cursor.key = self.start["by"]
        takes_tables = self.method == "batch" or self.start["takesTables"] or asks_for_table(method)

        def call(given: object, start: int, end: int) -> None:
            self.at, self.span = start if cursor.key else "in batch", (start, end)
            result = self.attempt(method, given) if self.rejects else method(given)
            if isinstance(result, (list, dict)) or hasattr(result, "columns"):
                raise self.api.MisuseError(f"{self.method} returned rows, which go nowhere; send them with Post, PostColumns or PostFrame")
            self.span, cursor.group = None, None
            for output in self.outputs:
                output._given.clear()

        has_rows = False
        for answer, body in self.batches({"op": "next"}):
            has_rows = True
            table = lru_cache(maxsize=None)(partial(self.table, answer, body))
            rows = [] if takes_tables else self.rows(answer, body)
            for start, end in zip(answer["starts"], answer["starts"][1:]):
                part = lambda start=start, end=end, table=table: table().slice(start, end - start)
                if takes_tables:
                    call(part(), start, end)
                    continue
                cursor.group = rows[start:end]
                self.positions = dict(zip(map(id, cursor.group), range(start, end)))
                group = self.api.Group(cursor.group)
                group.table = part
                call(group, start, end)
        if self.start["whole"] and not has_rows:
            call(self.table({"table": self.start["whole"], "sizes": []}, b""), 0, 0)

    def rows(self, answer: dict, body: bytes) -> list:
        return rows_of(self.base._queues[answer["table"]], answer["sizes"], body)

    def table(self, answer: dict, body: bytes) -> object:
        fields = zip(self.start["names"][answer["table"]], self.base._queues[answer["table"]]._fields.values())
        return frames().table_of(dict(fields), answer["sizes"], body)

    def send_frame(self, output: int, given: object, copies: bool) -> None:
        """Posts columns. The other side checks them against their fields' rules."""
        if self.span is None and (copies or self.is_threaded):
            self.refuse("PostColumns needs the rows of batch or group" if copies else "a node with threads= posts only from group or batch")
        queue = self.start["outputs"][output]
        fields = dict(zip(self.start["names"][queue], self.outputs[output]._fields.values()))
        columns = given if copies else frames().columns_of(given)
        for name in (name for name in columns if name not in fields):
            near = difflib.get_close_matches(str(name).lower(), fields, 1)
            raise self.api.MisuseError(f"{queue} has no field {name}" + (f"; did you mean {near[0]}?" if near else ""))
        frames().check_order(columns, copies)
        rows = self.span[1] - self.span[0] if copies else None
        arrays = [frames().converted(name, fields[name], values, rows) for name, values in columns.items()]
        rows = len(arrays[0]) if rows is None and arrays else rows
        for name in (name for name, array in zip(columns, arrays) if len(array) != rows):
            raise self.api.MisuseError(f"the column {name} has a length of {len(arrays[list(columns).index(name)])}, but the rows have {rows}")
        if not rows:
            return
        sizes, body = frames().pack(arrays, [fields[name] for name in columns])
        header = {"op": "frame", "output": output, "names": list(columns), "rows": rows, "sizes": sizes, "isFinal": self.marks is None}
        fault = self.request({**header, "start": self.span[0] if copies else None}, body)[0].get("value")
        self.has_held = self.has_held or self.marks is not None
        if fault is not None:
            if copies and not self.cursor.key:
                self.at = self.span[0] + fault["row"]
            raise importlib.import_module("playpen.values").FieldError(("" if copies else f"in row {fault['row'] + 1} of the frame, ") + fault["message"])

    def refuse(self, why: str) -> None:
        self.refusal = self.api.MisuseError(why)
        raise self.refusal

    def refuse_unawaited(self) -> None:
        """Python only warns of a call to an async function whose body never ran."""
        show = warnings.showwarning

        def hear(message, category, filename, lineno, *rest) -> None:
            if str(message).endswith("was never awaited") and self.refusal is None:
                self.refusal = self.api.MisuseError(f"{os.path.relpath(filename)}:{lineno}: {message}, so its body never ran")
            show(message, category, filename, lineno, *rest)

        warnings.showwarning = hear
        warnings.filterwarnings("default", "coroutine .* was never awaited")

    def create(self, module: object) -> object:
        kind = getattr(module, "User", None)
        if not isinstance(kind, type):
            raise self.api.MisuseError(f"src/python/{self.name}U.py must define a class User")
        self.method = method_of(kind, self.start, self.api.MisuseError)
        self.refuse_unawaited()
        user = kind.__new__(kind)
        vars(user).update(
            {name: output for (name, _), output in zip(self.base._outputs, self.outputs)},
            **{name: Rows(self, side) for side, name in enumerate(self.base._sides)},
            facts=SimpleNamespace(set=self.set_fact, get=lambda name: self.remembered("getFact", name=name)),
            param=lambda name, *rest, **named: self.remembered("param", name=name, fallback=[*rest, *named.values()]),
            signal=lambda name: self.call("signal", name=name),
            waitSignals=lambda *names: self.call("waitSignals", names=names),
            drain=lambda: self.call("drain"),
            log=print,
        )
        if not hasattr(kind, "random"):
            user.random = partial(importlib.import_module("playpen.draws").random_for, self.start["seed"], self.name)
        user.__init__()
        return user

    def attempt(self, method, *arguments: object) -> object:
        self.marks = [len(posts) for posts in self.posts]
        try:
            result = method(*arguments)
            if self.has_held:
                self.call("release")
            return result
        except Exception as error:
            if isinstance(error, self.faults) or self.is_unknown_field(error):
                raise
            for posts, mark in zip(self.posts, self.marks):
                del posts[mark:]
            self.channel.tell({"op": "reject", "at": self.at, "text": headline(error)})
            return None
        finally:
            self.marks, self.has_held = None, False

    def is_unknown_field(self, error: Exception) -> bool:
        kinds = [type(each).__name__ for each in (self.cursor.row, *self.outputs)]
        return isinstance(error, AttributeError) and str(error).lstrip("'").startswith(tuple(kinds))

    def sender(self, posts: list):
        def send(row: object, changes: dict, size: int) -> None:
            if row is None and self.is_threaded and self.span is None:
                self.refuse("a node with threads= posts only from worker")
            at = -1 if row is None else self.at if self.span is None else self.positions.get(id(row))
            if at is None:
                raise self.api.MisuseError("Post takes only a row of the current group")
            posts.extend((at, changes))
            self.unsent += size
            if self.unsent >= FLUSH_BYTES:
                self.call("drain")

        return send

    def batches(self, question: dict) -> Iterator[tuple[dict, bytes]]:
        while True:
            answer, body = self.request(question)
            if not answer:
                return
            yield answer, body

    def set_fact(self, name: str, value: object) -> None:
        check_json(value)
        self.known.clear()
        self.call("setFact", name=name, value=value)

    def remembered(self, op: str, **arguments: object) -> object:
        key = repr((op, arguments))
        if key not in self.known:
            self.known[key] = self.call(op, **arguments)
        return self.known[key]

    def call(self, op: str, **arguments: object) -> object:
        return self.request({"op": op, **arguments})[0].get("value")

    def send_posts(self) -> None:
        for output, posts in enumerate(self.posts):
            mark = len(posts) if self.marks is None else self.marks[output]
            for some, is_final in ((posts[:mark], True), (posts[mark:], False)):
                if some:
                    self.channel.tell({"op": "post", "output": output, "isFinal": is_final, "posts": some})
                    self.has_held = self.has_held or not is_final
            posts.clear()
        self.unsent, self.marks = 0, self.marks and [0] * len(self.marks)

    def request(self, header: dict, sent: bytes = b"") -> tuple[dict, bytes]:
        self.send_posts()
        answer, body = self.channel.ask(header, sent)
        if "error" in answer:
            raise self.api.MisuseError(answer["error"])
        return answer, body


def check_json(value: object) -> None:
    """Refuses what would come back changed from a trip through JSON and JavaScript."""
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        for item in value:
            check_json(item)
    elif isinstance(value, int) and abs(value) <= 2**53 or isinstance(value, float) and math.isfinite(value):
        pass
    elif value is not None and not isinstance(value, str):
        shown = importlib.import_module("playpen.values").show(value)
        raise ValueError(f"a fact cannot hold {shown}: it is not exact in JSON")


def headline(error: BaseException) -> str:
    if isinstance(error, AttributeError) and "did you mean" not in str(error) and getattr(error, "name", None):
        near = [name for name in dir(error.obj) if name.lower() == error.name.lower()]
        return f"AttributeError: {error}" + (f"; did you mean {near[0]}?" if near else "")
    is_ours = type(error).__module__.startswith("playpen.")
    return str(error) if is_ours else f"{type(error).__name__}: {error}"


def user_trace(error: BaseException) -> str:
    """The exception and its causes, with only the frames that are the user's."""
    generated = os.path.join(sys.path[0], "playpen", "")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if os.path.dirname(frame.filename) != os.path.dirname(__file__) and not frame.filename.startswith(generated) and "importlib" not in frame.filename
    ]
    lines = [headline(error), "".join(traceback.format_list(frames[-20:])).rstrip()]
    if isinstance(error, SyntaxError):
        lines.append("".join(traceback.format_exception_only(type(error), error)[:-1]).rstrip())
    if error.__cause__ is not None:
        lines.append(f"  caused by: {user_trace(error.__cause__)}")
    return "\n".join(filter(None, lines)).replace(os.path.join(os.getcwd(), ""), "")


def main(name: str) -> None:
    die_with_parent()
    sys.path[0] = os.path.abspath(os.path.join("src", "python"))
    # The node may have modules of the same names.
    del sys.modules["calls"], sys.modules["columns"], sys.modules["pending"], sys.modules["sources"]
    # A batch is a thousand objects that all die together, which is no reason to look for cycles.
    gc.set_threshold(20_000)
    channel = Channel()
    host = None
    try:
        host = Host(channel, name)
        host.run()
        channel.tell({"op": "end"})
    except BaseException as error:
        # The next stages of its segment may fail on an earlier row.
        if host and host.is_threaded:
            host.send_posts()
        channel.tell({"op": "fail", "at": host.at if host else "at its start", "text": user_trace(error)})
    channel.questions.flush()


main(sys.argv[1])

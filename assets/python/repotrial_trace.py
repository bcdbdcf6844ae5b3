"""A pytest plugin that records which of the project's functions each test calls. See `trace.ts` for the format."""

import dis
import inspect
import json
import os
import sys

import pytest

MOST_NODES = 3000
MOST_CALLS = 50000
LONGEST_TEXT = 200
ORDINARY_ENDS = ("RETURN_", "YIELD_", "RESUME")

with open(os.environ["REPOTRIAL_TRACE_REQUEST"], encoding="utf-8") as request_file:
    REQUEST = json.load(request_file)
SOURCES = {os.path.realpath(os.path.join(REQUEST["root"], path)): path for path in REQUEST["sources"]}
paths = {}
# A test may replace these.
realpath, open_file, to_json, pid = os.path.realpath, open, json.dumps, os.getpid()


def path_of(code):
    name = code.co_filename
    if name not in paths:
        paths[name] = SOURCES.get(realpath(name))
    return paths[name]


def is_literal(value, depth=0):
    if type(value) in (list, tuple):
        return depth < 2 and len(value) <= 8 and all(is_literal(item, depth + 1) for item in value)
    if type(value) is str:
        return len(value) <= LONGEST_TEXT
    return value is None or type(value) in (bool, float) or (type(value) is int and abs(value) < 2**53)


def arguments_of(frame):
    code = frame.f_code
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    values = frame.f_locals
    return [(name, values.get(name)) for name in names if name not in ("self", "cls")]


def step_of(frame):
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]


def is_resumed_generator(frame):
    return bool(frame.f_code.co_flags & inspect.CO_GENERATOR) and step_of(frame).startswith(("YIELD_", "RESUME"))


def message_of(error):
    try:
        return str(error)[:LONGEST_TEXT]
    except Exception:
        return ""


class Recorder:
    def __init__(self, test_code):
        self.test_code = test_code
        self.has_begun = False
        self.nodes = []
        self.children = {}
        self.running = {}
        self.calls = 0
        self.is_cut = False

    def on_call(self, frame, _event, _argument):
        code = frame.f_code
        self.has_begun = self.has_begun or code is self.test_code
        if not self.has_begun or not code.co_flags & inspect.CO_OPTIMIZED or path_of(code) is None:
            return None
        caller = frame.f_back
        while caller is not None and caller not in self.running and caller.f_code is not self.test_code:
            caller = caller.f_back
        if caller is None:
            return None
        self.calls += 1
        if self.calls > MOST_CALLS or len(self.nodes) >= MOST_NODES:
            self.is_cut = True
            sys.settrace(None)
            return None
        arguments = arguments_of(frame)
        self.running[frame] = self.node_for(code, self.running.get(caller, -1), arguments)
        if hasattr(frame, "f_trace_lines"):
            frame.f_trace_lines = False
        return self.follower(self.nodes[self.running[frame]], [value for _, value in arguments if is_literal(value)])

    def node_for(self, code, parent, arguments):
        key = (parent, code.co_filename, code.co_firstlineno)
        if parent >= 0 and key in self.children:
            return self.children[key]
        node = {"path": path_of(code), "line": code.co_firstlineno, "parent": parent}
        takes_any = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
        if parent < 0 and not takes_any and all(is_literal(value) for _, value in arguments):
            node["args"] = ", ".join("{}={!r}".format(*argument) for argument in arguments)
        self.children[key] = len(self.nodes)
        self.nodes.append(node)
        return self.children[key]

    def follower(self, node, given):
        errors = []
        was_thrown_in = [False]

        def follow(frame, event, argument):
            if event == "exception":
                # An error that is thrown into a generator, as into a context manager, is not the generator's own.
                was_thrown_in[0] = was_thrown_in[0] or is_resumed_generator(frame)
                if was_thrown_in[0] or issubclass(argument[0], (StopIteration, GeneratorExit)):
                    return follow
                errors[:] = [{"type": argument[0].__name__, "message": message_of(argument[1])}]
            elif event == "return":
                self.running.pop(frame, None)
                last_step = step_of(frame)
                if errors and not last_step.startswith(ORDINARY_ENDS):
                    node["error"] = errors[0]
                    return None
                node["hasReturned"] = True
                node.pop("value", None)
                is_plain = type(argument) in (str, int) and is_literal(argument)
                if is_plain and last_step.startswith("RETURN_") and argument not in given:
                    node["value"] = argument
            return follow

        return follow


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    function = inspect.unwrap(getattr(item, "function", None))
    recorder = Recorder(getattr(function, "__code__", None))
    earlier = sys.gettrace()
    sys.settrace(recorder.on_call)
    yield
    is_cut = recorder.is_cut or sys.gettrace() != recorder.on_call
    sys.settrace(earlier)
    path, _, name = item.nodeid.split("[")[0].partition("::")
    trace = {
        "file": os.path.relpath(os.path.join(str(item.config.rootdir), path), REQUEST["root"]),
        "name": name,
        "isCut": is_cut,
        "calls": [] if is_cut else recorder.nodes,
    }
    with open_file("{}/{}".format(REQUEST["output"], pid), "a", encoding="utf-8") as output:
        output.write(to_json(trace) + "\n")

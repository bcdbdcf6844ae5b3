"""A pytest plugin that writes each result to a file of its own. Runs on Python 3.6 and newer.

It is loaded with `-p`, so that xdist's workers get it and a pytest run inside a test does not.
"""

import json
import os

import pytest


def pytest_addoption(parser):
    parser.addoption("--repotrial-request")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    with open(config.getoption("--repotrial-request"), encoding="utf-8") as file:
        request = json.load(file)
    config.pluginmanager.register(Selection(request["skip"]))
    if not hasattr(config, "workerinput") and not hasattr(config, "slaveinput"):
        config.pluginmanager.register(Reporter(request["report"]))
    # A threshold on coverage is no test, and cannot be met by a part of the suite.
    coverage = config.pluginmanager.getplugin("_cov")
    if coverage:
        coverage.options.cov_fail_under = 0


def identify(nodeid, root=os.getcwd()):
    return nodeid.replace(root, "<root>")


class Selection:
    def __init__(self, skip):
        self.skip = set(skip)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        items[:] = [item for item in items if identify(item.nodeid) not in self.skip]


class Reporter:
    def __init__(self, path):
        self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.outcomes = {}
        # Tests patch these, and a child that a test forked must not report.
        self.write = os.write
        self.dumps = json.dumps
        self.getpid = os.getpid
        self.pid = os.getpid()

    def emit(self, event, nodeid=None, **fields):
        if nodeid is not None:
            fields["file"] = nodeid.split("::")[0]
        if self.getpid() == self.pid:
            self.write(self.descriptor, (self.dumps(dict(fields, event=event)) + "\n").encode())

    def pytest_collectstart(self, collector):
        if isinstance(collector, pytest.Module) and collector.nodeid.endswith(".py"):
            self.emit("enter", collector.nodeid)

    def pytest_collectreport(self, report):
        if report.failed:
            scope = identify(report.nodeid) + "::" if "::" in report.nodeid else ""
            self.emit("error", report.nodeid, scope=scope, message=reason(report))
        self.emit("leave", report.nodeid)

    def pytest_runtest_logstart(self, nodeid):
        self.emit("start", nodeid, id=identify(nodeid))

    def pytest_runtest_logreport(self, report):
        """A test passes if its call does, and neither its setup, a subtest nor its teardown fails."""
        status, message = self.outcomes.get(report.nodeid, (None, ""))
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.outcomes.pop(report.nodeid, None)
            return
        if status != "failed":
            if report.failed:
                status, message = "failed", reason(report)
            elif not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
                status = "skipped"
            elif not is_subtest and report.when == "call":
                status = "passed"
        self.outcomes[report.nodeid] = (status, message)
        # xdist reports a worker's crash in a phase of its own.
        if report.when not in ("setup", "call"):
            del self.outcomes[report.nodeid]
            if status:
                self.emit("result", report.nodeid, id=identify(report.nodeid), status=status, message=message)

    def pytest_sessionfinish(self, exitstatus):
        interrupted, internal_error, usage_error = 2, 3, 4
        if exitstatus not in (interrupted, internal_error, usage_error):
            self.emit("end")


def reason(report):
    crash = getattr(report.longrepr, "reprcrash", None)
    return (crash.message if crash else str(report.longrepr).strip().rpartition("\n")[2])[:500]

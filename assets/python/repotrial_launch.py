"""`python -m pytest`, except that nothing in the workspace can stand in for pytest or slip a plugin into it."""

import configparser
import glob
import os
import runpy
import sys

import pytest  # noqa: F401


def plugins_of_the_project():
    entry_points = configparser.ConfigParser(delimiters=("=",), interpolation=None, strict=False)
    entry_points.optionxform = str
    entry_points.read(glob.glob(glob.escape(sys.prefix) + "/lib/*/site-packages/*/entry_points.txt"), encoding="utf-8")
    return entry_points.options("pytest11") if entry_points.has_section("pytest11") else []


if not os.environ.pop("REPOTRIAL_OWN_PLUGINS", ""):
    sys.argv[1:1] = [word for name in plugins_of_the_project() for word in ("-p", "no:" + name)]
sys.path.insert(1, os.getcwd())
try:
    # Tests that look at `__main__` see what they would see under `python -m pytest`.
    runpy._run_module_as_main("pytest")
except SystemExit as ending:
    for stream in (sys.__stdout__, sys.__stderr__):
        if not stream.closed:
            stream.flush()
    # A thread that a test left running must not keep the run open.
    os._exit(int(ending.code or 0))
